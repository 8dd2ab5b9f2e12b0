package witness

import (
	"sync"

	"weighbridge/internal/derive"
	"weighbridge/internal/engine/interp"
	"weighbridge/internal/profile"
)

// callCounts gives the counts of the calls within a made-up call, before the step and after it.
// Counting them would slow every search, so the call is made again when they are first needed.
type callCounts func() (before, after profile.ModuleCalls)

func (w *world) callCountsOf(input interp.Input, steps int64) callCounts {
	return sync.OnceValues(func() (before, after profile.ModuleCalls) {
		if w.counting[0] == nil {
			loader := interp.NewLoader().Counting(profile.AnyCall)
			w.counting = [2]*interp.Callable{loader.Load(w.before.Module()), loader.Load(w.after.Module())}
		}
		fuel := interp.ReplayFuel(steps)
		return w.counting[0].Replay(input, fuel).Calls, w.counting[1].Replay(input, fuel).Calls
	})
}

// runsOf returns how often the made-up call runs a site that is a call.
func (c *Call) runsOf(site profile.Site) uint64 {
	if c.After[site.Func.Name] == nil {
		return 0
	}
	_, after := c.calls()
	return after[site.Func.Name][site.Instr.Index].Runs
}

// withCalls adds to some premises the counts of the calls that the real profile has premises for. It also returns the counts after the step.
func (m Mix) withCalls(premises, profiled derive.Premises) (derive.Premises, profile.ModuleCalls) {
	before, after, known := profile.ModuleCalls{}, profile.ModuleCalls{}, map[string]*derive.Known{}
	for _, part := range m {
		was, is := part.calls()
		before.Add(was, part.Times)
		after.Add(is, part.Times)
	}
	for name, counts := range before {
		like := profiled.Of(name)
		if like == nil || premises.Of(name) == nil {
			continue
		}
		known[name] = premises.Of(name).WithCalls(map[int]*derive.CallBounds{})
		for index, count := range counts {
			if like.Calls[index] != nil {
				known[name].Calls[index] = derive.CallOf(count, 1)
			}
		}
	}
	return premises.With(known), after
}

// restsOnCalls reports whether a site is a call, or may be a test of a call's target or length.
func restsOnCalls(site profile.Site, premises derive.Premises) bool {
	if known := premises.Of(site.Func.Name); known != nil && !site.Kind.OfCall() {
		for _, call := range known.Calls {
			if call.Kind == profile.TargetValues || call.Kind == profile.SizeValues {
				return true
			}
		}
	}
	return site.Kind.OfCall()
}

// testCall holds the counts of a site that is a call against its bounds.
func testCall(result *derive.Result, site profile.Site, after profile.ModuleCalls) Outcome {
	count := after[site.Func.Name][site.Instr.Index]
	switch bounds := result.Call(site.Instr, profile.ValuesAt(site)); {
	case result.Limit(site.Func.Name) == derive.Contradictory, !bounds.Meets(derive.CallOf(count, 1)):
		return Refuted
	case bounds.Runs.High == derive.Unbounded:
		return Unreached
	}
	return Confirmed
}
