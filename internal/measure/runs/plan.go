package runs

import (
	"maps"
	"slices"

	"weighbridge/internal/ir"
)

// plan is the runs that give some functions' counts at some times of a segment. Time t is the moment after its t'th step.
//
// The counts of f at time t depend on f's version and on the calls that reach
// it. Only an edit with f among its callees changes those calls, or an edit with
// the editor of such an edit among its callees, and so on. So any module gives
// f's counts at t that has f's version at t and, for each of those other
// functions, a version on the same side of their edits as t. Needs that do not
// contradict each other share a run.
type plan struct {
	steps   []*analysedStep
	modules []*ir.Module
	runOf   map[need]int // the module that serves each need, or lastRun
}

// lastRun is that of the whole module at the segment's end, which is made anyway.
const lastRun = -1

// need asks for a function's counts at a time.
type need struct {
	time int
	name string
}

// period is the times from..to, both included.
type period struct{ from, to int }

type planner struct {
	*plan
	edits     map[string][]int  // the times at which each function got a new version
	callEdits map[string][]need // for each function, the edits that have it among their callees
	runs      []map[string]period
	resume    map[string]int // where to start looking for a function's next need
}

// planRuns takes the needs in the order of their times.
func (s *segment) planRuns(needs []need) *plan {
	p := &planner{
		plan:  &plan{steps: s.steps, runOf: map[need]int{}},
		edits: map[string][]int{}, callEdits: map[string][]need{}, resume: map[string]int{},
	}
	for i, analysed := range s.steps {
		for _, e := range analysed.edits {
			if e.after != nil {
				p.edits[e.name] = append(p.edits[e.name], i+1)
			}
			for _, c := range s.calleesOf(e) {
				if c.name != e.name {
					p.callEdits[c.name] = append(p.callEdits[c.name], need{i + 1, e.name})
				}
			}
		}
	}
	for _, n := range needs {
		if constraints := p.constraints(n); p.holdAtEnd(constraints) {
			p.runOf[n] = lastRun
		} else {
			p.place(n, constraints)
		}
	}
	p.assemble()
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
	at := p.resume[n.name]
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
	p.runOf[n], p.resume[n.name] = at, at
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
			if e.change.Before != nil && e.kills {
				base.SetFunc(e.change.Before)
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
