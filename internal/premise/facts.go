package premise

import (
	"cmp"
	"maps"
	"slices"
	"sort"

	"weighbridge/internal/derive"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// mostAmended is how many sites of one function may be a little outside what the code allows.
const mostAmended = 8

// readChecked reads a function's claims and holds them against its code. A ratio
// that misses a fact by no more than the tolerance is taken for a rounding of the true one.
func (r *reader) readChecked(b *body) (*Reading, *Contradiction, error) {
	for range mostAmended {
		reading := r.read(b)
		if reading.Known == nil {
			return reading, nil, nil
		}
		if contradiction := r.neverLeaves(b); contradiction != nil {
			return nil, contradiction, nil
		}
		at, contradiction, err := newTrial(b, cmp.Or(reading.Own, reading.Known)).firstMisfit()
		if err != nil || contradiction == nil {
			return reading, nil, err
		}
		bounds, weights := contradiction.Bounds, b.weights[at]
		if profile.Exceeds(bounds.Distance(weights), r.Tolerance) {
			return nil, contradiction, nil
		}
		if b.weights[at] = nil; bounds.Counts != nil && bounds.Narrow(r.Tolerance) && weights != nil {
			b.weights[at] = bounds.Ratio()
		}
	}
	return &Reading{Known: &derive.Known{}}, nil, nil
}

// neverLeaves finds a loop that has a way out, and that by the weights is entered and never left.
func (r *reader) neverLeaves(b *body) *Contradiction {
	mayEnd := func(block *ir.Block) bool {
		return slices.ContainsFunc(block.Instrs, func(in *ir.Instr) bool { return in.Call != nil && derive.MayFail(r.module, in) })
	}
	for _, cycle := range b.endless(b.weights) {
		if slices.ContainsFunc(cycle, mayEnd) {
			continue
		}
		inside := map[*ir.Block]bool{}
		for _, block := range cycle {
			inside[block] = true
		}
		slices.SortFunc(cycle, func(a, b *ir.Block) int { return a.Index - b.Index })
		for _, block := range cycle {
			if !isConstant(block.Term()) && slices.ContainsFunc(block.Succs(), func(succ *ir.Block) bool { return !inside[succ] }) {
				return &Contradiction{
					Site:    b.sites[b.place[block.Term()]],
					Because: "by the weights this loop is entered and never left, and it calls nothing that could end it",
				}
			}
		}
	}
	return nil
}

func isConstant(term *ir.Instr) bool { return len(term.Args) > 0 && ir.AsInt(term.Args[0]) != nil }

// trial holds premises against the facts of a function, by deriving a step that leaves it as it is.
type trial struct {
	*body
	known *derive.Known
	step  *step.Step
	order []int // the places of the sites, those that run first in front
}

func newTrial(b *body, known *derive.Known) *trial {
	before, after := b.module, b.module.Fork()
	change := step.Change{Before: b.Function, After: b.Clone(), Origins: make([]step.Origin, b.NumInstrs())}
	for i := range change.Origins {
		change.Origins[i] = step.Origin{Func: b.Name, Index: int32(i), Same: true}
	}
	after.SetFunc(change.After)
	t := &trial{body: b, known: known, step: &step.Step{Function: b.Name, Before: before, After: after, Changes: []step.Change{change}}}
	for _, block := range cfg.New(b.Function).RPO {
		for _, in := range block.Instrs {
			if i := b.place[in]; i > 0 {
				t.order = append(t.order, i)
			}
		}
	}
	return t
}

// assuming derives from the entry and the first n sites alone.
func (t *trial) assuming(n int) (*derive.Result, error) {
	known := &derive.Known{Counts: slices.Clone(t.known.Counts), Ratios: maps.Clone(t.known.Ratios)}
	for _, i := range t.order[n:] {
		site := t.sites[i]
		delete(known.Ratios, site.Slot)
		for arm := range site.Arms {
			known.Counts[site.Slot+arm] = derive.Interval{High: derive.Unbounded}
		}
	}
	assumed := map[string]*derive.Known{t.Name: known}
	for in := range t.Instrs() {
		if name := in.CalleeName(); assumed[name] == nil {
			assumed[name] = &derive.Known{}
		}
	}
	return derive.Probe(t.step, derive.Premises{}.With(assumed))
}

// firstMisfit returns the place of the first site whose claim does not fit the facts and the claims before it.
func (t *trial) firstMisfit() (at int, contradiction *Contradiction, err error) {
	fails := func(n int) bool {
		var result *derive.Result
		if err == nil {
			result, err = t.assuming(n)
		}
		return err != nil || result.Limit(t.Name) == derive.Contradictory
	}
	if !t.weighted || !fails(len(t.order)) {
		return 0, nil, nil
	}
	n := sort.Search(len(t.order), fails)
	if err != nil || n == 0 { // no run fits the code itself
		return 0, nil, err
	}
	result, err := t.assuming(n - 1)
	if err != nil {
		return 0, nil, err
	}
	at = t.order[n-1]
	copied := profile.Sites(t.step.Changes[0].After)[at]
	return at, &Contradiction{Site: t.sites[at], Because: result.Explain(copied), Bounds: result.Bounds(copied)}, nil
}
