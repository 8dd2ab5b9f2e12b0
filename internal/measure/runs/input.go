package runs

import (
	"cmp"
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
	calls    profile.ModuleCalls
	behavior engine.Behavior
	elapsed  time.Duration

	stderr []byte
	doubt  error // see engine.Result

	variation
	varying      map[string][]bool // by function and slot: the counts that differ between runs
	varyingCalls profile.ValueKinds
}

// variation is how the input fails to repeat itself. It only grows, so a check starts over only so often.
type variation struct {
	outputVaries, statusVaries bool
	failure                    string // why a later run did not end well
	slots                      int    // how many counts vary
}

func (v *variation) endingVaries(a, b engine.Behavior) {
	v.outputVaries, v.statusVaries = v.outputVaries || a.OutputHash != b.OutputHash, v.statusVaries || a.Status != b.Status
}

// probesOfUnstable is how many more runs look for varying sites once one is known. A
// site that runs once and goes either way escapes them one time in a thousand.
const probesOfUnstable = 10

// Measurement is a module with its exact profile.
type Measurement struct {
	Module   *ir.Module
	Counts   profile.ModuleCounts
	Warnings []string        // see Source.Warnings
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
	result := &Measurement{Module: profile.AnnotateRun(in.module, in.counts, in.calls), Counts: in.counts, Warnings: in.warnings()}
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
		in.module = profile.KeepEstimates(profile.AnnotateRun(in.module, in.counts, in.calls), m)
	}
	return in, err
}

func runInput(ctx context.Context, m *ir.Module, runner engine.Engine) (*input, error) {
	first, err := runOnce(ctx, runner, m)
	if err = cmp.Or(err, first.Err); err != nil {
		return nil, err
	}
	in := &input{
		module: m, ran: m, counts: first.Counts, calls: first.Calls, behavior: first.Behavior, elapsed: first.Elapsed,
		stderr: first.Stderr, doubt: first.Doubt, varying: map[string][]bool{},
	}
	return in, in.probeAgain(ctx, runner)
}

func (in *input) unstable() bool { return len(in.varying) > 0 }

// undefined reports whether the program is known to have undefined behaviour.
func (in *input) undefined() bool { return in.doubt != nil }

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
	for _, result := range results {
		if in.compare(result); result.Err == nil {
			in.compareCalls(result.Calls)
		}
	}
	return err
}

// probeFrames looks for a program that depends on its stack frames, which passes are free to change. It costs new builds.
func (in *input) probeFrames(ctx context.Context, runner engine.Engine) error {
	for _, dirt := range []string{"\x00", "\xA5", "\x5A"} {
		results, err := engine.Probe(ctx, runner, disturbFrames(in.ran, in.counts, dirt), 2)
		if err != nil {
			return err
		}
		for _, result := range results {
			// The larger frames may pass a limit, which says nothing.
			if result.Err == nil || crashed(result) {
				in.compare(result)
			}
		}
	}
	return nil
}

// compare notes how another run of the input differs from the first.
func (in *input) compare(result engine.Result) {
	if result.Err != nil {
		in.failure = cmp.Or(in.failure, firstLine(result.Err))
		return
	}
	in.endingVaries(result.Behavior, in.behavior)
	for _, name := range differing(in.counts, result.Counts) {
		a, b := in.counts[name], result.Counts[name]
		if in.varying[name] == nil {
			in.varying[name] = make([]bool, max(len(a), len(b)))
		}
		for slot, known := range in.varying[name] {
			if !known && countAt(a, slot) != countAt(b, slot) {
				in.varying[name][slot] = true
				in.slots++
			}
		}
	}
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
