package reduce

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/reduce/compose"
)

// screenFragments checks the candidates as one module, and passes those in which the finding shows.
func (r *reducer) screenFragments(ctx context.Context, modules []*ir.Module) []bool {
	r.tested.Add(int64(len(modules)))
	passed := make([]bool, len(modules))
	var members []*batchMember
	batches := len(modules) > 1 && r.canBatch(ctx)
	for i, m := range modules {
		if passed[i] = r.couldShow(m); passed[i] && batches {
			members = append(members, fragmentMember(m, i, &passed[i])...)
		}
	}
	r.screenLinked(ctx, members)
	return passed
}

// fragmentMember returns none for a module that cannot be renamed.
func fragmentMember(m *ir.Module, number int, passed *bool) []*batchMember {
	suffix := ".c" + strconv.Itoa(number) + "c" // a pass may add to it
	renamed, err := compose.WithSuffix(m, suffix)
	if err != nil {
		return nil
	}
	return []*batchMember{{passed: passed, suffix: suffix, module: renamed}}
}

// canBatch reports whether the best so far still shows the finding beside a copy of itself. It does not for a pass that merges functions.
func (r *reducer) canBatch(ctx context.Context) bool {
	if !r.batches && r.unbatchable != r.best {
		var shown [2]bool
		r.screenLinked(ctx, slices.Concat(fragmentMember(r.best.Module, 0, &shown[0]), fragmentMember(r.best.Module, 1, &shown[1])))
		r.batches, r.unbatchable = shown[0] && shown[1], r.best
	}
	return r.batches
}

// screenLinked leaves alone the members that it cannot check.
func (r *reducer) screenLinked(ctx context.Context, members []*batchMember) {
	if len(members) < 2 {
		return
	}
	linked := members[0].module.Fork()
	fitting, others := members[:1:1], []*batchMember{}
	for _, member := range members[1:] {
		if compose.Fits(linked, member.module) {
			compose.Link(linked, member.module)
			fitting = append(fitting, member)
		} else {
			others = append(others, member)
		}
	}
	defer r.screenLinked(ctx, others)
	if len(fitting) < 2 {
		return
	}
	linked.Compact()
	c := r.candidateOf(linked)
	options, _ := r.recordingOptions(c)
	report, err := checkFragment(ctx, c, options)
	if err != nil {
		const fewest = 6 // that are worth another run of opt
		if half := len(fitting) / 2; len(fitting) >= fewest && ctx.Err() == nil {
			r.screenLinked(ctx, fitting[:half])
			r.screenLinked(ctx, fitting[half:])
		}
		return
	}
	for _, member := range fitting {
		*member.passed = slices.ContainsFunc(report.Findings, func(f *finding.Finding) bool {
			return strings.Contains(f.Function, member.suffix) && r.isLike(r.best, f)
		})
	}
}
