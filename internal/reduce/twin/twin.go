// Package twin writes the proof that a pass had to guess: two programs with the same code and the
// same profile, which differ only in the numbers of one array, and whose counts differ after the pass.
//
// harness.go makes all that the code reads come from that array. The search for twins then runs on the harness.
package twin

import (
	"context"
	"maps"
	"slices"

	"weighbridge/internal/engine"
	"weighbridge/internal/engine/interp"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure/witness"
	"weighbridge/internal/profile"
	"weighbridge/internal/reduce/compose"
)

// The limits on one run.
const (
	mostNumbers = 2000
	mostSteps   = 50_000_000
)

// Subject is a finding in a small module.
type Subject struct {
	Module    *ir.Module // loaded, and with the profile on which the pass acts
	Finding   *finding.Finding
	Functions []string // the definitions that the step concerns; the results of others are data
	Optimize  func(context.Context, *ir.Module) (*ir.Module, error)
	Tolerance float64
}

// Run is one of the two programs.
type Run struct {
	Program *ir.Module // with its exact profile
	Counts  []uint64   // of the site, after the pass

	before profile.ModuleCounts
}

// Runs returns the two programs, which it has run before and after the pass, or nil if it finds none.
func Runs(ctx context.Context, s Subject) []Run {
	s, err := s.withoutMain()
	if err != nil {
		return nil
	}
	h := newHarness(s.Module, s.Functions)
	before, err := h.open()
	if err != nil {
		return nil
	}
	after, site, found := s.optimize(ctx, before)
	if !found {
		return nil
	}
	mixes, found := witness.TwinOfCalls(ctx, before, after, h.round, site, s.Tolerance)
	if !found {
		return nil
	}
	loader := interp.NewLoader()
	sides := []*interp.Callable{loader.Load(before), loader.Load(after)}
	var runs []Run
	for _, mix := range mixes {
		run, found := s.run(ctx, h, mix, sides)
		if !found {
			return nil
		}
		runs = append(runs, run)
	}
	a, b := runs[0], runs[1]
	if maps.EqualFunc(a.before, b.before, slices.Equal) && witness.Apart(site, a.Counts, b.Counts, s.Tolerance) {
		return runs
	}
	return nil // the calls are not independent
}

// withoutMain makes an ordinary function of a main that the step concerns.
func (s Subject) withoutMain() (_ Subject, err error) {
	if s.Module.Func("main") == nil {
		return s, nil
	}
	name, moved := compose.UnusedName(s.Module, "f"), *s.Finding
	if slices.Contains(s.Functions, "main") {
		s.Functions = append(slices.Clip(s.Functions), name)
	}
	if s.Finding = &moved; moved.Function == "main" {
		moved.Function = name
	}
	s.Module, err = compose.Renamed(s.Module, map[string]string{"main": name})
	return s, err
}

func (s Subject) optimize(ctx context.Context, m *ir.Module) (after *ir.Module, site profile.Site, found bool) {
	after, err := s.Optimize(ctx, m)
	if err != nil || after.LoadAll() != nil {
		return nil, site, false
	}
	if f := after.Func(s.Finding.Function); f != nil && f.Defined {
		site, found = s.Finding.Locate(f)
	}
	return after, site, found
}

func (s Subject) run(ctx context.Context, h *harness, mix witness.Mix, sides []*interp.Callable) (_ Run, found bool) {
	var data []int64
	var rounds uint64
	for _, part := range mix {
		numbers := plainNumbers(part.Input, h.next, sides)
		if rounds += part.Times; rounds > mostNumbers || len(data)+len(numbers)*int(part.Times) > mostNumbers {
			return Run{}, false
		}
		data = append(data, slices.Repeat(numbers, int(part.Times))...)
	}
	program, err := h.program(rounds, data)
	if err != nil {
		return Run{}, false
	}
	run := Run{before: countsOf(ctx, program)}
	run.Program = profile.Annotate(program, run.before)
	run.Program.SetNamed("llvm.module.flags", nil)
	if profile.ReadSummary(s.Module) != nil {
		run.Program = profile.Annotate(program, run.before)
	}
	after, site, found := s.optimize(ctx, run.Program)
	if !found || run.before == nil {
		return Run{}, false
	}
	counts := countsOf(ctx, after)
	run.Counts = counts[site.Func.Name].Of(site)
	return run, counts != nil
}

// countsOf returns nil unless the program runs to its end.
func countsOf(ctx context.Context, m *ir.Module) profile.ModuleCounts {
	results, err := interp.New(engine.Options{Strict: true, MaxSteps: mostSteps, Jobs: 1}).Run(ctx, []*ir.Module{m})
	if err != nil || results[0].Err != nil {
		return nil
	}
	return results[0].Counts
}

// plainNumbers returns what a call reads, each number as small as leaves its counts alone on both sides.
func plainNumbers(input interp.Input, reader string, sides []*interp.Callable) (numbers []int64) {
	input.Choices = slices.Clone(input.Choices)
	var wanted []interp.Outcome
	for _, side := range sides {
		wanted = append(wanted, side.Replay(input, mostSteps))
	}
	countsAlike := func() bool {
		for i, side := range sides {
			got := side.Replay(input, interp.ReplayFuel(wanted[i].Steps))
			if got.Ending != wanted[i].Ending || !maps.EqualFunc(got.Counts, wanted[i].Counts, slices.Equal) {
				return false
			}
		}
		return true
	}
	for i := range input.Choices[:min(len(input.Choices), mostNumbers)] {
		choice := &input.Choices[i]
		n := int64(choice.Bits)
		for _, plainer := range []int64{0, 1, n & 15, int64(int8(n)), int64(int32(n)), n} {
			if choice.Bits = uint64(plainer); plainer == n || countsAlike() {
				break
			}
		}
	}
	for _, choice := range input.Values(interp.Result, reader) {
		numbers = append(numbers, int64(choice.Bits))
	}
	return numbers
}
