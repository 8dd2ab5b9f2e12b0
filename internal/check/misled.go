package check

import (
	"fmt"
	"math/big"

	"weighbridge/internal/derive"
	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// Misled reports whether the claims of callers put the number of some inlined calls off. A pass
// takes that number from the callee's entry count, and has no other way to know it.
// It looks only at the callers that inDoubt chooses.
func Misled(calls []derive.Call, inDoubt func(caller string) bool, tolerance float64) (because string, misled bool) {
	byCaller := map[*ir.Function][]derive.Call{}
	var callers []*ir.Function
	for _, call := range calls {
		caller := call.Instr.Block.Func
		if byCaller[caller] == nil && inDoubt(caller.Name) {
			callers = append(callers, caller)
		}
		byCaller[caller] = append(byCaller[caller], call)
	}
	for _, caller := range callers {
		claimed, known := claimedCalls(caller, byCaller[caller])
		if !known {
			return fmt.Sprintf("the weights of @%s, which were already off, do not say how often the inlined calls ran", ir.Quote(caller.Name)), true
		}
		var made derive.Interval
		for _, call := range byCaller[caller] {
			made = made.Plus(call.Count)
		}
		if profile.Exceeds(derive.EntryBounds(made).Distance([]uint64{claimed}), tolerance) {
			return fmt.Sprintf("the weights of @%s, which were already off, put the inlined calls at %d and not %s", ir.Quote(caller.Name), claimed, made), true
		}
	}
	return "", false
}

// claimedCalls returns how often some calls are made if their function's claims are true.
func claimedCalls(caller *ir.Function, calls []derive.Call) (count uint64, known bool) {
	counts, sum := freq.Claimed(caller), new(big.Rat)
	for _, call := range calls {
		runs := counts.Blocks[call.Instr.Block.Index]
		if runs == nil || counts.Relative {
			return 0, false
		}
		sum.Add(sum, runs)
	}
	total, _ := sum.Float64()
	return profile.Whole(total), true
}
