package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"weighbridge/internal/proc"
	"weighbridge/internal/wrap"
)

// The statuses that a shell gives for a program that it cannot start.
const (
	statusCannotRun = 126
	statusNotFound  = 127
)

func newWrapCommand() *cobra.Command {
	var options wrap.Options
	cmd := &cobra.Command{
		Use:   "wrap --log DIR [--inject] [--count] [--feed] -- TOOL ARG...",
		Short: "Stand in for opt, clang or rustc, and keep a log for check",
		Long: `wrap runs a tool with its arguments, and leaves a record of the run in a log that many
wrappers can write at once. The tool's outputs and exit status are its own.
weighbridge check DIR then reports on the whole log.

With --count, the programs that a compiler builds add their counts to the log when they run.
With --feed, it gets the true weights where the log has counts, and repaired ones elsewhere.`,
		Example: `  llvm-lit -Dopt="weighbridge wrap --log $PWD/wb --inject -- $PWD/build/bin/opt" llvm/test/Transforms
  make CC="weighbridge wrap --log $PWD/wb --count -- clang" CFLAGS="-O2 -fprofile-use=app.profdata"
  weighbridge check wb`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if options.Log == "" || len(args) == 0 {
				return fmt.Errorf("name a log and a tool: wrap --log DIR -- opt ARG...\nSee `%s --help`", cmd.CommandPath())
			}
			standIn(cmd, args, options).Exit()
			return nil
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&options.Log, "log", "", "leave the record in the directory `DIR`, which is made if need be")
	cmd.Flags().BoolVar(&options.Inject, "inject", false, "have check give each function without a profile a plausible one")
	cmd.Flags().BoolVar(&options.Count, "count", false, "build programs that add their counts to the log")
	cmd.Flags().BoolVar(&options.Feed, "feed", false, "compile with the log's counts, or else with repaired weights")
	return cmd
}

func standIn(cmd *cobra.Command, command []string, options wrap.Options) proc.Ending {
	options.Warn = func(err error) {
		// Anywhere else, a test may be reading what the tool prints.
		if term.IsTerminal(int(os.Stderr.Fd())) {
			warn(cmd, "this run is not recorded: "+err.Error())
		}
	}
	ending, err := wrap.Run(command, options)
	if err == nil {
		return ending
	}
	notify(cmd.ErrOrStderr(), "cannot run the tool: "+err.Error())
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return proc.Ending{Status: statusNotFound}
	}
	return proc.Ending{Status: statusCannotRun}
}
