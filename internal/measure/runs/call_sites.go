package runs

import (
	"maps"
	"sync"

	"weighbridge/internal/derive"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// This file holds what the source knows of the sites that are calls.

const varyingCallsNote = "Some counts differ between runs, so the claims on calls were not all judged."

// compareCalls notes the kinds of call whose counts differ in another run of the input.
func (in *input) compareCalls(other profile.ModuleCalls) {
	for name, calls := range in.calls {
		for index, count := range calls {
			if !count.Equal(other[name][index]) {
				in.varyingCalls = in.varyingCalls.With(count.Kind)
			}
		}
	}
}

// sameCalls reports whether two counts of a function's calls agree, but for the kinds that never repeat themselves.
func (in *input) sameCalls(a, b profile.CallCounts) bool {
	return in.unstable() || maps.EqualFunc(a, b, in.sameCall)
}

func (in *input) sameCall(a, b profile.CallCount) bool {
	return a.Equal(b) || in.varyingCalls.Has(a.Kind)
}

// callBounds returns measure.Function.Calls. A call that no engine counts, having lost its claim, is bounded by flow.
func (c *counter) callBounds(s *state) func(*ir.Instr, profile.ValueKind) *derive.CallBounds {
	if s.stale || c.input.unstable() {
		return nil
	}
	flow := sync.OnceValue(func() *derive.CallFlow {
		return derive.NewCallFlow(c.module, s.IR, derive.KnownOf(s.counts, c.scale.runs), c.exits)
	})
	return func(in *ir.Instr, kind profile.ValueKind) *derive.CallBounds {
		count, counted := s.calls[in.Index]
		switch {
		case !counted:
			return flow().Call(in, kind)
		case c.input.varyingCalls.Has(count.Kind):
			return nil
		}
		return derive.CallOf(count, c.scale.runs).As(kind)
	}
}

// callPremises returns what a pass can know of the calls of a function of m: the true count of each value that a claim names.
func (c *counter) callPremises(m *ir.Module, s *state) (premises map[int]*derive.CallBounds) {
	for _, claim := range s.CallClaims {
		count, counted := s.calls[claim.Instr.Index]
		if !counted || c.input.unstable() || c.input.varyingCalls.Has(count.Kind) {
			continue
		}
		if premises == nil {
			premises = map[int]*derive.CallBounds{}
		}
		named := c.symbols.Read(m, claim, c.engine != nil).Named()
		premises[claim.Instr.Index] = derive.CallOf(count, c.scale.runs).As(claim.Kind).Only(named)
	}
	return premises
}

// totalCalls adds up the counts of a function's calls over the made-up calls that reach it.
func (r *repeater) totalCalls(name string) profile.CallCounts {
	sum := profile.ModuleCalls{}
	for _, call := range r.reach[name] {
		if calls := r.latestCalls[call][name]; calls != nil {
			sum.Add(profile.ModuleCalls{name: calls}, call.Repeats)
		}
	}
	return sum[name]
}
