package job

import (
	"cmp"
	"context"
	"slices"
	"time"

	"weighbridge/internal/check"
	"weighbridge/internal/llvm/record"
	"weighbridge/internal/llvm/replay"
	"weighbridge/internal/step"
)

// testTimeout limits opt's run on one file of a suite, unless the options set a limit.
const testTimeout = 2 * time.Minute

// twinSteps is check.Options.TwinSteps for a suite. The functions of one test are mostly variations of each other.
const twinSteps = 2

// replayer checks commands with one optimiser.
type replayer struct {
	options   check.Options
	optimizer step.Optimizer
	opt       *replay.Opt
	err       error // why there is none
}

// replayer returns the one for the opt at path, or for the job's own optimiser if that is empty.
func (s *suite) replayer(ctx context.Context, path string) *replayer {
	if r := s.replayers[path]; r != nil {
		return r
	}
	j := *s.job
	if path != "" {
		j.LLVM, j.Optimizer = &LLVM{Opt: path}, nil
	}
	r := &replayer{opt: &replay.Opt{}}
	s.replayers[path] = r
	r.options, r.err = j.checkOptions(ctx, "")
	r.optimizer, r.options.Progress, r.options.TwinSteps = r.options.Optimizer, nil, twinSteps
	if _, isLLVM := r.optimizer.(*record.Optimizer); isLLVM {
		llvm, _ := j.LLVM.Toolchain(ctx) // the optimiser was made of it
		r.opt, r.err = replay.New(ctx, llvm, cmp.Or(j.OptTimeout, testTimeout))
	}
	return r
}

func (r *replayer) optimizerFor(ctx context.Context, plan *replay.Plan, stage *replay.Stage) step.Optimizer {
	opt, isLLVM := r.optimizer.(*record.Optimizer)
	if !isLLVM {
		return r.optimizer
	}
	opt = opt.With(ctx, slices.Concat(stage.Flags, plan.Legacy), stage.Dir, r.opt.Timeout)
	if plan.Legacy != nil {
		return record.Legacy{Optimizer: opt, Passes: plan.Legacy}
	}
	return opt
}
