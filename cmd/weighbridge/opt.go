package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"weighbridge/internal/bug"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/verify"
	"weighbridge/internal/pass"
)

func newOptCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "opt [INPUT] -passes=PIPELINE [-S] [-o OUT.ll]",
		Short: "Run passes that keep the profile true, in place of LLVM's opt",
		Long: "Run the built-in passes and analyses on a module, as LLVM's opt would. Their weights are derived\n" +
			"from the input's profile. Flags take one dash or two. The input and output default to standard\n" +
			"input and output; printers and remarks go to standard error. No LLVM is needed for text.",
		Example: "  weighbridge opt in.ll -passes='function(loop(loop-rotate)),globalopt' -S -o out.ll\n" +
			"  weighbridge opt in.ll -passes='loop-rotate,print<branch-prob>' -disable-output",
		DisableFlagParsing: true,
		RunE:               runOpt,
	}
	cmd.SetHelpFunc(func(cmd *cobra.Command, _ []string) { printOptHelp(cmd) })
	return cmd
}

func printOptHelp(cmd *cobra.Command) {
	out, flags := cmd.OutOrStdout(), newOptFlags()
	fmt.Fprintf(out, "%s\n\nUsage:\n  weighbridge %s\n\nExamples:\n%s\n\nPasses:\n", cmd.Long, cmd.Use, cmd.Example)
	printPasses(out)
	fmt.Fprintln(out, "\nFlags:")
	flags.set.VisitAll(func(f *flag.Flag) {
		value, usage := flag.UnquoteUsage(f)
		fmt.Fprintf(out, "  %-32s %s\n", strings.TrimSuffix("-"+f.Name+"="+strings.ToUpper(value), "="), usage)
	})
}

func printPasses(out io.Writer) {
	for _, p := range pass.Table() {
		fmt.Fprintf(out, "  %-20s %-9s %s\n", p.Name, p.Level, p.Summary)
	}
}

func runOpt(cmd *cobra.Command, args []string) error {
	flags := newOptFlags()
	input, err := flags.parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		return cmd.Help()
	case err != nil:
		return err
	case flags.printPasses:
		printPasses(cmd.OutOrStdout())
		return nil
	}
	if _, err := pass.Parse(flags.passes); err != nil { // before waiting for standard input
		return err
	}
	if err := checkWritable([]string{input}, flags.output); err != nil {
		return err
	}
	j, err := new(jobFlags).newJob(cmd, nil)
	if err != nil {
		return err
	}
	if flags.disableOutput || flags.passes == "" {
		j.Notify = nil // only printers matter, and their standard error must be LLVM's
	}
	m, err := j.Load(cmd.Context(), input)
	if err != nil {
		return err
	}
	flags.options.Stderr = cmd.ErrOrStderr()
	result, err := pass.NewOptimizer(flags.options).Optimize(cmd.Context(), m, flags.passes)
	if err != nil {
		return err
	}
	if !flags.disableVerify {
		if err := verifyChanges(m, result); err != nil {
			return fmt.Errorf("the passes left invalid IR, which is a fault in weighbridge: %w", err)
		}
	}
	if flags.disableOutput {
		return nil
	}
	return writeModule(cmd, flags.output, result)
}

// verifyChanges checks the functions of after that the valid module before does not share.
func verifyChanges(before, after *ir.Module) error {
	var group bug.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, name := range ir.Diff(before, after).Funcs {
		if f := after.Func(name); f != nil {
			group.Go(func() error { return verify.Function(after, f) })
		}
	}
	return group.Wait()
}
