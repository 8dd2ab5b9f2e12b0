// Package derive works out what the counts after a step must be, given only the
// counts before it. It runs nothing and knows no pass by name.
//
// Each stage is a package that hands a value to the next, and imports none that comes later:
//
//	code     the two sides, each read by itself           code.Sides
//	match    which origins can be trusted, and how        match.Match
//	walk     the paths that both sides can take together  walk.Graph
//	equate   linear equations over those paths            equate.Equations
//	solve    bounds, and what they rest on                solve.Solution
//	calls    the bounds of the sites that are calls
//	explain  words, which decide nothing
//	formula  the counts after the step in terms of those before it, for any profile
//
// Package rule lists all that the stages rely on, and each names a rule where it uses it.
package derive

import (
	"math/big"
	"slices"

	"weighbridge/internal/derive/bound"
	"weighbridge/internal/derive/calls"
	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/explain"
	"weighbridge/internal/derive/formula"
	"weighbridge/internal/derive/solve"
	"weighbridge/internal/derive/walk"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// The values that go in and come out.
type (
	// Premises is what is known about the counts of a module.
	Premises = code.Premises
	// Known is what is known about the counts of one function.
	Known = bound.Known
	// Exits says which calls may have ended other than by returning.
	Exits = code.Exits
	// Interval is a closed range of counts.
	Interval = bound.Interval
	// Share is a range of the part of a site's runs that take one arm.
	Share = bound.Share
	// Bounds encloses the counts that a site can have after a step.
	Bounds = bound.Bounds
	// Support is what the bounds of a site rest on.
	Support = solve.Support
	// Call is a call before a step, and how often it was made.
	Call = solve.Call
	// CallBounds is what is known about the runs of a site that is a call.
	CallBounds = bound.Call
	// CallSupport is what those bounds rest on.
	CallSupport = calls.Support
	// CallFlow bounds the calls of one function by the counts of its other sites.
	CallFlow = calls.Flow
	// Limit says why the bounds in a function are wider than its premises allow.
	Limit = walk.Limit
)

// Unbounded is the High of an interval that has no upper end.
const Unbounded = bound.Unbounded

// The limits.
const (
	TooLarge      = walk.TooLarge
	Contradictory = walk.Contradictory
)

// Result holds the bounds of the sites of a step's After. It is not safe for
// concurrent use, but the results of different steps are independent.
type Result struct {
	*solve.Solution
	*calls.Follower
	*explain.Explainer
	*formula.Finder
}

// Next returns the premises of the next step.
func (r *Result) Next() Premises { return r.WithCalls(r.Solution.Next()) }

// Step derives the bounds after s from premises on s.Before. It fails only if a function cannot be parsed.
func Step(s *step.Step, premises Premises) (*Result, error) { return resultOf(solve.Step(s, premises)) }

// Probe holds premises against the code of f, a loaded definition of m. Its Limit is Contradictory if they do not fit.
func Probe(m *ir.Module, f *ir.Function, premises Premises) (*Result, error) {
	return resultOf(solve.Probe(m, f, premises))
}

func resultOf(solution *solve.Solution, err error) (*Result, error) {
	if err != nil {
		return nil, err
	}
	return &Result{solution, calls.New(solution), explain.New(solution), formula.New(solution)}, nil
}

// Measured returns the premises that a run gives.
func Measured(counts profile.ModuleCounts, exits *Exits) Premises {
	return Lookup(func(name string) *Known { return KnownOf(counts[name], 1) }, exits)
}

// Lookup returns the premises that a function gives when asked. It returns nil for a definition that never ran.
func Lookup(known func(name string) *Known, exits *Exits) Premises { return code.Lookup(known, exits) }

// AnyCounts returns the premises that know nothing of any function's counts.
func AnyCounts(exits *Exits) Premises {
	return Lookup(func(string) *Known { return &Known{} }, exits)
}

// KnownOf returns the counts of some like runs of a function, or nil if it never ran.
func KnownOf(counts profile.Counts, runs uint64) *Known { return bound.KnownOf(counts, runs) }

// CallOf returns the counts of a call in some like runs.
func CallOf(count profile.CallCount, runs uint64) *CallBounds { return bound.CallOf(count, runs) }

// NewCallFlow takes a loaded definition of m with what is known of its counts.
func NewCallFlow(m *ir.Module, f *ir.Function, known *Known, exits *Exits) *CallFlow {
	return calls.NewFlow(m, f, known, exits)
}

// FindExits works out which definitions of m always returned. It loads those that may have run.
func FindExits(m *ir.Module, premises Premises) (*Exits, error) { return code.FindExits(m, premises) }

// AssumeReturns returns the Exits for a profile that comes with no program.
func AssumeReturns() *Exits { return code.AssumeReturns() }

// Exactly returns the interval that holds only n.
func Exactly(n uint64) Interval { return bound.Exactly(n) }

// EntryBounds returns the bounds of an entry count that lies in an interval.
func EntryBounds(count Interval) Bounds { return bound.EntryBounds(count) }

// OpenBounds returns bounds that allow a site any counts.
func OpenBounds(site profile.Site) Bounds {
	anyCount := Interval{High: Unbounded}
	if site.Kind == profile.Entry {
		return EntryBounds(anyCount)
	}
	return Bounds{
		Counts: slices.Repeat([]Interval{anyCount}, site.Arms),
		Total:  anyCount,
		Shares: slices.Repeat([]Share{{Low: new(big.Rat), High: big.NewRat(1, 1)}}, site.Arms),
	}
}

// ExactBounds returns the bounds that hold only the given counts of a site.
func ExactBounds(kind profile.SiteKind, counts []uint64) Bounds {
	return bound.Of(kind, KnownOf(counts, 1).Counts, Interval{High: Unbounded}, nil)
}

// Dispensable reports whether a function's attributes let a pass move a call of it, or make it less often.
func Dispensable(attrs ir.Words) bool { return code.Dispensable(attrs) }
