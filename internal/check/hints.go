package check

import (
	"context"
	"fmt"
	"slices"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// Hints follows the weights that a programmer asked for through a pipeline, and lists each that a step
// loses, inverts or makes certain. It runs nothing, and leaves out any measured profile that m has.
func Hints(ctx context.Context, m *ir.Module, options Options) (*finding.Report, error) {
	if err := m.LoadAll(); err != nil {
		return nil, err
	}
	h := &hintFollower{follower: newFollower(options), hinted: map[string]bool{}}
	h.ids, h.published = finding.NewIDMaker(), map[*finding.Finding]bool{}
	h.report = &finding.Report{
		Optimizer: options.Optimizer.Version(), Pipeline: options.Pipeline, Tolerance: options.Tolerance,
		Steps: []finding.StepSummary{}, Findings: []*finding.Finding{},
	}
	if _, ranAlready := options.Optimizer.(step.Given); !ranAlready {
		var hadProfile bool
		if m, hadProfile = profile.OnlyHints(m); hadProfile {
			h.note("The input's measured profile was left out, so that the passes saw only its hints.")
		}
	}
	hints := 0
	for _, f := range m.Funcs() {
		if f.Defined {
			n := countHints(f)
			hints, h.hinted[f.Name] = hints+n, n > 0
			h.report.Input.Sites += len(profile.Sites(f))
		}
	}
	h.note(fmt.Sprintf("Hints in the input: %d.", hints))
	last, err := options.Optimizer.Record(ctx, m, step.Request{Pipeline: options.Pipeline, Step: func(s *step.Step) error { return h.step(ctx, s) }})
	if h.report.Result = h.report.Input; err == nil {
		err = last.LoadAll()
	}
	if h.report.Partial = err != nil; err != nil {
		return h.report, err
	}
	h.report.Result.Sites = 0
	for _, f := range last.Funcs() {
		if f.Defined {
			h.report.Result.Sites += len(profile.Sites(f))
		}
	}
	h.input = &measure.Input{Module: m}
	h.noteEmptyScope()
	return h.report, nil
}

type hintFollower struct {
	*follower
	hinted map[string]bool // the functions that have a hint now
}

// countHints counts the sites of a loaded definition that have a hint, and the calls that will become one.
func countHints(f *ir.Function) (hints int) {
	for in := range f.Instrs() {
		if profile.IsExpect(in) {
			hints++
		}
	}
	for _, site := range profile.Sites(f)[1:] {
		if profile.UnlikelyArms(profile.ClaimOf(site)) != nil {
			hints++
		}
	}
	return hints
}

func (h *hintFollower) step(ctx context.Context, s *step.Step) error {
	h.report.Steps = append(h.report.Steps, finding.StepSummary{Step: s.Index, Pass: s.Pass, Pipeline: s.Pipeline, Function: s.Function})
	var concerned []step.Change
	for _, change := range s.Changes {
		fromHinted := func(origin step.Stretch) bool { return h.hinted[origin.Func] }
		if change.After != nil && (h.hinted[change.After.Name] || change.Origins == nil || slices.ContainsFunc(change.Origins, fromHinted)) {
			concerned = append(concerned, change)
		}
	}
	var findings []*finding.Finding
	judge := newHintJudge(s, h.Options)
	for _, change := range concerned {
		if err := change.Load(); err != nil {
			return err
		}
		name := change.After.Name
		if h.hinted[name] = countHints(change.After) > 0; !h.scope.Covers(s.Pass) || !h.scope.Watches(name) {
			continue
		}
		found, err := judge.function(ctx, change)
		if err != nil {
			return err
		}
		findings = append(findings, found...)
	}
	for _, found := range findings {
		h.identify(found)
	}
	if h.publish(findings); h.Progress != nil {
		h.Progress(Progress{Steps: len(h.report.Steps), Expected: stepsPerFunction * len(h.hinted), Findings: len(h.report.Findings), Found: h.report.Findings})
	}
	return ctx.Err()
}
