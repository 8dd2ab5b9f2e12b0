package calls

import (
	"maps"
	"slices"

	"weighbridge/internal/derive/bound"
	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/equate"
	"weighbridge/internal/derive/flow"
	"weighbridge/internal/derive/linear"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// sharing is the equations that divide the runs of calls before a step among those after it.
// For each value, and once for all the others together:
//
//	an origin's runs = its part in each image + those that no longer happen
//	an image's runs  = each origin's part in it + those that are new
//
// The flow after the step gives each image its total.
type sharing struct {
	*equate.Equations
	next   code.Premises
	flows  map[*code.Body]*flow.Flow
	siteOf map[linear.Var]profile.Site // after the step
	runs   map[*image]linear.Var
}

// group is some images and origins that share runs, with a column for each value and a last for the others.
type group struct {
	images  []*image
	origins []*origin
	kind    profile.ValueKind
	values  []uint64
	columns map[*image][]linear.Var
}

func newSharing(sides *code.Sides, next code.Premises) *sharing {
	return &sharing{
		Equations: &equate.Equations{Sides: sides, System: linear.New()}, next: next,
		flows: map[*code.Body]*flow.Flow{}, siteOf: map[linear.Var]profile.Site{}, runs: map[*image]linear.Var{},
	}
}

// share sets the bounds of some images, unless the equations have no solution.
func share(sides *code.Sides, next code.Premises, images []*image) *sharing {
	s := newSharing(sides, next)
	var groups []*group
	for _, a := range images {
		if _, done := s.runs[a]; !done {
			groups = append(groups, groupOf(a))
			s.write(groups[len(groups)-1])
		}
	}
	if !s.System.Propagate() {
		return s
	}
	for _, g := range groups {
		for _, a := range g.images {
			if a.wanted {
				a.bounds = s.boundsOf(g, a)
			}
		}
	}
	return s
}

func groupOf(first *image) *group {
	g := &group{images: []*image{first}, columns: map[*image][]linear.Var{first: nil}}
	seen := map[*origin]bool{}
	for next := 0; next < len(g.images); next++ {
		for _, o := range g.images[next].origins {
			if seen[o] {
				continue
			}
			seen[o], g.origins = true, append(g.origins, o)
			for _, a := range o.images {
				if _, found := g.columns[a]; !found {
					g.images, g.columns[a] = append(g.images, a), nil
				}
			}
		}
	}
	for _, o := range g.origins {
		if o.known != nil && (g.kind == profile.NoValues || o.known.Kind == g.kind) {
			g.kind, g.values = o.known.Kind, append(g.values, o.known.Listed()...)
		}
	}
	for _, a := range g.images {
		pinned, _ := code.ValuesOf(a.body.Module, profile.Subject(a.in, g.kind))
		g.values = append(g.values, pinned...)
	}
	slices.Sort(g.values)
	g.values = slices.Compact(g.values)
	return g
}

func (s *sharing) write(g *group) {
	parts := map[*image][][]linear.Var{} // by image and column
	for _, a := range g.images {
		if parts[a] = make([][]linear.Var, len(g.values)+1); a.novel {
			s.addRow(parts[a])
		}
	}
	for _, o := range g.origins {
		uses, totals := make([][]linear.Var, len(g.values)+1), []linear.Var{}
		for _, a := range o.images {
			row := s.addRow(uses)
			for column, v := range row {
				parts[a][column] = append(parts[a][column], v)
			}
			totals = append(totals, s.System.Sum(row...))
		}
		if !o.whole {
			totals = append(totals, s.System.Sum(s.addRow(uses)...))
		}
		s.give(g, o, s.sums(uses), totals)
	}
	for _, a := range g.images {
		g.columns[a], s.runs[a] = s.sums(parts[a]), s.flowOf(a.body).Calls[profile.CallOf(a.in)]
		s.System.Equate(s.runs[a], g.columns[a]...)
		s.restrict(g, a)
	}
}

// addRow adds a new variable to each column, and returns those.
func (s *sharing) addRow(columns [][]linear.Var) []linear.Var {
	row := make([]linear.Var, len(columns))
	for i := range columns {
		row[i] = s.System.Var()
		columns[i] = append(columns[i], row[i])
	}
	return row
}

func (s *sharing) sums(columns [][]linear.Var) (row []linear.Var) {
	for _, column := range columns {
		row = append(row, s.System.Sum(column...))
	}
	return row
}

func (s *sharing) bounded(count bound.Interval) linear.Var {
	return s.System.Bounded(count.Low, count.High)
}

// give ties an origin's runs, by value and by image, to its premise.
func (s *sharing) give(g *group, o *origin, byValue, byImage []linear.Var) {
	known := o.known
	switch {
	case known == nil && o.ran:
		return
	case known == nil:
		known = &bound.Call{}
	}
	known = known.As(g.kind)
	if g.kind == profile.EdgeValues && slices.ContainsFunc(o.images, func(a *image) bool { return a.body.Name != o.in.Block.Func.Name }) {
		known = withMoreHandlers(known)
	}
	runs, other := s.bounded(known.Runs), slices.Clone(byValue[len(g.values):])
	s.System.Equate(runs, byValue...)
	s.System.Equate(runs, byImage...)
	for i, value := range g.values {
		if count, listed := known.Values[value]; listed {
			s.System.Equate(s.bounded(count), byValue[i])
		} else {
			other = append(other, byValue[i])
		}
	}
	s.System.Equate(s.bounded(known.Other), other...)
}

// withMoreHandlers allows for the exceptions that passed an invoke by, since its landing pad had no clause for them. Inlining adds the caller's.
func withMoreHandlers(invoke *bound.Call) *bound.Call {
	const unwind = 1
	wider := *invoke
	wider.Values, wider.Other.Low = map[uint64]bound.Interval{}, 0
	maps.Copy(wider.Values, invoke.Values)
	wider.Values[unwind] = invoke.At(unwind).Plus(wider.Other)
	return &wider
}

// restrict adds what the code says of an image's values.
func (s *sharing) restrict(g *group, a *image) {
	columns, m := g.columns[a], a.body.Module
	if g.kind == profile.EdgeValues {
		for i, edge := range g.values {
			if edge < uint64(len(a.in.Blocks)) {
				s.System.Equate(s.flowOf(a.body).Edges[a.in.Block.Index][edge], columns[i])
			}
		}
		return
	}
	if pinned, _ := code.ValuesOf(m, profile.Subject(a.in, g.kind)); pinned != nil {
		for i, column := range columns {
			if i == len(g.values) || !slices.Contains(pinned, g.values[i]) {
				s.System.Equate(linear.Zero, column)
			}
		}
	}
	for _, guard := range a.body.Guards(a.in, g.kind) {
		if values, only := code.ValuesOf(m, guard.Against); only && slices.Contains(g.values, values[0]) {
			a.guarded = true
			s.System.Equate(linear.Zero, columns[slices.Index(g.values, values[0])])
		}
	}
}

func (s *sharing) flowOf(b *code.Body) *flow.Flow {
	if s.flows[b] == nil {
		known, counts := s.next.Of(b.Name), make(flow.Counts, b.NumSlots())
		for slot := range counts {
			counts[slot] = s.bounded(known.At(slot))
			s.siteOf[counts[slot]] = b.SiteAtSlot(slot)
		}
		s.flows[b], _ = s.Flow(b, counts)
	}
	return s.flows[b]
}

func (s *sharing) interval(v linear.Var) bound.Interval { return bound.Between(s.System.Interval(v)) }

func (s *sharing) boundsOf(g *group, a *image) *bound.Call {
	if a.kind != g.kind {
		return s.byFlow(a.body, a.in, a.kind)
	}
	c := &bound.Call{Kind: g.kind, Runs: s.interval(s.runs[a]), Values: map[uint64]bound.Interval{}, Other: s.interval(g.columns[a][len(g.values)])}
	for i, value := range g.values {
		c.Values[value] = s.interval(g.columns[a][i])
	}
	return c
}

// byFlow returns what the flow of a function says about one of its calls.
func (s *sharing) byFlow(b *code.Body, in *ir.Instr, kind profile.ValueKind) *bound.Call {
	f := s.flowOf(b)
	c := bound.OfRuns(kind, s.interval(f.Calls[profile.CallOf(in)]))
	if kind == profile.EdgeValues {
		c.Values, c.Other.Low = map[uint64]bound.Interval{}, 0
		for edge := range in.Blocks {
			c.Values[uint64(edge)] = s.interval(f.Edges[in.Block.Index][edge])
		}
	}
	return c
}

// support returns the sites after the step whose bounds gave an image its runs, and the rules of the flow between them.
func (s *sharing) support(a *image) (sites []profile.Site, rules rule.Set) {
	given, rules := s.System.Support(s.runs[a])
	for _, v := range given {
		if site, isSite := s.siteOf[v]; isSite && !slices.Contains(sites, site) {
			sites = append(sites, site)
		}
	}
	return sites, rules
}
