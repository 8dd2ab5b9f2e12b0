package reduce

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"weighbridge/internal/engine"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/profile"
	"weighbridge/internal/reduce/compose"
	"weighbridge/internal/reduce/shrink"
)

// Starting opt takes far longer than optimising a small module, and most
// candidates fail. So those that run are linked into one module, each with its
// symbols renamed, and only those that then have a site off get a check of their own.

// minShare is the fewest candidates that are worth a run of opt to themselves.
const minShare = 12

// entrant is a candidate in a batch.
type entrant struct {
	passed *bool
	suffix string
	flags  []*ir.Node // with its ProfileSummary
	module *ir.Module // with its exact profile, and the suffix on its symbols
}

// Screen is part of shrink.Judge.
func (j *judge) Screen(ctx context.Context, modules []*ir.Module) []bool {
	return j.screen(ctx, modules, j.trialOf(nil))
}

// screen takes its limits from t.
func (j *judge) screen(ctx context.Context, modules []*ir.Module, t trial) []bool {
	j.candidates.Add(int64(len(modules)))
	passed, entrants := make([]bool, len(modules)), make([]*entrant, len(modules))
	shrink.Each(len(modules), func(i int) {
		if ctx.Err() != nil || !j.couldShow(modules[i]) {
			return
		}
		run := runOne(ctx, j.interpreter(t, t.lastResort), modules[i])
		var trap *engine.Trap
		passed[i] = run.Err == nil || t.lastResort == anyEngine && !errors.As(run.Err, &trap)
		if run.Err == nil && j.goal.kind != finding.Behavior {
			entrants[i] = newEntrant(profile.Annotate(modules[i], run.Counts), i, &passed[i])
		}
	})
	entrants = slices.DeleteFunc(entrants, func(e *entrant) bool { return e == nil })
	if len(entrants) > 1 {
		shares := slices.Collect(slices.Chunk(entrants, max(minShare, len(entrants)/runtime.GOMAXPROCS(0)+1)))
		shrink.Each(len(shares), func(i int) { j.screenTogether(ctx, shares[i], t) })
	}
	return passed
}

func (j *judge) isLoopPass() bool {
	return strings.Contains(j.best.step.Pipeline, "loop(") || strings.Contains(j.best.step.Pipeline, "loop-mssa(")
}

// couldShow rules out a module without a loop for a loop pass.
func (j *judge) couldShow(m *ir.Module) bool {
	if j.chained || !j.isLoopPass() {
		return true
	}
	return slices.ContainsFunc(m.Funcs(), func(f *ir.Function) bool {
		if !f.Defined {
			return false
		}
		graph := cfg.New(f)
		return len(graph.Loops(graph.Dominators()).Loops) > 0
	})
}

// newEntrant returns nil for a module that cannot share a run.
func newEntrant(m *ir.Module, number int, passed *bool) *entrant {
	if m.Global("llvm.global_ctors") != nil || m.Global("llvm.global_dtors") != nil || len(m.Func("main").Params) > 1 {
		return nil
	}
	e := &entrant{passed: passed, suffix: ".c" + strconv.Itoa(number), flags: m.Named("llvm.module.flags").Nodes}
	m.SetNamed("llvm.module.flags", nil)
	var err error
	if e.module, err = compose.WithSuffix(m, e.suffix); err != nil {
		return nil
	}
	return e
}

// screenTogether fails the entrants that have no site of the goal's sort off. If anything goes wrong, it fails none.
func (j *judge) screenTogether(ctx context.Context, entrants []*entrant, t trial) {
	linked := entrants[0].module.Fork()
	for _, e := range entrants[1:] {
		if e.module.DataLayout != linked.DataLayout || e.module.Triple != linked.Triple {
			e.module = nil
		} else {
			compose.Link(linked, e.module)
		}
	}
	linked.SetNamed("llvm.module.flags", entrants[0].flags)
	linked.Compact()
	after, err := j.options.Check.Optimizer.Optimize(ctx, linked, j.pipeline)
	if err != nil || after.LoadAll() != nil {
		return
	}
	runner := j.interpreter(t, t.lastResort)
	for _, e := range entrants {
		main := after.Func("main" + e.suffix)
		if e.module == nil || main == nil {
			continue
		}
		program := after.Fork()
		argc := []ir.Value{ir.NewInt(ir.I32, int64(1+len(j.options.Program.Args)))}
		program.SetFunc(compose.Function(program, "main", ir.I32, compose.Call(main, argc[:len(main.Params)]...), compose.Return(ir.I32)))
		run := runOne(ctx, runner, program)
		if run.Err != nil {
			*e.passed = t.lastResort == anyEngine
		} else {
			*e.passed = t.mayFade || slices.ContainsFunc(after.Funcs(), func(f *ir.Function) bool { return j.hasSiteOff(f, run.Counts[f.Name], e.suffix) })
		}
	}
}

func (j *judge) hasSiteOff(f *ir.Function, counts profile.Counts, suffix string) bool {
	if !f.Defined || counts == nil && !strings.HasSuffix(f.Name, suffix) {
		return false
	}
	for _, site := range profile.Sites(f) {
		if site.Kind != j.goal.site {
			continue
		}
		claim, measured := profile.ClaimOf(site), counts.Of(site)
		if profile.Sum(measured) == 0 && site.Kind != profile.Entry {
			continue
		}
		wrong := claim.Kind == profile.Weights && profile.Exceeds(profile.Error(claim, measured), j.options.Check.Tolerance)
		if j.goal.kind == finding.Wrong && wrong || j.goal.kind == finding.Missing && claim.Kind == profile.NoClaim ||
			j.goal.kind == finding.Unknown && claim.Kind == profile.Unknown {
			return true
		}
	}
	return false
}
