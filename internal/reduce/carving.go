package reduce

import (
	"context"
	"slices"
	"strings"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/ir/verify"
	"weighbridge/internal/profile"
	"weighbridge/internal/reduce/carve"
	"weighbridge/internal/reduce/shrink"
	"weighbridge/internal/step"
)

const (
	// worthCarving is the size in instructions below which a program is only shrunk.
	worthCarving = 60
	maxSeeds     = 8 // in one function
	// enoughBlocks is the size of region from which any piece that shows the finding will do.
	enoughBlocks = 20
	// maxCarvedTests limits the full tests of one region's drivers.
	maxCarvedTests = 4
)

// carve replaces the best so far by the code around the site with a driver, if that shows the finding.
// It goes on to larger pieces for a while if the finding has another place in the small ones, or fades.
func (r *reducer) carve(ctx context.Context) {
	whole := r.best
	size := shrink.Instructions(whole.Module)
	mustShrink := whole.lasting && !whole.Fragment
	if size <= worthCarving && mustShrink || r.goal.kind == finding.Behavior {
		return
	}
	parts := r.parts()
	var best *reproducer
	for round, blocks := range []int{0, 3, 8, 20, 50, 150, 500} {
		for _, memory := range []carve.Memory{carve.Inputs, carve.Cells, carve.Arena} {
			if len(parts) == 0 || ctx.Err() != nil {
				return
			}
			programs := carve.Programs(ctx, whole.Module, parts, carve.Options{Blocks: blocks, Memory: memory, Seed: uint64(round)})
			shown := r.firstShowing(ctx, slices.DeleteFunc(programs, func(m *ir.Module) bool {
				return shrink.Instructions(m) >= size && mustShrink || verify.Module(m) != nil
			}))
			switch {
			case shown == nil:
			case shown.lasting && placeStem(shown.finding) == placeStem(whole.finding):
				r.adopt(shown)
				return
			case best == nil || shown.lasting && !best.lasting:
				best = shown
			}
		}
		if best != nil && blocks >= enoughBlocks && (best.lasting || !whole.lasting) {
			r.adopt(best)
			return
		}
	}
	if best != nil && size > smallProgram { // shrinking all of it would take too long
		r.adopt(best)
	}
}

// carveUnrun carves a program that takes long to run, with its claims standing in for the
// counts that the check did not keep. It returns nil unless a piece shows the finding.
func carveUnrun(ctx context.Context, s *source, options Options) *reducer {
	f, own := s.finding, s.own()
	if f.Verdict == finding.Inherited || f.Kind == finding.Behavior {
		return nil
	}
	counts := claimedCounts(own.Before)
	if measured := f.Evidence.BeforeCounts; len(measured) == len(counts[f.Function]) {
		counts[f.Function] = measured
	}
	whole := &reproducer{Program: shrink.Program{Module: own.Before, Counts: counts}, finding: f, fault: faultOf(f), step: own, lasting: true}
	r := &reducer{options: options, goal: goalOf(f), pipeline: own.Pipeline, best: whole}
	if r.carve(ctx); r.best == whole {
		return nil
	}
	return r
}

// firstShowing tests carved programs. They are small and owe nothing to the original's run, so they must be strict.
func (r *reducer) firstShowing(ctx context.Context, programs []*ir.Module) (fading *reproducer) {
	const carvedSteps = 5_000_000
	template := r.candidateOf(nil)
	template.basis, template.lastResort, template.steps, template.mayFade = programRun, strict, carvedSteps, false
	// A piece has other names for its function and for what became its inputs.
	template.accepts = func(f *finding.Finding) bool { return r.isLike(r.best, f) }
	tested := 0
	for i, promising := range r.screen(ctx, programs, template) {
		if !promising || tested == maxCarvedTests {
			continue
		}
		tested++
		template.module, template.mayFade = programs[i], true
		switch shown, _ := r.test(ctx, template); {
		case shown == nil:
		case shown.lasting || !r.best.lasting:
			return shown
		default:
			fading = shown
		}
	}
	return fading
}

// partList gathers the blocks, before the step, that the finding's site was made of.
type partList struct {
	*reproducer
	parts []carve.Part
}

