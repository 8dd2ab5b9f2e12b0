// Package shrink makes a module smaller while a tester still accepts it.
//
// A move lists changes of one kind. They are tried all at once, then in ever
// smaller groups. Groups go to the tester in batches, for a cheap first test, and
// those that pass are joined, so that one full test can take many of them.
package shrink

import (
	"cmp"
	"context"
	"crypto/sha256"
	"runtime"
	"slices"

	"weighbridge/internal/bug"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/verify"
	"weighbridge/internal/profile"
)

// Program is a module, with all bodies loaded, and the counts of its run.
type Program struct {
	Module *ir.Module
	Counts profile.ModuleCounts
	// Fragment says that it is not run from main. Its counts are then what it claims.
	Fragment bool
	// KeepsClaims says that a fragment's claims are not made anew, so a change must not make them impossible.
	KeepsClaims bool
}

// Tester says which modules will do. It only sees modules that verify.
type Tester interface {
	// Screen returns false for the modules that plainly will not do.
	Screen(ctx context.Context, modules []*ir.Module) []bool
	// Take tests modules in full, makes the first that will do the best so far, and reports whether there was one.
	Take(ctx context.Context, modules []*ir.Module) bool
	// Best returns the best so far.
	Best() Program
	// Output returns what a module prints, or nil if it cannot be run cheaply.
	Output(ctx context.Context, m *ir.Module) []byte
}

// subject is the program that moves list changes for.
type subject struct {
	Program
	size   size
	output func(*ir.Module) []byte
	values map[*ir.Instr]int64 // see lastValue
	loose  []string            // see looseGlobals
	// A flaw that it does not have is kept out of its candidates.
	blemished, endless bool
}

type move func(*subject) []change

// moves has those that cut most first, after trimMain, which lets candidates share a run of opt.
func moves() []move {
	return []move{
		trimMain, dropColdArms, byLastValue(isCall), byLastValue(isEffect), tidyFunctions, returnEarly, takeHotArms, takeOtherArms, dropCases,
		byLastValue(isValue), tidyBlocks, byOperand, intoPhi, storeOperand, byParam, fixParams, byVariable, plainOperands, zeroGlobals,
		byCounter, trimSignatures, becomeMain, stripDecoration, stripEachAttachment, byArgumentCount,
	}
}

// size orders modules. Each accepted module is smaller than the last, so shrinking ends.
type size struct{ instrs, bytes int }

func (s size) compare(t size) int { return cmp.Or(s.instrs-t.instrs, s.bytes-t.bytes) }

// Instructions counts the lines of instructions in a loaded module. Each case of a switch has its own.
func Instructions(m *ir.Module) (n int) {
	for _, f := range m.Funcs() {
		for in := range f.Instrs() {
			if n++; in.Op == ir.OpSwitch {
				n += len(in.Blocks)
			}
		}
	}
	return n
}

// A batch holds at most this many modules, and about this many instructions.
const (
	batchModules = 48
	batchInstrs  = 6000
)

type search struct {
	tester Tester
	*subject
	rejected map[[sha256.Size]byte]bool
}

// Run shrinks the tester's best until no move helps, or ctx ends.
func Run(ctx context.Context, tester Tester) {
	switch best := tester.Best(); {
	case best.KeepsClaims:
		runMoves(ctx, tester, looseningMoves())
	case best.Fragment:
		runMoves(ctx, tester, fragmentMoves())
	default:
		runMoves(ctx, tester, moves())
	}
}

// Strip only removes the attributes, flags and metadata that the tester does not need.
func Strip(ctx context.Context, tester Tester) { runMoves(ctx, tester, []move{stripDecoration}) }

func runMoves(ctx context.Context, tester Tester, all []move) {
	s := &search{tester: tester, rejected: map[[sha256.Size]byte]bool{}}
	s.adopt(ctx)
	s.try(ctx, [][]change{{onModule(stripDebugInfo)}}) // before anything else, since it is most of the text
	for i, idle := 0, 0; idle < len(all) && ctx.Err() == nil; i++ {
		if i%len(all) == 0 && s.blemished {
			s.tryMended(ctx)
		}
		if idle++; s.run(ctx, all[i%len(all)]) {
			idle = 0
		}
	}
	if s.blemished {
		s.tryMended(ctx)
	}
}

