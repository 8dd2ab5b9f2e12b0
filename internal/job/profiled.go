package job

import (
	"context"

	"weighbridge/internal/check"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/load"
	"weighbridge/internal/llvm/record"
)

// LoadFor is Load for a known pipeline. If that is a default one, a profile is applied at its level, as clang would.
func (j *Job) LoadFor(ctx context.Context, pipeline string, inputs ...string) (*ir.Module, error) {
	return j.load(ctx, inputs, load.Options{
		Profile: j.Profile, Level: record.Level(pipeline), Warn: j.warn, Loaded: j.Loaded,
		AsEmitted: j.Hints && record.Level(pipeline) != "",
		Profiled:  func(m *ir.Module, use *load.Use) { j.uses.Store(m, use) },
	})
}

// optionsFor is checkOptions for one module. If LoadFor gave it a profile, a default pipeline is what clang would run next.
func (j *Job) optionsFor(ctx context.Context, m *ir.Module, pipeline string) (check.Options, error) {
	options, err := j.checkOptions(ctx, pipeline)
	llvm, isLLVM := options.Optimizer.(*record.Optimizer)
	if use, profiled := j.uses.Load(m); profiled && isLLVM {
		resumed := &record.Resumed{Optimizer: llvm, Loaded: m, CFlags: j.CFlags}
		resumed.Use, _ = use.(*load.Use)
		options.Optimizer = resumed
	}
	return options, err
}
