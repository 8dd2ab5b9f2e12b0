package check

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// source is a site before a step.
type source struct {
	state *funcState
	index int
}

func (s source) site() profile.Site { return s.state.sites[s.index] }
func (s source) standing() standing { return s.state.standings[s.index] }

// tracer finds the sites that those of one function came from in one step.
type tracer struct {
	*checker
	step          *analysedStep
	edit          *edit // nil if only the counts changed
	before, after *funcState

	origins   []step.Origin
	sameShape []int32                        // by site: its counterpart before a step that kept the shape
	testers   map[*funcState]map[int32][]int // the sites that test each instruction
	vanished  map[uint64][]source            // the off sites that left no site behind, by executions
}

func (c *checker) newTracer(s *analysedStep, e *edit, after *funcState) *tracer {
	return &tracer{checker: c, step: s, edit: e, before: c.ledger.at(after.fn.Name, c.ledger.now-1), after: after}
}

func (t *tracer) origin(in *ir.Instr) (*funcState, int32) {
	if t.origins == nil {
		t.origins = t.step.Lineage().Origins(t.edit.name)
	}
	origin := t.origins[in.Index]
	if state := t.ledger.at(origin.Func, t.ledger.now-1); state.known() {
		return state, origin.Index
	}
	return nil, 0
}

// sources returns the sites that the i'th came from.
func (t *tracer) sources(i int) []source {
	switch {
	case t.edit == nil || i == 0:
		if !t.before.known() {
			return nil
		}
		return []source{{t.before, i}}
	case !t.edit.reshaped && t.before.known():
		return t.counterpart(i)
	}
	in := t.after.sites[i].Instr
	if state, index := t.origin(in); state != nil {
		if at, isSite := state.siteAt(int(index)); isSite {
			return []source{{state, at}}
		}
	}
	// A select that was a branch, or the reverse, shares only its condition with it.
	for cond, depth := in.Args[0], 0; depth < 3; depth++ {
		tested, isInstr := cond.(*ir.Instr)
		if !isInstr {
			break
		}
		if state, index := t.origin(tested); state != nil {
			if sources := t.testersOf(state, index); sources != nil {
				return sources
			}
		}
		if tested.Op != ir.OpFreeze && tested.Op != ir.OpXor {
			break
		}
		cond = tested.Args[0]
	}
	return nil
}

func (t *tracer) counterpart(i int) []source {
	if t.sameShape == nil {
		t.sameShape = make([]int32, len(t.after.sites))
		for place, site := range t.after.shape.order {
			t.sameShape[site] = t.before.shape.order[place]
		}
	}
	if t.sameShape[i] == 0 { // unreachable
		return nil
	}
	return []source{{t.before, int(t.sameShape[i])}}
}

func (t *tracer) testersOf(state *funcState, index int32) []source {
	if t.testers == nil {
		t.testers = map[*funcState]map[int32][]int{}
	}
	if t.testers[state] == nil {
		testers := map[int32][]int{}
		for i, site := range state.sites[1:] {
			if cond, isInstr := site.Instr.Args[0].(*ir.Instr); isInstr {
				testers[int32(cond.Index)] = append(testers[int32(cond.Index)], i+1)
			}
		}
		t.testers[state] = testers
	}
	var sources []source
	for _, i := range t.testers[state][index] {
		sources = append(sources, source{state, i})
	}
	return sources
}

// vanishedTwins returns the off sites that the step removed and that had the
// counts of the i'th. A pass that rebuilds a site may leave no other trace of it.
func (t *tracer) vanishedTwins(i int) []source {
	if t.edit == nil || !t.edit.reshaped || !t.before.known() || i == 0 {
		return nil
	}
	if t.vanished == nil {
		survived := map[source]bool{}
		for j := 1; j < len(t.after.sites); j++ {
			for _, from := range t.sources(j) {
				survived[from] = true
			}
		}
		t.vanished = map[uint64][]source{}
		for j := 1; j < len(t.before.sites); j++ {
			if old := (source{t.before, j}); old.standing().suspect && !survived[old] {
				executions := profile.Sum(t.before.counts.Of(old.site()))
				t.vanished[executions] = append(t.vanished[executions], old)
			}
		}
	}
	counts := t.after.counts.Of(t.after.sites[i])
	return slices.DeleteFunc(slices.Clone(t.vanished[profile.Sum(counts)]), func(old source) bool {
		return slices.Max(t.before.counts.Of(old.site())) != slices.Max(counts)
	})
}

// spreadInstability marks the sites whose counts say nothing about the step:
// those that differ in a second run, that came from an unstable site, that are
// new beside one, or that changed where the step cannot have reached.
func (t *tracer) spreadInstability(again profile.Counts) {
	isUnstable := func(s standing) bool { return s.unstable }
	tainted := t.before.known() && slices.ContainsFunc(t.before.standings, isUnstable)
	reached := t.step.whole || slices.ContainsFunc(t.step.edits, func(e edit) bool {
		return e.reshaped && (e.name == t.after.fn.Name || slices.Contains(e.callees, t.after.fn.Name))
	})
	for i, site := range t.after.sites {
		counts, sources := t.after.counts.Of(site), t.sources(i)
		inherited := slices.ContainsFunc(sources, func(from source) bool {
			return from.standing().unstable || !reached && !slices.Equal(from.state.counts.Of(from.site()), counts)
		})
		if inherited || tainted && len(sources) == 0 || !slices.Equal(counts, again.Of(site)) {
			t.after.markUnstable(i)
		}
	}
}
