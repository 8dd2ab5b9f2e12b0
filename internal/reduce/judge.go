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

// judge holds the best so far, and tests candidates for its place.
type judge struct {
	options  Options
	goal     goal
	pipeline string
	chained  bool // the pipeline has passes before the finding's

	best        *specimen
	earlier     []*specimen // some that were the best, the largest first
	notes       []string
	candidates  atomic.Int64
	engineInUse sync.Mutex
}

func (j *judge) note(format string, args ...any) {
	j.notes = append(j.notes, fmt.Sprintf(format, args...))
}

// adopt also keeps a few of the small modules that were the best, for consultWitness to go back to.
func (j *judge) adopt(s *specimen) {
	limit := smallProgram
	if len(j.earlier) > 0 {
		limit = shrink.Instructions(j.earlier[len(j.earlier)-1].Module) * 2 / 3
	}
	if j.best != nil && shrink.Instructions(j.best.Module) < limit {
		j.earlier = append(j.earlier, j.best)
	}
	j.best = s
	j.tell()
}

func (j *judge) tell() {
	if j.options.Progress != nil {
		j.options.Progress(Progress{shrink.Instructions(j.best.Module), int(j.candidates.Load())})
	}
}

// trialOf returns the trial of a candidate.
func (j *judge) trialOf(m *ir.Module) trial {
	like, wanted := j.best.finding, j.best.fault
	return trial{
		module: m, pipeline: j.pipeline, lastResort: j.best.rigour, steps: stepLimit(j.best.Program), mayFade: !j.best.lasting,
		accepts: func(f *finding.Finding) bool { return goalOf(f) == j.goal && sameSite(f, like) && faultOf(f) == wanted },
		prefers: func(f *finding.Finding) bool { return placeStem(f) == placeStem(like) },
	}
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

// Best is part of shrink.Judge.
func (j *judge) Best() shrink.Program { return j.best.Program }

// Output is part of shrink.Judge.
func (j *judge) Output(ctx context.Context, m *ir.Module) []byte {
	t := j.trialOf(m)
	t.steps += 100 * int64(shrink.Instructions(m)) // for printing the values
	return runOne(ctx, j.interpreter(t, lenient), m).Output
}

// Take is part of shrink.Judge.
func (j *judge) Take(ctx context.Context, modules []*ir.Module) bool {
	trials := make([]trial, len(modules))
	for i, m := range modules {
		trials[i] = j.trialOf(m)
	}
	return j.takeFirst(ctx, trials)
}

// takeFirst tests the first trial alone, since it mostly succeeds, and then the others on every core.
func (j *judge) takeFirst(ctx context.Context, trials []trial) bool {
	defer j.tell()
	for size := 1; len(trials) > 0 && ctx.Err() == nil; size = runtime.GOMAXPROCS(0) {
		shown := make([]*specimen, min(size, len(trials)))
		shrink.Each(len(shown), func(i int) {
			shown[i], _ = j.test(ctx, trials[i]) // one that cannot be checked will not do either
		})
		if i := slices.IndexFunc(shown, func(s *specimen) bool { return s != nil && (!s.unstable || j.best.unstable) }); i >= 0 {
			j.adopt(shown[i])
			return true
		}
		trials = trials[len(shown):]
	}
	return false
}
