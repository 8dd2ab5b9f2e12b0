package pass

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// Register adds the flags that tune the built-in passes.
func (o *Options) Register(set *flag.FlagSet) {
	set.BoolVar(&o.VerifyEach, "verify-each", false, "verify after each pass")
	set.Var(&o.Scale, "bfi-scale", "the `scale` of block frequencies: current (hottest is 2^54) or legacy (coldest is 8)")
	set.Func("pass-remarks", "report what the passes that match `regexp` did", setPattern(&o.Remarks))
	set.Func("pass-remarks-missed", "report what the passes that match `regexp` did not do", setPattern(&o.RemarksMissed))
	set.Func("pass-remarks-analysis", "report what the passes that match `regexp` found", setPattern(&o.RemarksAnalysis))
	set.Func("rotation-max-header-size", "the `size` up to which loop-rotate copies a header (default 16)", setLimit(&o.MaxHeaderSize))
	set.Func("jump-threading-threshold", "the `cost` up to which jump-threading copies a block (default 6)", setLimit(&o.ThreadThreshold))
	o.Inline.Register(set)
}

// ParseFlags reads the flags that Register adds.
func ParseFlags(args []string) (options Options, err error) {
	set := flag.NewFlagSet("opt", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	options.Register(set)
	if err := set.Parse(args); err != nil {
		return options, ExplainFlagError(err)
	}
	if set.NArg() > 0 {
		return options, fmt.Errorf("%q is no flag", set.Arg(0))
	}
	return options, nil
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

// ExplainFlagError helps those who name a pass as a flag, as LLVM's opt once took it.
func ExplainFlagError(err error) error {
	if errors.Is(err, flag.ErrHelp) {
		return err
	}
	for _, p := range Table() {
		if strings.HasSuffix(err.Error(), "not defined: -"+p.Name) {
			return fmt.Errorf("-%s is no flag: write -passes=%[1]s", p.Name)
		}
	}
	return fmt.Errorf("%w (weighbridge opt -help lists the flags)", err)
}
