package runs

import (
	"maps"
	"slices"
	"sync"

	"weighbridge/internal/derive"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure/carry"
	"weighbridge/internal/step"
)

// This file says whose counts an edit of their caller can change.

// outline is the latest version of a function.
type outline struct {
	*carry.Outline
	calls   func() map[string]callCount // by callee, intrinsics aside; indirect ones are under ""
	attrs   func() ir.Words
	release func() // see ir.Function.Parsed
}

// callCount is how many calls of a function the text has, and how many of those may run.
type callCount struct{ all, live int }

func newOutline(o *carry.Outline) *outline {
	return &outline{Outline: o, release: func() {}, attrs: sync.OnceValue(o.IR.Attrs), calls: sync.OnceValue(func() map[string]callCount {
		calls := map[string]callCount{}
		for name, live := range o.Calls {
			count := calls[name]
			if count.all++; live {
				count.live++
			}
			calls[name] = count
		}
		return calls
	})}
}

// recounted returns the functions that an edit may call more or less often, and whether it has lost a call.
// The shifted are those whose calls were not all carried.
func (a *analyser) recounted(e *edit, before, after *outline, shifted []string) (names map[string]bool, lostCalls bool) {
	inlined := inlinedFunctions(e.change, e.name)
	names = a.lostCalls(e.name, before, after, inlined)
	lostCalls = len(names) > 0
	maps.Copy(names, inlined)
	if touched := a.touched(shifted, names); !touched[""] {
		maps.DeleteFunc(names, func(name string, _ bool) bool { return !touched[name] })
	}
	for _, name := range shifted {
		// Such a call can be hoisted or sunk, though not by the inliner.
		if callee := a.current[name]; callee != nil && len(inlined) == 0 && derive.Dispensable(callee.attrs()) {
			a.addWithCallees(names, name)
		}
	}
	return names, lostCalls
}

// touched returns the shifted callees and, through those that were lost, the functions that they may call.
func (a *analyser) touched(shifted []string, lost map[string]bool) map[string]bool {
	touched := map[string]bool{}
	for work := slices.Clone(shifted); len(work) > 0; work = work[1:] {
		name := work[0]
		if touched[name] {
			continue
		}
		if touched[name] = true; lost[name] && a.current[name] != nil {
			work = a.current[name].appendLiveCallees(work)
		}
	}
	return touched
}

func (o *outline) appendLiveCallees(names []string) []string {
	for name, count := range o.calls() {
		if count.live > 0 {
			names = append(names, name)
		}
	}
	return names
}

func inlinedFunctions(change step.Change, into string) map[string]bool {
	inlined := map[string]bool{}
	for _, origin := range change.Origins {
		if origin.Func != "" && (origin.Func != into || len(origin.Via) > 0) {
			inlined[origin.Func] = true
		}
		for _, call := range origin.Via[min(1, len(origin.Via)):] {
			inlined[call.Func] = true
		}
	}
	return inlined
}

// lostCalls returns the defined functions that an edit may have taken calls from:
// those with fewer calls in the text, and those that inlined code should have brought calls of.
func (a *analyser) lostCalls(caller string, before, after *outline, inlined map[string]bool) map[string]bool {
	lost, expected := map[string]bool{}, map[string]int{}
	for name, count := range before.calls() {
		expected[name] = count.all
	}
	for changed := true; changed; {
		changed = false
		for _, name := range slices.Sorted(maps.Keys(expected)) {
			callee := a.current[name]
			if lost[name] || callee == nil || after.calls()[name].all >= expected[name] {
				continue
			}
			lost[name], changed = true, true
			switch {
			case name == caller:
			case len(inlined) > 0: // one that only passed a call on may have left no trace
				// Any call of the callee may be among those inlined, so assume the most.
				for inner, count := range callee.calls() {
					expected[inner] += count.all * expected[name]
				}
			case isRemovable(callee.attrs()):
				a.addWithCallees(lost, name)
			}
		}
	}
	return lost
}

func (a *analyser) addWithCallees(set map[string]bool, root string) {
	seen := map[string]bool{}
	for stack := []string{root}; len(stack) > 0; {
		name := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if o := a.current[name]; o != nil && !seen[name] {
			seen[name], set[name] = true, true
			stack = o.appendLiveCallees(stack)
		}
	}
}

// isRemovable reports whether a call may be dead although it runs.
func isRemovable(attrs ir.Words) bool {
	return derive.Dispensable(attrs) || attrs.Has("willreturn") && attrs.Has("memory")
}
