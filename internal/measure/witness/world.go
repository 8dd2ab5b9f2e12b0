package witness

import (
	"cmp"
	"maps"
	"slices"

	"weighbridge/internal/engine/interp"
	"weighbridge/internal/engine/search"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// world is the two sides of a step, ready to be called, and the calls so far.
type world struct {
	before, after *interp.Callable
	opaque        map[string]bool // the definitions whose calls are made up too
	globals       interp.Globals
	counting      [2]*interp.Callable // the sides again; see callCounts

	calls    []*Call
	searched map[string]bool // the roots
	searches int
	aimed    map[profile.Site]bool
	insisted int
	ongoing  map[string]*search.Search // for twins, by root
	twins    [2][]Twin                 // see equalMixes
	paired   int                       // how many calls there were when those were found
}

func newWorld(before, after *ir.Module, globals interp.Globals) *world {
	loader := interp.NewLoader()
	return &world{
		before: loader.Load(before), after: loader.Load(after), globals: globals,
		searched: map[string]bool{}, aimed: map[profile.Site]bool{}, ongoing: map[string]*search.Search{},
	}
}

// localWorld holds just the functions that the step changed or affected.
func (s *Step) localWorld() *world {
	if s.local == nil {
		s.local = worldOf(s.step, s.withInlined(s.changedOrAffected()))
	}
	return s.local
}

func (s *Step) changedOrAffected() []string {
	names := slices.Clone(s.affected)
	for _, change := range s.step.Changes {
		names = append(names, cmp.Or(change.After, change.Before).Name)
	}
	return names
}

// worldOf holds the concerned functions and what they refer to, so its cost does not depend on the module's size. Other
// functions are opaque, as they are to the pass, which keeps calls short and frees their results.
func worldOf(s *step.Step, concerned map[string]bool) *world {
	opaque, seen := map[string]bool{}, maps.Clone(concerned)
	wholes, sides := []*ir.Module{s.Before, s.After}, []*ir.Module{s.Before.Emptied(), s.After.Emptied()}
	queue := slices.Sorted(maps.Keys(concerned))
	need := func(name string) {
		if !seen[name] {
			seen[name], queue = true, append(queue, name)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		opaque[name] = !concerned[name] || !defines(s.Before, name) && !defines(s.After, name)
		for i, whole := range wholes {
			switch f, g := whole.Func(name), whole.Global(name); {
			case g != nil:
				if sides[i].SetGlobal(g); g.Init != nil {
					g.Init.EachGlobal(need)
				}
			case f == nil:
			case f.Defined && opaque[name]:
				sides[i].SetFunc(f.Declaration())
			default:
				if sides[i].SetFunc(f); f.Load() == nil {
					f.EachGlobal(need)
				}
			}
		}
	}
	globals := interp.AllGlobals
	if seesWholeModule(s) {
		globals = interp.ExternalGlobals
	}
	w := newWorld(sides[0], sides[1], globals)
	w.opaque = opaque
	return w
}

// wholeWorld leaves the module as it is. A pass that sees all of it may rely on what the callers of a function pass to it.
func (s *Step) wholeWorld() *world {
	if s.whole == nil {
		s.whole = newWorld(s.step.Before, s.step.After, interp.ExternalGlobals)
	}
	return s.whole
}

func seesWholeModule(s *step.Step) bool { return s.Function == "" }

// withInlined returns the named functions, those that the step inlined into them, and so on.
func (s *Step) withInlined(names []string) map[string]bool {
	all := map[string]bool{}
	for work := slices.Clone(names); len(work) > 0; work = work[1:] {
		if !all[work[0]] {
			all[work[0]], work = true, append(work, s.inlinedInto(work[0])...)
		}
	}
	return all
}

// inlinedInto also finds the callees that left no instruction, by their calls, which left none either.
func (s *Step) inlinedInto(name string) (inlined []string) {
	origins := s.lineage.Origins(name)
	if origins == nil {
		return nil
	}
	kept, seen := map[*ir.Instr]bool{}, map[string]bool{}
	add := func(function string) {
		if !seen[function] && defines(s.step.Before, function) {
			seen[function], inlined = true, append(inlined, function)
		}
	}
	add(name)
	for in := range s.step.After.Func(name).Instrs() {
		from, _ := s.lineage.Instr(in)
		kept[from] = true
		add(origins[in.Index].Func)
		for _, call := range origins[in.Index].Via {
			add(call.Func)
		}
	}
	for i := 0; i < len(inlined); i++ {
		for in := range s.step.Before.Func(inlined[i]).Instrs() {
			if callee := in.CalleeName(); callee != "" && !kept[in] && slices.Contains(s.affected, callee) {
				add(callee)
			}
		}
	}
	return inlined
}

func defines(m *ir.Module, name string) bool {
	f := m.Func(name)
	return f != nil && f.Defined && f.Load() == nil && !f.IsStub()
}

// callees returns the names that a function calls directly, in order. f may be nil.
func callees(f *ir.Function) (names []string) {
	if f == nil || f.Load() != nil {
		return nil
	}
	for in := range f.Instrs() {
		if name := in.CalleeName(); name != "" && !in.CallsIntrinsic() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