// parts returns the functions to keep, first the one that the pass ran on.
func (r *reducer) parts() []carve.Part {
	l := &partList{reproducer: r.best}
	f, s := r.best.finding, r.best.step
	for _, change := range s.Changes {
		if change.After == nil || change.After.Name != f.Function || f.Site == profile.Entry {
			continue
		}
		if site, found := f.Locate(change.After); found {
			origins := s.Lineage().Origins(f.Function)
			l.addOrigins(origins, surroundings(site))
			// The guards that a loop pass adds have no origin, but lead to the loop.
			if len(l.parts) == 0 || r.worksOnLoops() {
				l.addOrigins(origins, following(site.Block()))
			}
		}
	}
	if len(l.parts) == 0 || s.Function != f.Function && s.Function != "" {
		l.addUntouched()
	}
	for i := range l.parts {
		l.parts[i].Called = len(l.parts) > 1 && l.parts[i].Func.Name != s.Function && i > 0 || f.Site == profile.Entry && l.parts[i].Func.Name == f.Function
		if r.worksOnLoops() {
			addLoop(&l.parts[i])
		}
	}
	return l.parts
}

func (r *reducer) worksOnLoops() bool {
	return r.isLoopPass() || strings.HasPrefix(r.goal.pass, "loop-")
}

func (l *partList) addOrigins(origins []step.Origin, instrs []*ir.Instr) {
	for _, in := range instrs {
		for _, call := range origins[in.Index].Via {
			l.add(call.Func, int(call.Index))
		}
		l.add(origins[in.Index].Func, int(origins[in.Index].Index))
	}
}

// following returns the terminators of the blocks just after b.
func following(b *ir.Block) []*ir.Instr {
	terms := []*ir.Instr{b.Term()}
	for i := 0; i < len(terms); i++ {
		for _, succ := range terms[i].Blocks {
			if len(terms) < maxSeeds && !slices.Contains(terms, succ.Term()) {
				terms = append(terms, succ.Term())
			}
		}
	}
	return terms
}

// surroundings returns a site, its condition, and what is near them.
func surroundings(site profile.Site) []*ir.Instr {
	near := []*ir.Instr{site.Instr}
	for i := 0; i < len(near) && len(near) < maxSeeds; i++ {
		for _, arg := range near[i].Args {
			if def, ok := arg.(*ir.Instr); ok && (i == 0 || def.Block == site.Block()) {
				near = append(near, def)
			}
		}
	}
	near = append(near, site.Block().Instrs...)
	for _, pred := range cfg.New(site.Func).Preds(site.Block()) {
		near = append(near, pred.Term())
	}
	return near
}

// add makes a seed of the block that holds an instruction of the module before the step. In a
// pipeline of several passes that is a later module, so the block is found by its name.
func (l *partList) add(function string, index int) {
	known := l.step.Before.Func(function)
	if known == nil || !known.Defined || known.Load() != nil {
		return
	}
	for _, b := range known.Blocks {
		if b.Term().Index >= index {
			l.addBlock(function, b.Name)
			return
		}
	}
}

func (l *partList) addBlock(function, block string) {
	f := l.Module.Func(function)
	if f == nil {
		return
	}
	at := slices.IndexFunc(f.Blocks, func(b *ir.Block) bool { return b.Name == block })
	i := slices.IndexFunc(l.parts, func(p carve.Part) bool { return p.Func == f })
	switch {
	case at < 0:
	case i < 0 && profile.BlocksRun(f, l.Counts[function])[at]:
		l.parts = append(l.parts, carve.Part{Func: f, Counts: l.Counts[function], Seeds: f.Blocks[at : at+1 : at+1]})
	case i >= 0 && len(l.parts[i].Seeds) < maxSeeds && !slices.Contains(l.parts[i].Seeds, f.Blocks[at]):
		l.parts[i].Seeds = append(l.parts[i].Seeds, f.Blocks[at])
	}
}

// addUntouched deals with a site that went off because the step took calls from its function.
func (l *partList) addUntouched() {
	own := l.parts
	l.parts = nil
	for _, change := range l.step.Changes {
		if len(l.parts) > 0 || change.Before == nil || change.Before.Load() != nil {
			continue
		}
		for in := range change.Before.Instrs() {
			if in.CalleeName() == l.finding.Function && (len(l.parts) == 0 || len(l.parts[0].Seeds) < 2) {
				l.addBlock(change.Before.Name, in.Block.Name)
			}
		}
	}
	for _, part := range own {
		for _, seed := range part.Seeds {
			l.addBlock(part.Func.Name, seed.Name)
		}
	}
	l.addBlock(l.finding.Function, l.finding.Block)
}

// addLoop keeps the frame of the loop around the first seed that is in one.
func addLoop(part *carve.Part) {
	graph := cfg.New(part.Func)
	loops := graph.Loops(graph.Dominators())
	for _, seed := range part.Seeds {
		if loop := loops.Of(seed); loop != nil {
			part.Seeds = append(part.Seeds, loop.Header, loop.Latches[0])
			return
		}
	}
}
