package reduce

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/reduce/shrink"
)

// smallProgram is the number of instructions up to which one more test costs little.
const smallProgram = 10_000

// reducer holds the best so far, and tests candidates for its place.
type reducer struct {
	options  Options
	goal     goal
	pipeline string
	chained  bool // the pipeline has passes before the finding's
	uncut    bool // the best so far began as the whole program

	batches     bool        // a fragment has shown the finding in a batch
	unbatchable *reproducer // the last that failed to

	best        *reproducer
	earlier     []*reproducer // some that were the best, the largest first
	notes       []string
	tested      atomic.Int64
	engineInUse sync.Mutex
}

func (r *reducer) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// adopt also keeps a few of the small modules that were the best, for crossCheck to go back to.
func (r *reducer) adopt(shown *reproducer) {
	limit := smallProgram
	if len(r.earlier) > 0 {
		limit = shrink.Instructions(r.earlier[len(r.earlier)-1].Module) * 2 / 3
	}
	if r.best != nil && r.best.basis == programRun && shrink.Instructions(r.best.Module) < limit {
		r.earlier = append(r.earlier, r.best)
	}
	r.best = shown
	r.tell()
}

func (r *reducer) tell() {
	if r.options.Progress != nil {
		r.options.Progress(Progress{shrink.Instructions(r.best.Module), int(r.tested.Load())})
	}
}

// candidateOf returns m as a candidate that must show what the best so far does.
func (r *reducer) candidateOf(m *ir.Module) candidate {
	best := r.best
	return candidate{
		module: m, basis: best.basis, fewCalls: best.fewCalls, pipeline: r.pipeline, lastResort: best.mode, steps: stepLimit(best.Program), mayFade: !best.lasting,
		accepts: func(f *finding.Finding) bool { return sameSite(f, best.finding) && r.isLike(best, f) },
		prefers: func(f *finding.Finding) bool { return placeStem(f) == placeStem(best.finding) },
	}
}

// isLike reports whether a finding is the fault of another reproducer, with no less evidence.
func (r *reducer) isLike(other *reproducer, f *finding.Finding) bool {
	return goalOf(f) == r.goal && keepsEvidence(f, other.finding) && faultOf(f) == other.fault
}

// stepLimit lets a candidate run some times longer than p, so that endless loops are cut off soon.
func stepLimit(p shrink.Program) int64 {
	const opsPerInstr, slack = 32, 100_000
	steps := float64(slack)
	for name, counts := range p.Counts {
		if f := p.Module.Func(name); f != nil {
			steps += opsPerInstr * float64(profile.Sum(counts)) * float64(f.NumInstrs()) / float64(len(counts))
		}
	}
	return int64(min(steps, firstStepLimit))
}

// Best is part of shrink.Tester.
func (r *reducer) Best() shrink.Program { return r.best.Program }

// Output is part of shrink.Tester.
func (r *reducer) Output(ctx context.Context, m *ir.Module) []byte {
	c := r.candidateOf(m)
	c.steps += 100 * int64(shrink.Instructions(m)) // for printing the values
	return runOne(ctx, r.interpreter(c, lenient), m).Output
}

// Take is part of shrink.Tester.
func (r *reducer) Take(ctx context.Context, modules []*ir.Module) bool {
	candidates := make([]candidate, len(modules))
	for i, m := range modules {
		candidates[i] = r.candidateOf(m)
	}
	return r.takeFirst(ctx, candidates)
}

// takeFirst tests the first candidate alone, since it mostly succeeds, and then the others on every core.
func (r *reducer) takeFirst(ctx context.Context, candidates []candidate) bool {
	defer r.tell()
	for size := 1; len(candidates) > 0 && ctx.Err() == nil; size = runtime.GOMAXPROCS(0) {
		results := make([]*reproducer, min(size, len(candidates)))
		shrink.Each(len(results), func(i int) {
			results[i], _ = r.test(ctx, candidates[i]) // one that cannot be checked will not do either
		})
		if i := slices.IndexFunc(results, func(shown *reproducer) bool { return shown != nil && (!shown.doubtful || r.best.doubtful) }); i >= 0 {
			r.adopt(results[i])
			return true
		}
		candidates = candidates[len(results):]
	}
	return false
}
