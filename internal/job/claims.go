package job

import (
	"context"
	"errors"
	"fmt"

	"weighbridge/internal/check"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/measure/claims"
	"weighbridge/internal/measure/inject"
	"weighbridge/internal/measure/runs"
	"weighbridge/internal/repair"
)

// CheckClaims reports what follows from a module's profile, and runs nothing. It returns what Program.Check does.
func (j *Job) CheckClaims(ctx context.Context, m *ir.Module, pipeline string) (*finding.Report, error) {
	options, err := j.checkOptions(ctx, pipeline)
	if err != nil {
		return nil, err
	}
	source, err := j.readClaims(ctx, m)
	if errors.Is(err, errNoProfile) {
		err = fmt.Errorf("%s: %w%s", m.File, err, j.injectHint())
	}
	if err != nil {
		return nil, err
	}
	return check.Run(ctx, source, options)
}

var errNoProfile = errors.New("there is no profile")

// readClaims returns the source of counts for a module that is not run.
func (j *Job) readClaims(ctx context.Context, m *ir.Module) (measure.Source, error) {
	if !j.Inject {
		return unlessEmpty(claims.Read(m, j.Tolerance))
	}
	made, err := inject.Profile(ctx, m)
	switch {
	case err != nil:
		return nil, err
	case made.Mixed:
		return unlessEmpty(claims.ReadMixed(made, j.Tolerance))
	case len(made.Injected) == 0:
		return nil, errNoProfile
	}
	return runs.OfCalls(made), nil
}

func unlessEmpty(source *claims.Source, err error) (measure.Source, error) {
	if err == nil && source.Empty() {
		err = errNoProfile
	}
	return source, err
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
