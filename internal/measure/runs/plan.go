package runs

import (
	"maps"
	"slices"

	"weighbridge/internal/ir"
)

// A segment is a run of steps between which versions can be mixed. Time t in a
// segment is the moment after its t'th step.
//
// The counts of f at time t depend on f's version and on the calls that reach
// it. Only an edit with f among its callees changes those calls, or an edit with
// the editor of such an edit among its callees, and so on. So any module gives
// f's counts at t that has f's version at t and, for each of those other
// functions, a version on the same side of their edits as t. Needs that do not
// contradict each other share a run.
type plan struct {
	steps   []*analysedStep
	modules []*ir.Module // the last is the whole module at the end
	runOf   map[need]int // the module that serves each need
}

// need asks for a function's counts at a time.
type need struct {
	time int
	name string
}

// period is the times from..to, both included.
type period struct{ from, to int }

// segments cuts before and after each step that needs a run to itself.
func (c *counter) segments(steps []*analysedStep) [][]*analysedStep {
	var all [][]*analysedStep
	start := 0
	for i, s := range steps {
		if s.whole || c.input.unstable() {
			if start < i {
				all = append(all, steps[start:i])
			}
			all, start = append(all, steps[i:i+1]), i+1
		}
	}
	if start < len(steps) {
		all = append(all, steps[start:])
	}
	return all
}

// relevant reports whether a step can make a finding that the user asked for.
func (c *counter) relevant(s *analysedStep) bool {
	return c.Covers(s.Pass) && (s.whole || slices.ContainsFunc(s.edits, func(e edit) bool {
		return c.Watches(e.name) || slices.ContainsFunc(e.callees, c.Watches)
	}))
}

// idle reports whether a function did not run when the plan was made. No step in a segment wakes one.
func (c *counter) idle(name string) bool {
	state := c.states.Current(name)
	return state.known() && state.counts == nil
}

// recounted returns the functions whose counts an edit can have changed.
func (c *counter) recounted(e edit) []string {
	if !e.restructured || e.kills() || c.idle(e.name) {
		return nil
	}
	return append(slices.DeleteFunc(slices.Clone(e.callees), c.idle), e.name)
}

type planner struct {
	*plan
	edits     map[string][]int  // the times at which each function got a new version
	callEdits map[string][]need // for each function, the edits that have it among their callees
	runs      []map[string]period
	lastRun   map[string]int // where to start looking for a function's next need
}

func (c *counter) plan(steps []*analysedStep) *plan {
	p := &planner{
		plan:  &plan{steps: steps, runOf: map[need]int{}},
		edits: map[string][]int{}, callEdits: map[string][]need{}, lastRun: map[string]int{},
	}
	var needs []need
	stale := map[string]bool{} // changed by steps that the user did not ask about
	for i, s := range steps {
		relevant := c.relevant(s)
		for _, e := range s.edits {
			recounted := c.recounted(e)
			if e.after != nil {
				p.edits[e.name] = append(p.edits[e.name], i+1)
			}
			for _, name := range append(recounted, e.name) {
				if relevant && stale[name] {
					needs, stale[name] = append(needs, need{i, name}), false
				}
			}
			for _, name := range recounted {
				if name != e.name {
					p.callEdits[name] = append(p.callEdits[name], need{i + 1, e.name})
				}
				if stale[name] = !relevant; relevant {
					needs = append(needs, need{i + 1, name})
				}
			}
		}
	}
	var atEnd []need
	for _, n := range needs {
		if constraints := p.constraints(n); p.holdAtEnd(constraints) {
			atEnd = append(atEnd, n)
		} else {
			p.place(n, constraints)
		}
	}
	p.assemble()
	for _, n := range atEnd {
		p.runOf[n] = len(p.modules) - 1
	}
	return p.plan
}

// around returns the longest period that contains t and none of the sorted times but its first.
func (p *planner) around(times []int, t int) period {
	within := period{0, len(p.steps)}
	i, found := slices.BinarySearch(times, t)
	if found {
		i++
	}
	if i > 0 {
		within.from = times[i-1]
	}
	if i < len(times) {
		within.to = times[i] - 1
	}
	return within
}

func (a period) meet(b period) period { return period{max(a.from, b.from), min(a.to, b.to)} }

// constraints returns, for each function that matters to a need, the period that its version must come from.
func (p *planner) constraints(n need) map[string]period {
	periods := map[string]period{n.name: p.around(p.edits[n.name], n.time)}
	for queue := []string{n.name}; len(queue) > 0; queue = queue[1:] {
		for _, callEdit := range p.callEdits[queue[0]] {
			within := p.around([]int{callEdit.time}, n.time)
			if earlier, seen := periods[callEdit.name]; seen {
				within = within.meet(earlier)
			} else {
				queue = append(queue, callEdit.name)
			}
			periods[callEdit.name] = within
		}
	}
	return periods
}

func (p *planner) holdAtEnd(constraints map[string]period) bool {
	for _, within := range constraints {
		if within.to < len(p.steps) {
			return false
		}
	}
	return true
}

// place puts a need into the first run that it agrees with.
func (p *planner) place(n need, constraints map[string]period) {
	at := p.lastRun[n.name]
	for at < len(p.runs) && !agrees(p.runs[at], n.name, constraints) {
		at++
	}
	if at == len(p.runs) {
		p.runs = append(p.runs, map[string]period{})
	}
	for name, within := range constraints {
		if earlier, fixed := p.runs[at][name]; fixed {
			within = within.meet(earlier)
		}
		p.runs[at][name] = within
	}
	p.runOf[n], p.lastRun[n.name] = at, at
}

func agrees(run map[string]period, likeliest string, constraints map[string]period) bool {
	clashes := func(name string, within period) bool {
		earlier, fixed := run[name]
		both := within.meet(earlier)
		return fixed && both.from > both.to
	}
	if clashes(likeliest, constraints[likeliest]) {
		return false
	}
	for name, within := range constraints {
		if clashes(name, within) {
			return false
		}
	}
	return true
}

// assemble makes the modules. A function that no need constrains has its last version, which is built anyway.
func (p *planner) assemble() {
	end := p.steps[len(p.steps)-1].After
	var base *ir.Module
	for _, run := range p.runs {
		if base == nil {
			base = withDeleted(end, p.steps)
		}
		m := base.Fork()
		for _, name := range slices.Sorted(maps.Keys(run)) {
			if within := run[name]; within.to < len(p.steps) {
				m.SetFunc(p.moduleAt(within.from).Func(name))
			}
		}
		p.modules = append(p.modules, m)
	}
	p.modules = append(p.modules, end)
}

func (p *plan) moduleAt(time int) *ir.Module {
	if time == 0 {
		return p.steps[0].Before
	}
	return p.steps[time-1].After
}

// withDeleted returns end with all that the steps deleted or emptied, since earlier versions may refer to it.
func withDeleted(end *ir.Module, steps []*analysedStep) *ir.Module {
	base := end.Fork()
	for _, s := range slices.Backward(steps) {
		for _, e := range s.edits {
			if e.before != nil && e.kills() {
				base.SetFunc(e.before.IR)
			}
		}
		diff := ir.Diff(s.Before, s.After)
		for _, name := range diff.Funcs {
			if f := s.Before.Func(name); f != nil && base.Func(name) == nil && base.Global(name) == nil {
				base.SetFunc(f)
			}
		}
		for _, name := range diff.Globals {
			if g := s.Before.Global(name); g != nil && base.Func(name) == nil && base.Global(name) == nil {
				base.SetGlobal(g)
			}
		}
	}
	return base
}
