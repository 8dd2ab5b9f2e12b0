package reduce

import (
	"context"
	"slices"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/reduce/compose"
	"weighbridge/internal/reduce/shrink"
	"weighbridge/internal/step"
)

// opening is a module and a pipeline that may show the finding.
type opening struct {
	module   *ir.Module
	pipeline string
	steps    []*step.Step // those of the pipeline; nil if it is the check's own
}

// openings returns them smallest first: the finding's step on the functions that it concerns, then on the
// module, then with the steps before it, and at last the whole check.
func (s *source) openings(options Options) (all []opening) {
	own, concerned := s.own(), concernedBy(s.own(), s.finding)
	isWhole := func(m *ir.Module) bool { return options.Engine == nil || shrink.Instructions(m) <= smallProgram }
	for _, length := range slices.Compact([]int{1, min(2, len(s.steps)), len(s.steps)}) {
		steps := s.steps[len(s.steps)-length:]
		m := steps[0].Before
		if m.LoadAll() != nil {
			continue
		}
		for _, earlier := range steps {
			concerned = append(concerned, concernedBy(earlier, s.finding)...)
		}
		if length == 1 && s.finding.Measured != nil {
			all = append(all, opening{withMeasured(extract(m, concerned), s.finding), own.Pipeline, steps})
		}
		if part := extract(m, concerned); len(compose.Definitions(part)) < len(compose.Definitions(m)) {
			all = append(all, opening{part, pipelineOf(steps), steps})
		}
		if isWhole(m) {
			all = append(all, opening{m, pipelineOf(steps), steps})
		}
	}
	if s.input.LoadAll() == nil && isWhole(s.input) {
		all = append(all, opening{module: s.input, pipeline: options.Check.Pipeline})
	}
	return all
}

// concernedBy names a finding's function, the one that the pass ran on, and those that code or calls moved between.
func concernedBy(s *step.Step, f *finding.Finding) []string {
	const mostCallers = 4
	names, lineage, callers := []string{f.Function, s.Function}, s.Lineage(), 0
	for _, change := range s.Changes {
		if change.After == nil || change.After.Load() != nil {
			continue
		}
		if change.After.Name != f.Function {
			if callers == mostCallers || !calls(change.Before, f.Function) && !calls(change.After, f.Function) {
				continue
			}
			callers++
		}
		names = append(names, change.After.Name)
		for _, origin := range lineage.Origins(change.After.Name) {
			names = append(names, origin.Func)
			for _, call := range origin.Via {
				names = append(names, call.Func)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func calls(f *ir.Function, callee string) bool {
	if f == nil || f.Load() != nil {
		return false
	}
	for in := range f.Instrs() {
		if in.CalleeName() == callee {
			return true
		}
	}
	return false
}

// extract keeps some definitions of a loaded module. One that loses a caller becomes external, since it is still called.
func extract(m *ir.Module, names []string) *ir.Module {
	part := m.Fork()
	kept, others := []*ir.Function{}, []*ir.Function{}
	for _, f := range m.Funcs() {
		if f.Defined && slices.Contains(names, f.Name) {
			kept = append(kept, f)
		} else if f.Defined {
			others = append(others, f)
			part.SetFunc(compose.Declaration(f))
		}
	}
	for _, f := range kept {
		isCaller := func(other *ir.Function) bool { return calls(other, f.Name) }
		if slices.ContainsFunc(others, isCaller) || !slices.ContainsFunc(kept, isCaller) {
			f = f.Clone()
			f.Prefix = f.Prefix.Without(ir.IsLocal)
			f.Renumber()
			part.SetFunc(f)
		}
	}
	compose.KeepReachable(part, names...)
	return part
}

// withMeasured gives a finding's function the counts that it had before the step. Earlier steps may have put its claims off.
func withMeasured(m *ir.Module, f *finding.Finding) *ir.Module {
	function := m.Func(f.Function)
	if function == nil || !function.Defined || f.Evidence == nil {
		return m
	}
	function = function.Clone()
	sites, counts := profile.Sites(function), f.Evidence.BeforeCounts
	if len(counts) != profile.Slots(sites) {
		return m
	}
	for _, site := range sites {
		if arms := counts.Of(site); site.Kind.Basic() && profile.Sum(arms) > 0 {
			profile.SetClaim(site, profile.Claim{Kind: profile.Weights, Weights: arms})
		}
	}
	m.SetFunc(function)
	return m
}

// isolateFragment returns a reducer for the first opening that shows the finding. Failing that it returns one
// for the first that shows it with another verdict, and false, or else nil.
func isolateFragment(ctx context.Context, s *source, options Options) (_ *reducer, sameVerdict bool) {
	original, bases := s.finding, []basis{madeUpCalls, ownClaims}
	if s.onlyAbsent() {
		bases[1] = placeholders
	}
	if original.Kind == finding.Behavior {
		return nil, false
	}
	var other *reducer
	openings := s.openings(options)
	for _, b := range bases {
		for _, o := range openings {
			r := &reducer{options: options, goal: goalOf(original)}
			if r.open(ctx, original, o, b); r.best == nil {
				continue
			}
			if r.goal = goalOf(r.best.finding); hasVerdictOf(r.best.finding, original) {
				r.dropOpeningPasses(ctx, original, o, b)
				r.noteIsolation(original)
				return r, true
			}
			if other == nil {
				other = r
				r.noteIsolation(original)
			}
		}
	}
	return other, false
}

// hasVerdictOf takes a site whose weights can be computed for derivable, once it has counts.
func hasVerdictOf(f, original *finding.Finding) bool {
	if f.Remedy == "" && original.Remedy == finding.Compute {
		return f.Verdict == finding.Derivable
	}
	return f.Verdict == original.Verdict && (f.Remedy == "" || f.Remedy == original.Remedy) && (f.Waived == "" || original.Waived != "")
}

// open makes an opening the best so far, if it shows a fault like the original.
func (r *reducer) open(ctx context.Context, original *finding.Finding, o opening, b basis) {
	wanted, m := faultOf(original), onBasis(o.module, b)
	c := candidate{
		module: m, basis: b, pipeline: o.pipeline, mayFade: true,
		accepts: func(f *finding.Finding) bool {
			return f.Function == original.Function && f.Kind == original.Kind && f.Site == original.Site && faultOf(f) == wanted &&
				(r.best == nil || hasVerdictOf(f, original))
		},
		prefers: func(f *finding.Finding) bool {
			return hasVerdictOf(f, original) && placeStem(f) == placeStem(original)
		},
	}
	shown, _ := r.test(ctx, c)
	if shown == nil && b == madeUpCalls && profile.ReadSummary(m) != nil {
		// Beside a real program's counts, those of a few calls look cold.
		c.module = profile.WithoutSummary(m)
		shown, _ = r.test(ctx, c)
	}
	if shown == nil && b == madeUpCalls && original.Verdict == finding.Undetermined {
		// A guess may suit the mix of all calls, and is less likely to suit a few.
		for c.fewCalls = 2; shown == nil && c.fewCalls <= 8; c.fewCalls *= 2 {
			shown, _ = r.test(ctx, c)
		}
	}
	if shown != nil {
		r.pipeline, r.chained = o.pipeline, len(o.steps) != 1
		r.adopt(shown)
	}
}

func (r *reducer) dropOpeningPasses(ctx context.Context, original *finding.Finding, o opening, b basis) {
	r.dropPasses(o.steps, func(steps []*step.Step) { r.open(ctx, original, opening{o.module, pipelineOf(steps), steps}, b) })
}
