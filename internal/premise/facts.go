package premise

import (
	"cmp"
	"maps"
	"slices"
	"sort"

	"weighbridge/internal/derive"
	"weighbridge/internal/derive/code"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/profile"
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
		at, contradiction, err := newProbe(b, cmp.Or(reading.Own, reading.Known)).firstMisfit()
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
		return slices.ContainsFunc(block.Instrs, func(in *ir.Instr) bool { return in.Call != nil && code.MayFail(r.module, in) })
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

// probe holds premises against the code of a function, one site after another.
type probe struct {
	*body
	known *derive.Known
	order []int // the places of the sites, those that run first in front
}

func newProbe(b *body, known *derive.Known) *probe {
	p := &probe{body: b, known: known}
	for _, block := range cfg.New(b.Function).RPO {
		for _, in := range block.Instrs {
			if i := b.place[in]; i > 0 {
				p.order = append(p.order, i)
			}
		}
	}
	return p
}

// assuming derives from the entry and the first n sites alone.
func (p *probe) assuming(n int) (*derive.Result, error) {
	known := &derive.Known{Counts: slices.Clone(p.known.Counts), Ratios: maps.Clone(p.known.Ratios)}
	for _, i := range p.order[n:] {
		site := p.sites[i]
		delete(known.Ratios, site.Slot)
		for arm := range site.Arms {
			known.Counts[site.Slot+arm] = derive.Interval{High: derive.Unbounded}
		}
	}
	assumed := map[string]*derive.Known{p.Name: known}
	for in := range p.Instrs() {
		if name := in.CalleeName(); assumed[name] == nil {
			assumed[name] = &derive.Known{}
		}
	}
	return derive.Probe(p.module, p.Function, derive.Premises{Exits: p.exits}.With(assumed))
}

// firstMisfit returns the place of the first site whose claim does not fit the facts and the claims before it.
func (p *probe) firstMisfit() (at int, contradiction *Contradiction, err error) {
	fails := func(n int) bool {
		var result *derive.Result
		if err == nil {
			result, err = p.assuming(n)
		}
		return err != nil || result.Limit(p.Name) == derive.Contradictory
	}
	if !p.weighted || !fails(len(p.order)) {
		return 0, nil, nil
	}
	n := sort.Search(len(p.order), fails)
	if err != nil || n == 0 { // no run fits the code itself
		return 0, nil, err
	}
	result, err := p.assuming(n - 1)
	if err != nil {
		return 0, nil, err
	}
	at = p.order[n-1]
	site := p.sites[at]
	return at, &Contradiction{Site: site, Because: result.Explain(site), Bounds: result.Bounds(site)}, nil
}
