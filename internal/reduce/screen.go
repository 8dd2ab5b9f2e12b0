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

// batchMember is a candidate in a batch.
type batchMember struct {
	passed *bool
	suffix string
	flags  []*ir.Node // with its ProfileSummary
	module *ir.Module // with its exact profile, and the suffix on its symbols
}

// Screen is part of shrink.Tester.
func (r *reducer) Screen(ctx context.Context, modules []*ir.Module) []bool {
	if r.best.Fragment {
		return r.screenFragments(ctx, modules)
	}
	return r.screen(ctx, modules, r.candidateOf(nil))
}

// screen runs the modules as the candidate limits would be run.
func (r *reducer) screen(ctx context.Context, modules []*ir.Module, limits candidate) []bool {
	r.tested.Add(int64(len(modules)))
	passed, members := make([]bool, len(modules)), make([]*batchMember, len(modules))
	shrink.Each(len(modules), func(i int) {
		if ctx.Err() != nil || !r.couldShow(modules[i]) {
			return
		}
		run := runOne(ctx, r.interpreter(limits, limits.lastResort), modules[i])
		var trap *engine.Trap
		passed[i] = run.Err == nil || limits.lastResort == anyEngine && !errors.As(run.Err, &trap)
		if run.Err == nil && r.goal.kind != finding.Behavior && r.goal.kind != finding.Invented && r.goal.site.Basic() {
			members[i] = newMember(profile.Annotate(modules[i], run.Counts), i, &passed[i])
		}
	})
	members = slices.DeleteFunc(members, func(member *batchMember) bool { return member == nil })
	if len(members) > 1 {
		shares := slices.Collect(slices.Chunk(members, max(minShare, len(members)/runtime.GOMAXPROCS(0)+1)))
		shrink.Each(len(shares), func(i int) { r.screenTogether(ctx, shares[i], limits) })
	}
	return passed
}

func (r *reducer) isLoopPass() bool {
	return strings.Contains(r.best.step.Pipeline, "loop(") || strings.Contains(r.best.step.Pipeline, "loop-mssa(")
}

// couldShow rules out a module without a loop for a loop pass.
func (r *reducer) couldShow(m *ir.Module) bool {
	if r.chained || !r.isLoopPass() {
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

// newMember returns nil for a module that cannot share a run.
func newMember(m *ir.Module, number int, passed *bool) *batchMember {
	if m.Global("llvm.global_ctors") != nil || m.Global("llvm.global_dtors") != nil || len(m.Func("main").Params) > 1 {
		return nil
	}
	member := &batchMember{passed: passed, suffix: ".c" + strconv.Itoa(number), flags: m.Named("llvm.module.flags").Nodes}
	m.SetNamed("llvm.module.flags", nil)
	var err error
	if member.module, err = compose.WithSuffix(m, member.suffix); err != nil {
		return nil
	}
	return member
}

// screenTogether fails the members that have no site of the goal's sort off. If anything goes wrong, it fails none.
func (r *reducer) screenTogether(ctx context.Context, members []*batchMember, limits candidate) {
	linked := members[0].module.Fork()
	for _, member := range members[1:] {
		if member.module.DataLayout != linked.DataLayout || member.module.Triple != linked.Triple {
			member.module = nil
		} else {
			compose.Link(linked, member.module)
		}
	}
	linked.SetNamed("llvm.module.flags", members[0].flags)
	linked.Compact()
	after, err := r.options.Check.Optimizer.Optimize(ctx, linked, r.pipeline)
	if err != nil || after.LoadAll() != nil {
		return
	}
	runner := r.interpreter(limits, limits.lastResort)
	for _, member := range members {
		main := after.Func("main" + member.suffix)
		if member.module == nil || main == nil {
			continue
		}
		program := after.Fork()
		argc := []ir.Value{ir.NewInt(ir.I32, int64(1+len(r.options.Program.Args)))}
		program.SetFunc(compose.Function(program, "main", ir.I32, compose.Call(main, argc[:len(main.Params)]...), compose.Return(ir.I32)))
		run := runOne(ctx, runner, program)
		if run.Err != nil {
			*member.passed = limits.lastResort == anyEngine
		} else {
			*member.passed = limits.mayFade || slices.ContainsFunc(after.Funcs(), func(f *ir.Function) bool { return r.hasSiteOff(f, run.Counts[f.Name], member.suffix) })
		}
	}
}

func (r *reducer) hasSiteOff(f *ir.Function, counts profile.Counts, suffix string) bool {
	if !f.Defined || counts == nil && !strings.HasSuffix(f.Name, suffix) {
		return false
	}
	for _, site := range profile.Sites(f) {
		if site.Kind != r.goal.site {
			continue
		}
		claim, measured := profile.ClaimOf(site), counts.Of(site)
		if profile.Sum(measured) == 0 && site.Kind != profile.Entry {
			continue
		}
		wrong := claim.Kind == profile.Weights && profile.Exceeds(profile.Error(claim, measured), r.options.Check.Tolerance)
		if r.goal.kind == finding.Wrong && wrong || r.goal.kind == finding.Missing && claim.Kind == profile.NoClaim ||
			r.goal.kind == finding.Unknown && claim.Kind == profile.Unknown {
			return true
		}
	}
	return false
}
