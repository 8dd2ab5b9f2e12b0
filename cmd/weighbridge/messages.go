package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"weighbridge/internal/ir"
)

// printLines writes text that may hold the user's names, with nothing in it that a terminal would obey.
func printLines(w io.Writer, text string) {
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		fmt.Fprintln(w, ir.Printable(line))
	}
}

func notify(w io.Writer, text string) { printLines(w, "weighbridge: "+text) }

func warn(cmd *cobra.Command, text string) { notify(cmd.ErrOrStderr(), "warning: "+text) }
