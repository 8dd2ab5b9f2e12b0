// Command weighbridge keeps LLVM's profile data true.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"weighbridge/internal/ir"
)

// The exit statuses.
const (
	statusClean    = 0
	statusFindings = 1
	statusTrouble  = 2
)

var (
	// errFindings ends a command that has reported findings which --fail-on names.
	errFindings    = errors.New("there are findings")
	errInterrupted = errors.New("interrupted")
)

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	tuneCollector()
	ctx, stop := interruptible()
	defer stop()
	root := newRootCommand()
	root.SetArgs(acceptOptSpelling(args))
	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return statusClean
	case errors.Is(err, errFindings):
		return statusFindings
	case ctx.Err() != nil:
		err = errInterrupted
	}
	printLines(os.Stderr, "weighbridge: "+err.Error())
	return statusTrouble
}

// interruptible returns a context that the first signal cancels, so that commands can tidy up. A second signal kills.
func interruptible() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// acceptOptSpelling lets those who are used to opt write -passes with one dash.
func acceptOptSpelling(args []string) []string {
	spelled := append([]string{}, args...)
	for i, arg := range args {
		if arg == "--" {
			break
		}
		if arg == "-passes" || strings.HasPrefix(arg, "-passes=") {
			spelled[i] = "-" + arg
		}
	}
	return spelled
}

// printLines writes text that may hold the user's names, with nothing in it that a terminal would obey.
func printLines(w io.Writer, text string) {
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		fmt.Fprintln(w, ir.Printable(line))
	}
}

func warn(cmd *cobra.Command, text string) {
	printLines(cmd.ErrOrStderr(), "weighbridge: warning: "+text)
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "weighbridge",
		Short: "Find the LLVM pass that broke a profile",
		Long: `weighbridge keeps LLVM's profile data true. It runs IR pass by pass, names the pass
that broke a weight, and says whether that pass could have known better.

The exit status is 1 if a finding matches --fail-on, 2 if the job could not be done, and otherwise 0.`,
		Example:       "  weighbridge check prog.c -O2",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nSee `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(
		newCheckCommand(),
		newMeasureCommand(),
		newRepairCommand(),
		newOptCommand(),
		newReduceCommand(),
		newVersionCommand(),
		newHuntCommand(),
	)
	return root
}
