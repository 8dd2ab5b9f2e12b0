package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"weighbridge/internal/ir"
	"weighbridge/internal/symbol"
)

// printLines writes text that may hold the user's names, with nothing in it that a terminal would obey.
func printLines(w io.Writer, text string) {
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		fmt.Fprintln(w, ir.Printable(line))
	}
}

// notify demangles only the first line, since those after it may quote IR and point into it.
func notify(w io.Writer, text string) {
	first, rest, _ := strings.Cut(text, "\n")
	printLines(w, "weighbridge: "+symbol.Demangle(first)+"\n"+rest)
}

func warn(cmd *cobra.Command, text string) { notify(cmd.ErrOrStderr(), "warning: "+text) }

// warnInSentence gives one of a report's notes as a warning.
func warnInSentence(cmd *cobra.Command, note string) {
	warn(cmd, strings.ToLower(note[:1])+strings.TrimSuffix(note[1:], "."))
}
