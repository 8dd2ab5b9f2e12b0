// Command weighbridge keeps LLVM's profile data true.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"weighbridge/internal/bug"

	"github.com/spf13/cobra"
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

func main() {
	bug.Fatal = func(p *bug.Panic) {
		notify(os.Stderr, p.Error())
		os.Exit(statusTrouble)
	}
	if caught := bug.Catch(func() { os.Exit(run(os.Args[1:])) }); caught != nil {
		bug.Fatal(caught)
	}
}

func run(args []string) int {
	if len(args) > 0 && args[0] == "wrap" {
		return execute(context.Background(), args) // the tool gets its arguments, environment and signals as they came
	}
	superviseUnderCap()
	if len(args) > 0 && args[0] == "opt" {
		tuneCollector(roomyHeapOfOpt)
	} else {
		tuneCollector(roomyHeap)
	}
	ctx, stop := interruptible()
	defer stop()
	return execute(ctx, acceptOptSpelling(args))
}

func execute(ctx context.Context, args []string) int {
	root := newRootCommand()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return statusClean
	case errors.Is(err, errFindings):
		return statusFindings
	case ctx.Err() != nil && !errors.As(err, new(*bug.Panic)):
		err = errInterrupted
	}
	notify(os.Stderr, err.Error())
	return statusTrouble
}

// interruptible returns a context that the first signal cancels, so that commands can tidy up. A second signal kills,
// unless it follows at once: a terminal signals both a supervisor and this process, and the first passes it on.
func interruptible() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	const echo = 100 * time.Millisecond
	context.AfterFunc(ctx, func() { time.AfterFunc(echo, stop) })
	return ctx, stop
}

// acceptOptSpelling lets those who are used to opt write -passes with one dash.
func acceptOptSpelling(args []string) []string {
	spelled := append([]string{}, args...) // never nil, or cobra would read os.Args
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

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "weighbridge",
		Short: "Find the LLVM pass that broke a profile",
		Long: `weighbridge keeps LLVM's profile data true. It runs IR pass by pass, names the pass
that broke a weight, and says whether that pass could have known better.

The exit status is 1 if a finding matches --fail-on, 2 if the job could not be done, and otherwise 0.`,
		Example:       "  weighbridge check prog.c -O2",
		Version:       buildVersion(),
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
		newWrapCommand(),
		newReduceCommand(),
		newVersionCommand(),
		newHuntCommand(),
	)
	addStockCommands(root)
	return root
}

// addStockCommands adds cobra's help and completion, with the examples that they lack.
func addStockCommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = "  weighbridge help hunt run"
		case "completion":
			cmd.Example = "  source <(weighbridge completion bash)"
			for _, shell := range cmd.Commands() {
				shell.Example = fmt.Sprintf("  %s > weighbridge.%s", shell.CommandPath(), shell.Name())
			}
		}
	}
}
