package inline

import (
	"errors"
	"flag"
	"io"
	"strconv"

	"weighbridge/internal/freq"
)

// Limits are the numbers of the cost model. A nil one has LLVM's default.
type Limits struct {
	Threshold, Hint, ColdCallee                   *int
	ColdCallSite, HotCallSite, LocallyHotCallSite *int
	ColdPercent, HotMultiple                      *int
	InstrCost, CallPenalty                        *int
	CostBenefit                                   *bool
}

// Register adds LLVM's flags for the limits.
func (l *Limits) Register(flags *flag.FlagSet) {
	number := func(limit **int, name, usage string) {
		flags.Func(name, usage, func(text string) error {
			n, err := strconv.ParseInt(text, 10, 32)
			if err != nil {
				return errors.New("it is a whole number that fits in 32 bits")
			}
			*limit = new(int(n))
			return nil
		})
	}
	number(&l.Threshold, "inline-threshold", "inline a call whose cost is below `N` (default 225)")
	number(&l.Hint, "inlinehint-threshold", "the threshold `N` for a hot or inlinehint callee (default 325)")
	number(&l.ColdCallee, "inlinecold-threshold", "the threshold `N` for a cold callee (default 45)")
	number(&l.ColdCallSite, "inline-cold-callsite-threshold", "the threshold `N` for a cold call site (default 45)")
	number(&l.HotCallSite, "hot-callsite-threshold", "the threshold `N` for a call site that the ProfileSummary calls hot (default 3000)")
	number(&l.LocallyHotCallSite, "locally-hot-callsite-threshold", "the threshold `N` for a call site that is hot within its caller (default none)")
	number(&l.ColdPercent, "cold-callsite-rel-freq", "a call site under `N` percent of its caller's entry frequency is cold (default 2)")
	number(&l.HotMultiple, "hot-callsite-rel-freq", "a call site at `N` times its caller's entry frequency is locally hot (default 60)")
	number(&l.InstrCost, "inline-instr-cost", "the cost `N` of an instruction (default 5)")
	number(&l.CallPenalty, "inline-call-penalty", "the further cost `N` of a call (default 25)")
	flags.BoolFunc("inline-enable-cost-benefit-analysis", "judge hot call sites by the cycles saved (default with an instrumented ProfileSummary)",
		func(text string) error {
			on, err := strconv.ParseBool(text)
			l.CostBenefit = &on
			return err
		})
}

func or[T any](given *T, standard T) T {
	if given == nil {
		return standard
	}
	return *given
}

// Options say how to inline.
type Options struct {
	Limits
	Scale freq.Scale
	// OnlyMandatory inlines the calls that are marked alwaysinline, and no others.
	OnlyMandatory bool
	// Passed and Missed, if set, get a remark for each call that is inlined, and that is not.
	Passed, Missed io.Writer
}
