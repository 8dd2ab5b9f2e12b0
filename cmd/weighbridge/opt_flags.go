package main

import (
	"flag"
	"fmt"
	"io"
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
	f.options.Register(set)
	return f
}

func (f *optFlags) setLevel(level string) error {
	if f.level != "" && f.level != level {
		return fmt.Errorf("-%s was given too", f.level)
	}
	f.level = level
	return nil
}

// parse returns the input, which may stand anywhere among the flags, and is "-" if there is none.
func (f *optFlags) parse(args []string) (input string, err error) {
	var inputs []string
	for len(args) > 0 {
		if err := f.set.Parse(args); err != nil {
			return "", pass.ExplainFlagError(err)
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
