package job

import (
	"context"
	"errors"
	"fmt"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/repair"
)

// CheckClaims reports what follows from a module's profile, and runs nothing. It returns what Program.Check does.
func (j *Job) CheckClaims(ctx context.Context, m *ir.Module, pipeline string) (*finding.Report, error) {
	options, err := j.checkOptions(ctx, pipeline)
	if err != nil {
		return nil, err
	}
	report, err := repair.Check(ctx, m, repair.CheckOptions{Options: options, Inject: j.Inject})
	if errors.Is(err, repair.ErrNoProfile) {
		err = fmt.Errorf("%s: %w%s", m.File, err, j.injectHint())
	}
	return report, err
}

func (j *Job) injectHint() string {
	if j.Inject {
		return ", and --inject found no way through any function"
	}
	return "; --inject makes one up"
}

// Repair optimises a module and puts right the weights that follow from its profile. For feed, see repair.Options.
func (j *Job) Repair(ctx context.Context, m *ir.Module, pipeline string, feed bool) (*repair.Result, error) {
	options, err := j.checkOptions(ctx, pipeline)
	if err != nil {
		return nil, err
	}
	result, err := repair.Repair(ctx, m, repair.Options{Options: options, Feed: feed})
	if err == nil && result.Unprofiled {
		j.warn(m.File + " has no profile, so there was nothing to repair; --profile or `weighbridge measure` gives it one")
	}
	return result, err
}
