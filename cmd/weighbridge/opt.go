package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"weighbridge/internal/ir"
	"weighbridge/internal/pass"
	"weighbridge/internal/verify"
)

// optFlags are spelled as LLVM's opt spells them, with one dash or two, so cobra does not parse them.
type optFlags struct {
	set *flag.FlagSet

	output, passes, level        string
	disableOutput, disableVerify bool
	printPasses                  bool
	options                      pass.Options
}

func newOptFlags() *optFlags {
	f := &optFlags{set: flag.NewFlagSet("opt", flag.ContinueOnError)}
	set := f.set
	set.SetOutput(io.Discard)
	set.StringVar(&f.passes, "passes", "", "the `pipeline` to run, such as 'function(loop(loop-rotate)),globalopt'")
	set.StringVar(&f.passes, "p", "", "short for -passes=`pipeline`")
	for _, level := range []string{"O0", "O1", "O2", "O3"} {
		set.BoolFunc(level, "run default<"+level+">", func(string) error { return f.setLevel(level) })
	}
	set.StringVar(&f.output, "o", "-", "write the module to `file`")
	set.Bool("S", false, "write text, as is always done")
	set.Bool("f", false, "write to a terminal too, as is always done")
	set.BoolVar(&f.disableOutput, "disable-output", false, "do not write the module")
	set.BoolVar(&f.disableVerify, "disable-verify", false, "do not verify the result")
	set.BoolVar(&f.options.VerifyEach, "verify-each", false, "verify after each pass")
	set.BoolVar(&f.printPasses, "print-passes", false, "list the passes and exit")
	set.Var(&f.options.Scale, "bfi-scale", "the `scale` of block frequencies: current (hottest is 2^54) or legacy (coldest is 8)")
	set.Func("pass-remarks", "report what the passes that match `regexp` did", setPattern(&f.options.Remarks))
	set.Func("pass-remarks-missed", "report what the passes that match `regexp` did not do", setPattern(&f.options.RemarksMissed))
	set.Func("pass-remarks-analysis", "report what the passes that match `regexp` found", setPattern(&f.options.RemarksAnalysis))
	set.Func("rotation-max-header-size", "the `size` up to which loop-rotate copies a header (default 16)", setLimit(&f.options.MaxHeaderSize))
	set.Func("jump-threading-threshold", "the `cost` up to which jump-threading copies a block (default 6)", setLimit(&f.options.ThreadThreshold))
	f.options.Inline.Register(set)
	return f
}

func (f *optFlags) setLevel(level string) error {
	if f.level != "" && f.level != level {
		return fmt.Errorf("-%s was given too", f.level)
	}
	f.level = level
	return nil
}

func setPattern(pattern **regexp.Regexp) func(string) error {
	return func(text string) (err error) {
		*pattern, err = regexp.Compile(text)
		return err
	}
}

func setLimit(limit **int) func(string) error {
	return func(text string) error {
		n, err := strconv.Atoi(text)
		if err != nil {
			return errors.New("it is a whole number")
		}
		*limit = &n
		return nil
	}
}

// parse returns the input, which may stand anywhere among the flags, and is "-" if there is none.
func (f *optFlags) parse(args []string) (input string, err error) {
	var inputs []string
	for len(args) > 0 {
		if err := f.set.Parse(args); err != nil {
			return "", explainFlagError(err)
		}
		if args = f.set.Args(); len(args) > 0 {
			inputs, args = append(inputs, args[0]), args[1:]
		}
	}
	switch {
	case len(inputs) > 1:
		return "", fmt.Errorf("opt takes one input, not %d: %s", len(inputs), strings.Join(inputs, " "))
	case f.level != "" && f.passes != "":
		return "", fmt.Errorf("give -%s or -passes, not both; -passes takes default<%[1]s> among others", f.level)
	case f.level != "":
		f.passes = "default<" + f.level + ">"
	}
	return append(inputs, "-")[0], nil
}

// explainFlagError helps those who name a pass as a flag, as LLVM's opt once took it.
func explainFlagError(err error) error {
	if errors.Is(err, flag.ErrHelp) {
		return err
	}
	for _, p := range pass.Table() {
		if strings.HasSuffix(err.Error(), "not defined: -"+p.Name) {
			return fmt.Errorf("-%s is no flag: write -passes=%[1]s", p.Name)
		}
	}
	return fmt.Errorf("%w (weighbridge opt -help lists the flags)", err)
}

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
	if err := checkWritable(flags.output); err != nil {
		return err
	}
	m, err := new(toolFlags).loadAsIs(cmd, input)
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
	return writeOutput(cmd, flags.output, func(w io.Writer) error {
		_, err := result.WriteTo(w)
		return err
	})
}

// verifyChanges checks the functions of after that the valid module before does not share.
func verifyChanges(before, after *ir.Module) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, name := range ir.Diff(before, after).Funcs {
		if f := after.Func(name); f != nil {
			group.Go(func() error { return verify.Function(after, f) })
		}
	}
	return group.Wait()
}