// tryMended is no move, since it may make the module larger.
func (s *search) tryMended(ctx context.Context) {
	m := s.Module.Fork()
	if mend(m); verify.Module(m) == nil && s.tester.Take(ctx, []*ir.Module{m}) {
		s.adopt(ctx)
	}
}

func (s *search) adopt(ctx context.Context) {
	best := s.tester.Best()
	s.subject = &subject{
		Program: best, size: size{Instructions(best.Module), len(best.Module.String())},
		output:    func(m *ir.Module) []byte { return s.tester.Output(ctx, m) },
		blemished: slices.ContainsFunc(best.Module.Funcs(), hasBlemish), endless: hasEndlessLoop(best.Module),
	}
	if best.Fragment {
		s.loose = looseGlobals(best.Module)
	}
}

// run goes once through a move's changes at each size of group.
func (s *search) run(ctx context.Context, m move) (shrunk bool) {
	changes := m(s.subject)
	for group, at := len(changes), 0; group > 0 && ctx.Err() == nil; {
		var groups [][]change
		for limit := min(batchModules, max(2, batchInstrs/(s.size.instrs+1))); len(groups) < limit && group > 0; {
			if at < len(changes) {
				groups, at = append(groups, changes[at:min(at+group, len(changes))]), at+group
			} else {
				group, at = min(group-1, (min(group, len(changes))+3)/4), 0
			}
		}
		if s.try(ctx, groups) {
			before := len(changes)
			shrunk, changes = true, m(s.subject)
			at = max(0, at-(before-len(changes)))
		}
	}
	return shrunk
}

type candidate struct {
	changes []change
	module  *ir.Module
	size    size
	hash    [sha256.Size]byte
}

// try takes the smallest module that the groups give, alone or together.
func (s *search) try(ctx context.Context, groups [][]change) bool {
	passed := s.screen(ctx, groups)
	var unions [][]change
	for i := range passed {
		if i == 0 {
			unions = append(unions, passed[0].changes)
		} else {
			unions = append(unions, slices.Concat(unions[i-1], passed[i].changes))
		}
	}
	if len(unions) > 1 {
		const unionsTested = 2 // they fail together if one group changes the verdict
		joined := slices.DeleteFunc(s.screen(ctx, unions[1:]), func(c candidate) bool { return c.size.compare(passed[0].size) >= 0 })
		passed = slices.Concat(joined[:min(len(joined), unionsTested)], passed)
	}
	modules := make([]*ir.Module, len(passed))
	for i, c := range passed {
		modules[i] = c.module
	}
	if !s.tester.Take(ctx, modules) {
		for _, c := range passed {
			s.rejected[c.hash] = true
		}
		return false
	}
	s.adopt(ctx)
	return true
}

// screen returns the new, smaller and valid modules that pass the tester's first test, smallest first.
func (s *search) screen(ctx context.Context, groups [][]change) []candidate {
	built := make([]candidate, len(groups))
	Each(len(groups), func(i int) { built[i] = s.build(groups[i]) })
	var fresh, passed []candidate
	var modules []*ir.Module
	for _, c := range built {
		if c.module != nil && !slices.ContainsFunc(fresh, func(other candidate) bool { return other.hash == c.hash }) {
			fresh, modules = append(fresh, c), append(modules, c.module)
		}
	}
	for i, promising := range s.tester.Screen(ctx, modules) {
		if s.rejected[fresh[i].hash] = !promising; promising {
			passed = append(passed, fresh[i])
		}
	}
	slices.SortStableFunc(passed, func(a, b candidate) int { return a.size.compare(b.size) })
	return passed
}

// build returns a candidate without a module if the changes give nothing worth a test.
func (s *search) build(changes []change) (c candidate) {
	// Changes that do not go together may leave an editor with malformed IR.
	// That is one more candidate to reject, and must not cost the best so far.
	defer func() {
		if recover() != nil {
			c = candidate{}
		}
	}()
	m := s.apply(changes)
	if !s.blemished {
		mend(m)
	}
	text := m.String()
	c = candidate{changes, m, size{Instructions(m), len(text)}, sha256.Sum256([]byte(text))}
	if c.size.compare(s.size) >= 0 || s.rejected[c.hash] || verify.Module(m) != nil || !s.endless && hasEndlessLoop(m) {
		return candidate{}
	}
	return c
}

// Each calls do for 0 to n-1, on every core.
func Each(n int, do func(i int)) {
	var group bug.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error {
			do(i)
			return nil
		})
	}
	_ = group.Wait() // nothing fails
}
