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
	"weighbridge/internal/profile"
	"weighbridge/internal/repair"
)

// CheckClaims reports what follows from a module's profile, and runs nothing. It returns what Program.Check does.
func (j *Job) CheckClaims(ctx context.Context, m *ir.Module, pipeline string) (*finding.Report, error) {
	source, options, err := j.prepareClaims(ctx, m, pipeline)
	if err != nil {
		return nil, err
	}
	return j.check(ctx, source, options)
}

func (j *Job) prepareClaims(ctx context.Context, m *ir.Module, pipeline string) (*subject, check.Options, error) {
	options, err := j.optionsFor(ctx, m, pipeline)
	if err != nil {
		return nil, options, err
	}
	source, err := j.readClaims(ctx, m)
	if errors.Is(err, errNoProfile) {
		err = fmt.Errorf("%s: %w%s", m.File, err, j.injectHint())
	}
	return source, options, err
}

var errNoProfile = errors.New("there is no profile")

// readClaims readies a module that is not run.
func (j *Job) readClaims(ctx context.Context, m *ir.Module) (*subject, error) {
	s, m, err := newSubject(m)
	if err != nil || j.Hints {
		return s, err
	}
	if s.Source, err = j.unrunSource(ctx, m); err != nil {
		return nil, err
	}
	if read, fromClaims := s.Source.(*claims.Source); fromClaims && read.Empty() && !j.Presence && !s.hadPlaceholders && !profile.HasEstimates(m) {
		return nil, errNoProfile
	}
	return s, nil
}

func (j *Job) unrunSource(ctx context.Context, m *ir.Module) (measure.Source, error) {
	if !j.Inject {
		return claims.Read(m, j.Tolerance)
	}
	made, err := inject.Profile(ctx, m)
	switch {
	case err != nil:
		return nil, err
	case made.Mixed:
		return claims.ReadMixed(made, j.Tolerance)
	case len(made.Injected) > 0:
		return runs.OfCalls(made), nil
	}
	if made, err = made.Guess(j.Tolerance); err != nil {
		return nil, err
	}
	return claims.ReadMixed(made, j.Tolerance)
}

func (j *Job) injectHint() string {
	if j.Inject {
		return ", and --inject found no way through any function"
	}
	return "; --inject makes one up"
}

// Repair optimises a module and puts right the weights that follow from its profile. For feed, see repair.Options.
func (j *Job) Repair(ctx context.Context, m *ir.Module, pipeline string, feed bool) (*repair.Result, error) {
	options, err := j.optionsFor(ctx, m, pipeline)
	if err != nil {
		return nil, err
	}
	result, err := repair.Repair(ctx, m, repair.Options{Options: options, Feed: feed})
	if err == nil && result.Unprofiled {
		j.warn(m.File + " has no profile, so there was nothing to repair; --profile or `weighbridge measure` gives it one")
	}
	return result, err
}
