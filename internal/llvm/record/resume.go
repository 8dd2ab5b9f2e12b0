package record

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/load"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// Resumed goes on where clang's pipeline was when it had read a profile: to it, "default<O2>" is the rest of that pipeline.
//
// The rest cannot be spelt exactly, since a pipeline's text leaves out the inliner's thresholds and more. So for
// the very module that was loaded, opt runs the whole pipeline again, and only the steps after the profile's are told.
type Resumed struct {
	*Optimizer
	Use    *load.Use
	Loaded *ir.Module
	CFlags []string
}

// Level returns "O2" for "default<O2>", and "" for a pipeline that is no default one.
func Level(pipeline string) string {
	for _, level := range []string{"O1", "O2", "O3", "Os", "Oz"} {
		if pipeline == "default<"+level+">" {
			return level
		}
	}
	return ""
}

// resumption is one run of opt that stands for a pipeline on a module.
type resumption struct {
	*Optimizer
	input     *ir.Module
	pipeline  string
	untold    string // the last pass whose steps are not told; empty if all are
	temporary string // a file to remove
}

func (r *Resumed) plan(ctx context.Context, m *ir.Module, pipeline string) (p resumption, err error) {
	p = resumption{Optimizer: r.Optimizer, input: m, pipeline: pipeline}
	level := Level(pipeline)
	if level == "" {
		return p, nil
	}
	flags := load.TuningFlags(level, r.CFlags)
	switch {
	case r.Use.Input != "" && r.Use.Level == level && r.isLoaded(m):
		path := r.Use.Path
		if p.input, err = ir.Parse(m.File, r.Use.Input); err == nil && r.Use.Indexed != nil {
			path, err = writeTemporary(r.Use.Indexed)
			p.temporary = path
		}
		p.pipeline, p.untold = r.Use.Prelude+pipeline+r.Use.Coda, r.Use.Pass
		flags = slices.Concat(flags, r.Use.Flags, []string{"-profile-file=" + path})
	case r.Use.Pass != "":
		p.pipeline = r.rest(ctx, pipeline, flags)
		if profile.Sampled(m) {
			flags = append(flags, "-icp-samplepgo")
		}
	}
	p.Optimizer = r.With(ctx, flags, r.options.Dir, r.options.Timeout)
	p.options.Warn = r.options.Warn
	return p, err
}

func (r *Resumed) isLoaded(m *ir.Module) bool {
	difference := ir.Diff(r.Loaded, m)
	return len(difference.Funcs)+len(difference.Globals) == 0 && profile.Present(m)
}

// rest spells the passes that follow the profile's.
func (r *Resumed) rest(ctx context.Context, pipeline string, flags []string) string {
	run := r.newRun(ir.NewModule(), pipeline)
	run.Flags = slices.Concat(run.Flags, flags, r.Use.Flags, []string{"-profile-file=" + r.Use.Path})
	expanded, err := run.ExpandPipeline(ctx)
	if _, rest, found := strings.Cut(expanded, ","+r.Use.Pass+","); found && err == nil && r.llvm.Major > 14 {
		return strings.TrimSuffix(rest, ",print")
	}
	// This opt cannot read back what it prints.
	return "require<profile-summary>,pgo-icall-prom,function(pgo-memop-opt)," + pipeline
}

func writeTemporary(data []byte) (string, error) {
	file, err := os.CreateTemp("", "weighbridge-*.profdata")
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	return file.Name(), errors.Join(err, file.Close())
}

func (p resumption) close() {
	if p.temporary != "" {
		os.Remove(p.temporary)
	}
}

// Optimize is part of step.Optimizer.
func (r *Resumed) Optimize(ctx context.Context, m *ir.Module, pipeline string) (*ir.Module, error) {
	p, err := r.plan(ctx, m, pipeline)
	defer p.close()
	if err != nil {
		return nil, err
	}
	return p.Optimize(ctx, p.input, p.pipeline)
}

// Record is part of step.Optimizer.
func (r *Resumed) Record(ctx context.Context, m *ir.Module, request step.Request) (*ir.Module, error) {
	p, err := r.plan(ctx, m, request.Pipeline)
	defer p.close()
	if err != nil {
		return nil, err
	}
	if request.Pipeline = p.pipeline; p.untold != "" {
		request = startingAfter(p.untold, request)
	}
	return p.Record(ctx, p.input, request)
}

// startingAfter returns a request that takes the module after a pass for the input.
func startingAfter(pass string, request step.Request) step.Request {
	untold, later := 0, request
	take := func(s *step.Step) ([]step.Weights, error) {
		if untold == 0 {
			if s.Pass != pass {
				return nil, nil
			}
			if untold = s.Index; request.Start == nil {
				return nil, nil
			}
			return nil, request.Start(s.After)
		}
		switch s.Index -= untold; {
		case request.Feed != nil:
			return request.Feed(s)
		case request.Step != nil:
			return nil, request.Step(s)
		}
		return nil, nil
	}
	if later.Start = nil; request.Feed != nil {
		later.Feed = take
	}
	later.Step = func(s *step.Step) error {
		_, err := take(s)
		return err
	}
	return later
}
