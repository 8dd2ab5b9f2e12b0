package runs

import (
	"context"
	"slices"
	"time"

	"weighbridge/internal/engine"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// input is step 0: a module with a profile, and what its program does.
type input struct {
	module   *ir.Module
	ran      *ir.Module // the same code, as the engine has built it
	counts   profile.ModuleCounts
	behavior engine.Behavior
	elapsed  time.Duration

	outputVaries bool
	varying      map[string][]bool // by function and slot: the counts that differ between runs
}

// probesOfUnstable is how many more runs look for varying sites once one is known. A
// site that runs once and goes either way escapes them one time in a thousand.
const probesOfUnstable = 10

// Measurement is a module with its exact profile.
type Measurement struct {
	Module   *ir.Module
	Counts   profile.ModuleCounts
	Status   int             // the program's exit status
	Unstable []finding.Place // the sites whose counts differ between runs
}

// Measure runs m and replaces its profile, if it has one, by the counts.
func Measure(ctx context.Context, m *ir.Module, runner engine.Engine) (*Measurement, error) {
	if err := m.LoadAll(); err != nil {
		return nil, err
	}
	in, err := runInput(ctx, lowerExpect(m), runner)
	if err != nil {
		return nil, err
	}
	result := &Measurement{Module: profile.Annotate(in.module, in.counts), Counts: in.counts, Status: in.behavior.Status}
	for _, f := range in.module.Funcs() {
		if in.varying[f.Name] != nil {
			for _, site := range profile.Sites(f) {
				if in.varies(site) {
					result.Unstable = append(result.Unstable, finding.PlaceOf(site))
				}
			}
		}
	}
	return result, nil
}

func prepare(ctx context.Context, m *ir.Module, runner engine.Engine) (*input, error) {
	if err := m.LoadAll(); err != nil {
		return nil, err
	}
	if profile.Present(m) {
		return runInput(ctx, m, runner)
	}
	in, err := runInput(ctx, lowerExpect(m), runner)
	if err == nil {
		in.module = profile.KeepEstimates(profile.Annotate(in.module, in.counts), m)
	}
	return in, err
}

func runInput(ctx context.Context, m *ir.Module, runner engine.Engine) (*input, error) {
	results, err := runner.Run(ctx, []*ir.Module{m})
	if err != nil {
		return nil, err
	}
	first := results[0]
	if first.Err != nil {
		return nil, first.Err
	}
	in := &input{module: m, ran: m, counts: first.Counts, behavior: first.Behavior, elapsed: first.Elapsed, varying: map[string][]bool{}}
	return in, in.probeAgain(ctx, runner)
}

func (in *input) unstable() bool { return len(in.varying) > 0 }

func (in *input) varies(site profile.Site) bool {
	slots := in.varying[site.Func.Name]
	return slots != nil && slices.Contains(slots[site.Slot:site.Slot+site.Arms], true)
}

// probeAgain runs the input once more, and several times more if that differs.
func (in *input) probeAgain(ctx context.Context, runner engine.Engine) error {
	if err := in.probe(ctx, runner, 1); err != nil || !in.unstable() {
		return err
	}
	return in.probe(ctx, runner, probesOfUnstable)
}

func (in *input) probe(ctx context.Context, runner engine.Engine, runs int) error {
	results, err := engine.Probe(ctx, runner, in.ran, runs)
	if err != nil {
		return err
	}
	for _, result := range results {
		if result.Err != nil {
			return result.Err
		}
		in.outputVaries = in.outputVaries || result.Behavior != in.behavior
		for _, name := range differing(in.counts, result.Counts) {
			a, b := in.counts[name], result.Counts[name]
			if in.varying[name] == nil {
				in.varying[name] = make([]bool, max(len(a), len(b)))
			}
			for slot := range in.varying[name] {
				in.varying[name][slot] = in.varying[name][slot] || countAt(a, slot) != countAt(b, slot)
			}
		}
	}
	return nil
}

func countAt(counts profile.Counts, slot int) uint64 {
	if counts == nil {
		return 0
	}
	return counts[slot]
}

// differing returns the functions whose counts differ between two runs.
func differing(a, b profile.ModuleCounts) []string {
	var names []string
	for name, counts := range a {
		if !slices.Equal(counts, b[name]) {
			names = append(names, name)
		}
	}
	for name, counts := range b {
		if a[name] == nil && counts != nil {
			names = append(names, name)
		}
	}
	return names
}
