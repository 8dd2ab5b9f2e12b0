package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"weighbridge/internal/pass"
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
	set.BoolVar(&f.printPasses, "print-passes", false, "list the passes and exit")
	registerPassFlags(set, &f.options)
	return f
}

// registerPassFlags adds the flags that tune the built-in passes.
func registerPassFlags(set *flag.FlagSet, options *pass.Options) {
	set.BoolVar(&options.VerifyEach, "verify-each", false, "verify after each pass")
	set.Var(&options.Scale, "bfi-scale", "the `scale` of block frequencies: current (hottest is 2^54) or legacy (coldest is 8)")
	set.Func("pass-remarks", "report what the passes that match `regexp` did", setPattern(&options.Remarks))
	set.Func("pass-remarks-missed", "report what the passes that match `regexp` did not do", setPattern(&options.RemarksMissed))
	set.Func("pass-remarks-analysis", "report what the passes that match `regexp` found", setPattern(&options.RemarksAnalysis))
	set.Func("rotation-max-header-size", "the `size` up to which loop-rotate copies a header (default 16)", setLimit(&options.MaxHeaderSize))
	set.Func("jump-threading-threshold", "the `cost` up to which jump-threading copies a block (default 6)", setLimit(&options.ThreadThreshold))
	options.Inline.Register(set)
}

// parsePassFlags reads --opt-flags for the built-in passes.
func parsePassFlags(args []string) (options pass.Options, err error) {
	set := flag.NewFlagSet("opt", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	registerPassFlags(set, &options)
	if err := set.Parse(args); err != nil {
		return options, explainFlagError(err)
	}
	if set.NArg() > 0 {
		return options, fmt.Errorf("%q is no flag", set.Arg(0))
	}
	return options, nil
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
