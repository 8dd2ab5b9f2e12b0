package calls

import (
	"weighbridge/internal/derive/bound"
	"weighbridge/internal/derive/code"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// Flow bounds the calls of one function by the counts of its other sites alone.
type Flow struct {
	sharing *sharing
	body    *code.Body
	solved  bool
}

// NewFlow takes a loaded definition of m with what is known of its counts. exits may be nil.
func NewFlow(m *ir.Module, f *ir.Function, known *bound.Known, exits *code.Exits) *Flow {
	premises := code.Lookup(func(string) *bound.Known { return known }, exits)
	flow := &Flow{sharing: newSharing(code.NewSides(&step.Step{Before: m, After: m}, premises), premises), body: code.NewBody(m, f)}
	flow.sharing.flowOf(flow.body)
	flow.solved = flow.sharing.System.Propagate()
	return flow
}

// Call bounds a call, or the vtable load of one, by values of a kind.
func (f *Flow) Call(in *ir.Instr, kind profile.ValueKind) *bound.Call {
	if !f.solved {
		return bound.OfRuns(kind, bound.Interval{High: bound.Unbounded})
	}
	return f.sharing.byFlow(f.body, in, kind)
}

// Premise reads a claim as what is known about its call, or returns nil if it does not fit the flow.
// If its numbers are not on the scale of the flow's, only its shares are taken.
func (f *Flow) Premise(claim *profile.CallClaim, onScale bool, tolerance float64) *bound.Call {
	byFlow, named := f.Call(claim.Instr, claim.Kind), profile.Sum(claim.Counts())
	if named > claim.Total || !f.solved {
		return nil
	}
	if asCounts := spread(claim, bound.Exactly(claim.Total), byFlow.Runs); onScale && byFlow.Meets(asCounts) {
		return asCounts
	}
	far := profile.Exceeds(bound.EntryBounds(byFlow.Runs).WithSlack().Distance([]uint64{claim.Total}), tolerance)
	if claim.Total == 0 || far && onScale && claim.Kind != profile.EdgeValues {
		return nil
	}
	if asShares := spread(claim, byFlow.Runs, byFlow.Runs); byFlow.Meets(asShares) {
		return asShares
	}
	return nil
}

// spread divides some runs in the ratio of a claim's counts.
func spread(claim *profile.CallClaim, runs, possible bound.Interval) *bound.Call {
	part := func(n uint64) bound.Interval {
		switch {
		case n == 0:
			return bound.Interval{}
		case runs == bound.Exactly(claim.Total):
			return bound.Exactly(n)
		case runs.High == bound.Unbounded:
			return bound.Interval{Low: profile.MulDiv(runs.Low, n, claim.Total), High: bound.Unbounded}
		}
		return bound.Interval{Low: profile.MulDiv(runs.Low, n, claim.Total), High: runs.High - profile.MulDiv(runs.High, claim.Total-n, claim.Total)}
	}
	c := &bound.Call{Kind: claim.Kind, Runs: runs, Values: make(map[uint64]bound.Interval, len(claim.Values)), Other: part(claim.Total - profile.Sum(claim.Counts()))}
	for _, v := range claim.Values {
		c.Values[v.Value] = part(v.Count)
	}
	if claim.Kind == profile.EdgeValues && possible.High > runs.High { // a call that ends the program takes no edge
		c.Runs.High, c.Other.High = bound.Saturated(runs.High, 1), 1
	}
	return c
}
