package equate

import (
	"slices"
	"strings"

	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/flow"
	"weighbridge/internal/derive/linear"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/ir"
)

// The suffixes of the functions into which LLVM splits a coroutine. The last destroys one whose frame is on the stack.
const resumePart, destroyPart, cleanupPart = ".resume", ".destroy", ".cleanup"

// What a suspension gives.
const suspended, resumed, destroyed = -1, 0, 1

// Part is a function that was split from a coroutine.
type Part struct {
	Coroutine string
	Resumes   bool
	Entries   linear.Var // how often the coroutine was resumed, or else destroyed
}

// splitCoroutine reports whether a function no longer suspends, and if so relates it to its parts.
// Every call is made as often as before, from one part or another, so none is booked.
//
//	switch i8 %s, label %leave [ i8 0, label %a, i8 1, label %b ]    =>    @f.resume, entered 9 times
//	; 10:9:1                                                               @f.destroy and @f.cleanup, once together
func (e *Equations) splitCoroutine(before, after *code.Body) bool {
	if !slices.ContainsFunc(before.Code, code.Suspends) || slices.ContainsFunc(after.Code, code.Suspends) {
		return false
	}
	defer e.System.Under(rule.SplitCoroutine)()
	a, counts := e.account(before.Name), e.unknowns(before)
	a.related, a.uses = true, append(a.uses, runs{counts: counts, all: rule.SplitCoroutine})
	e.System.Equate(counts[0], e.enterPart(after))
	entries := map[string]linear.Var{}
	for _, change := range e.Sides.Step.Changes {
		if change.Before != nil || change.After == nil || !strings.HasPrefix(change.After.Name, before.Name+".") {
			continue
		}
		if part := e.Sides.After(change.After.Name); part != nil {
			entries[part.Name[len(before.Name):]] = e.enterPart(part)
		}
	}
	for outcome, suffixes := range [][]string{resumed: {resumePart}, destroyed: {destroyPart, cleanupPart}} {
		if _, made := entries[suffixes[0]]; !made {
			continue
		}
		total := e.continuations(before, counts, int64(outcome))
		var parts []linear.Var
		for _, suffix := range suffixes {
			if entry, made := entries[suffix]; made {
				parts, e.account(before.Name+suffix).Part = append(parts, entry), &Part{before.Name, outcome == resumed, total}
			}
		}
		e.System.Equate(total, parts...)
	}
	return true
}

// enterPart bounds some runs of a function after the step by its flow, and returns their number.
func (e *Equations) enterPart(b *code.Body) linear.Var {
	a, counts := e.account(b.Name), e.unknowns(b)
	_, rules := e.Flow(b, counts)
	a.parts = append(a.parts, runs{counts: counts, all: rule.SplitCoroutine | rules})
	return counts[0]
}

// continuations returns how often the suspensions of a coroutine gave one outcome.
func (e *Equations) continuations(b *code.Body, counts flow.Counts, outcome int64) linear.Var {
	var parts []linear.Var
	for _, in := range b.Code {
		if !code.Suspends(in) || !b.MayRun(in.Block) {
			continue
		}
		outcomes := []int64{suspended, destroyed}
		if final := ir.AsInt(in.Args[min(1, len(in.Args)-1)]); final == nil || final.Bits == 0 {
			outcomes = append(outcomes, resumed)
		}
		if !slices.Contains(outcomes, outcome) {
			continue
		}
		arm := armFor(in, outcome)
		shared := slices.ContainsFunc(outcomes, func(other int64) bool { return other != outcome && armFor(in, other) == arm })
		if arm < 0 || shared {
			parts = append(parts, e.System.Var())
		} else {
			parts = append(parts, counts.Of(b, in.Block.Term())[arm])
		}
	}
	return e.System.Sum(parts...)
}

// armFor returns the arm that the switch on a suspension takes for an outcome, or -1 if there is no such switch.
func armFor(suspension *ir.Instr, outcome int64) int {
	term := suspension.Block.Term()
	if term.Op != ir.OpSwitch || term.Args[0] != ir.Value(suspension) {
		return -1
	}
	return 1 + slices.IndexFunc(term.Args[1:], func(c ir.Value) bool { return ir.SameValue(c, ir.NewInt(suspension.Typ, outcome)) })
}

// elidesFrame reports whether a function now keeps a coroutine's frame on its stack. The allocator is then
// not called, and another part destroys the coroutine, so for once the two sides do different things.
func (e *Equations) elidesFrame(before, after *code.Body) (elides bool) {
	const allocates = "llvm.coro.alloc"
	if len(after.CallsOf(allocates)) >= len(before.CallsOf(allocates)) {
		return false
	}
	defer e.System.Under(rule.SplitCoroutine)()
	for _, in := range after.Code {
		name := in.CalleeName()
		if coroutine, cleans := strings.CutSuffix(name, cleanupPart); cleans && len(after.CallsOf(name)) > len(before.CallsOf(name)) {
			elides = true
			e.lose(coroutine+destroyPart, e.System.Var(), true)
			e.gain(name, e.System.Var(), true)
		}
	}
	return elides
}
