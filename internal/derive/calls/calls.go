// Package calls is the stage of derive that bounds the sites which are calls: how often each runs,
// and with which targets, sizes or edges. It takes the bounds of the other sites from package solve.
//
// trace.go finds the calls before the step whose runs each call after it may have, and
// share.go divides their runs, value by value, as far as the flow after the step settles that.
package calls

import (
	"fmt"
	"slices"
	"strings"

	"weighbridge/internal/derive/bound"
	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/derive/solve"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// Follower gives the bounds of the calls after one step. It does nothing until it is asked.
type Follower struct {
	solution *solve.Solution
	sides    *code.Sides
	images   map[*ir.Instr]*image // nil until then
	order    []*image
	origins  map[*ir.Instr]*origin
	sharing  *sharing // nil if every call was carried over whole
}

// New returns the follower for the step of a solution.
func New(solution *solve.Solution) *Follower {
	return &Follower{solution: solution, sides: solution.Equations().Sides}
}

// Support is what the bounds of a call rest on.
type Support struct {
	Origins []*ir.Instr    // the calls before the step whose runs it may have
	Sites   []profile.Site // the sites before the step that say how often it runs
	Inlined []solve.Call   // the inlined calls of the functions that it came from
	Rules   rule.Set

	// Copies are the calls after the step, itself among them, that divide the runs of one origin. Shared bounds those.
	Copies []*ir.Instr
	Shared bound.Interval
}

// Call bounds a call of the step's After, or the vtable load of one, by values of a kind.
func (f *Follower) Call(in *ir.Instr, kind profile.ValueKind) *bound.Call {
	f.follow()
	name := in.Block.Func.Name
	if a := f.images[in]; a != nil && a.bounds != nil {
		return a.bounds.As(kind)
	}
	if known := f.sides.Premises.Of(name); f.solution.Equations().Accounts[name] == nil && known != nil && known.Calls[in.Index] != nil {
		return known.Calls[in.Index].As(kind)
	}
	return bound.OfRuns(kind, bound.Interval{High: bound.Unbounded})
}

// Carried reports whether a call has the very runs of the one that it came from.
func (f *Follower) Carried(in *ir.Instr) bool {
	f.follow()
	return f.images[in] != nil && f.images[in].carried()
}

// CallSupport returns what the bounds of a call rest on.
func (f *Follower) CallSupport(in *ir.Instr) Support {
	f.follow()
	a, support := f.images[in], Support{Rules: rule.SameCalls}
	if a == nil {
		return support
	}
	for _, o := range a.origins {
		support.Origins, support.Rules = append(support.Origins, o.in), support.Rules|rule.SameValues
	}
	if a.carried() || a.bounds == nil {
		return support
	}
	sites, rules := f.sharing.support(a)
	support.Rules |= rules
	for _, site := range sites {
		behind := f.solution.Support(site)
		support.Sites, support.Rules = append(support.Sites, behind.Sites...), support.Rules|behind.Rules
	}
	for _, o := range a.origins {
		support.Inlined = append(support.Inlined, f.inlinedCalls(o.in.Block.Func.Name)...)
	}
	if len(a.origins) == 1 && a.origins[0].known != nil && len(a.origins[0].images) > 1 {
		o := a.origins[0]
		for _, copied := range o.images {
			if len(copied.origins) == 1 && !copied.novel {
				support.Copies, support.Shared = append(support.Copies, copied.in), o.known.Runs
			}
		}
	}
	return support
}

// inlinedCalls returns the calls by which the step took a function's runs, and those that led to them.
func (f *Follower) inlinedCalls(function string) (inlined []solve.Call) {
	eq := f.solution.Equations()
	if account := eq.Accounts[function]; account != nil {
		for _, x := range account.Expanded {
			for frame := x.Frame; frame.Parent != nil; frame = frame.Parent {
				count := bound.Between(eq.System.Interval(x.Relation.Counts(frame)[0]))
				if frame.Parent.Parent != nil { // the pass scales the callee's frequencies, which no single count describes
					count = bound.Interval{High: bound.Unbounded}
				}
				inlined = append(inlined, solve.Call{Instr: frame.Call, Count: count})
			}
		}
	}
	return inlined
}

// ExplainCall gives the reason for the bounds of a call.
func (f *Follower) ExplainCall(in *ir.Instr) string {
	const mostListed = 3
	f.follow()
	a := f.images[in]
	switch {
	case a == nil || a.bounds == nil:
		return "its runs could not be followed through the step"
	case a.carried():
		return "the step changed nothing about its runs" + times(", of which there are %s", a.bounds.Runs)
	}
	clauses := []string{"the counts before the step do not say how often it runs"}
	if runs := times("it runs %s times", a.bounds.Runs); runs != "" {
		clauses[0] = runs
	}
	var places []string
	for _, o := range a.origins {
		if o.known != nil && len(places) < mostListed {
			places = append(places, fmt.Sprintf("the call in %s of @%s%s", o.in.Block.Ref(), ir.Quote(o.in.Block.Func.Name), times(", which ran %s times", o.known.Runs)))
		}
	}
	if places != nil {
		clauses = append(clauses, "its runs are among those of "+strings.Join(places, ", and "))
	}
	if a.guarded {
		clauses = append(clauses, "the test before it takes all those with the values that it compares with")
	}
	return strings.Join(clauses, "; ")
}

func times(format string, count bound.Interval) string {
	if count.High == bound.Unbounded {
		return ""
	}
	return fmt.Sprintf(format, strings.Trim(count.String(), "()"))
}

// WithCalls adds the bounds of the calls to the premises that the solution gives the next step.
func (f *Follower) WithCalls(next code.Premises) code.Premises {
	f.follow()
	known := map[string]*bound.Known{}
	for _, a := range f.order {
		name := a.in.Block.Func.Name
		if !a.wanted || a.bounds == nil || next.Of(name) == nil || !slices.ContainsFunc(a.origins, (*origin).hasPremise) {
			continue
		}
		if known[name] == nil {
			known[name] = next.Of(name).WithCalls(map[int]*bound.Call{})
		}
		known[name].Calls[a.in.Index] = a.bounds
	}
	return next.With(known)
}

func (f *Follower) follow() {
	if f.images != nil {
		return
	}
	f.images, f.origins = map[*ir.Instr]*image{}, map[*ir.Instr]*origin{}
	if !f.concernsCalls() {
		return
	}
	f.trace()
	var divided []*image
	for _, a := range f.order {
		switch {
		case !a.wanted:
		case a.carried():
			a.bounds = a.origins[0].known.As(a.kind)
		default:
			divided = append(divided, a)
		}
	}
	if divided != nil {
		f.sharing = share(f.sides, f.solution.Next(), divided)
	}
}

// concernsCalls reports whether some function that the step affects has a premise or a claim on a call.
func (f *Follower) concernsCalls() bool {
	return slices.ContainsFunc(f.solution.Equations().Names, func(name string) bool {
		if known := f.sides.Premises.Of(name); known != nil && len(known.Calls) > 0 {
			return true
		}
		after := f.sides.Changes[name].After
		return after != nil && after.Load() == nil && profile.CallClaims(after) != nil
	})
}
