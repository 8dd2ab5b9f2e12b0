package job

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"weighbridge/internal/bug"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/verify"
	"weighbridge/internal/llvm/lit"
	"weighbridge/internal/llvm/load"
	"weighbridge/internal/llvm/replay"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/runlog"
)

// command is a run of opt that is to be checked, or else why it cannot be.
type command struct {
	plan     *replay.Plan
	replayer *replayer
	inject   bool
	mayFail  bool // its test says so

	skip *skipError
}

// skipError is why a command is not checked.
type skipError struct {
	reason, detail string
	gap            bool // a log lacks what it should have
}

func (e *skipError) Error() string { return e.reason }

// skipFor keeps the first line of the cause, and what opt itself said first.
func skipFor(reason string, cause error) *skipError {
	detail, _, _ := strings.Cut(cause.Error(), "\n")
	if failed, isOpt := errors.AsType[*toolchain.OptError](cause); isOpt && failed.Message != "" {
		said, _, _ := strings.Cut(strings.TrimSpace(failed.Message), "\n")
		detail += " (" + said + ")"
	}
	return &skipError{reason: reason, detail: detail}
}

// Some of the reasons for skipping a command.
const (
	optFailed = "opt failed when it was wrapped"
	invalidIR = "is not valid IR"
)

// routineReasons are those of commands that healthy tests have, and that hide no finding.
var routineReasons = []string{finding.NoPipeline, finding.NoFunction, optFailed, compiledWithoutProfile, lit.MustFail, replay.ErrUnsafe.Error()}

// fileCheck is the check of one file's commands.
type fileCheck struct {
	*suite
	name    string
	done    map[string]bool     // the runs that have been checked
	sources map[string]*subject // by module, since making up a profile costs more than most pipelines
}

func (s *suite) checkFile(ctx context.Context, file suiteFile) (o outcome) {
	// One odd file among thousands must not cost the findings of the others.
	if o.panicked = bug.Catch(func() { s.checkCommands(ctx, file, &o) }); o.panicked != nil {
		o.skips = slices.Insert(o.skips, 0, finding.Skip{Reason: finding.Panicked, Detail: o.panicked.Error()})
	}
	return o
}

func (s *suite) checkCommands(ctx context.Context, file suiteFile, o *outcome) {
	f := &fileCheck{suite: s, name: file.name, done: map[string]bool{}, sources: map[string]*subject{}}
	for _, c := range file.commands() {
		switch report, err := f.checkCommand(ctx, c); {
		case err != nil:
			skip := explainSkip(err, c.mayFail)
			if o.skips = append(o.skips, finding.Skip{Reason: skip.reason, Detail: skip.detail}); skip.gap {
				o.incomplete++
			}
		case report != nil:
			o.reports = append(o.reports, report)
		}
	}
}

// checkCommand returns no report for a command that does what an earlier one did.
func (f *fileCheck) checkCommand(ctx context.Context, c command) (*finding.Report, error) {
	if c.skip != nil {
		return nil, c.skip
	}
	plan := c.plan
	switch {
	case f.pipeline != "":
		plan.SetPipeline(f.pipeline)
	case !plan.RunsPasses():
		return nil, &skipError{reason: finding.NoPipeline}
	case plan.Unsafe():
		return nil, &skipError{reason: replay.ErrUnsafe.Error()}
	}
	input, err := plan.Input(ctx)
	if err != nil {
		return nil, err
	}
	run := fmt.Sprintf("%x %p %t %q %q %q", sha256.Sum256(input), c.replayer, c.inject, plan.Preparation, plan.Passes, plan.Flags())
	if f.done[run] {
		return nil, nil
	}
	f.done[run] = true
	stage, err := plan.Stage(ctx)
	if err != nil {
		return nil, err
	}
	defer stage.Close()
	source, err := f.source(ctx, c, stage, input)
	if err != nil {
		return nil, err
	}
	options := c.replayer.options
	options.File, options.Pipeline, options.Optimizer = f.name, plan.Passes, c.replayer.optimizerFor(ctx, plan, stage)
	report, err := f.job.check(ctx, source, options)
	if err != nil {
		return nil, err
	}
	if f.visit != nil {
		f.visit(checkedCommand{c, stage, source, options, report})
	}
	for i := range report.Steps {
		report.Steps[i].OptFlags = plan.Flags()
	}
	return report, nil
}

// source returns the counts of the module that a command's passes start from.
func (f *fileCheck) source(ctx context.Context, c command, stage *replay.Stage, input []byte) (_ *subject, err error) {
	llvm := c.replayer.opt.LLVM
	if c.plan.Preparation != "" {
		input, err = stage.Run(ctx, f.name, input, c.plan.Preparation)
	} else if c.inject { // a profile that is made up for one data layout may be impossible under another
		input, err = c.plan.WithLayout(ctx, stage, f.name, input)
	}
	if err != nil {
		return nil, err
	}
	key := fmt.Sprint(sha256.Sum256(input), c.inject)
	if source := f.sources[key]; source != nil {
		return source, nil
	}
	m, err := f.read(ctx, input, llvm)
	if _, isOurs := errors.AsType[*skipError](err); isOurs && llvm != nil {
		// opt brings old IR up to date as it reads it.
		if current, refusal := stage.Run(ctx, f.name, input, ""); refusal == nil {
			m, err = f.read(ctx, current, llvm)
		}
	}
	if err != nil {
		return nil, err
	}
	// A pass may make a function, which then needs claims.
	if !f.job.Presence && !slices.ContainsFunc(m.Funcs(), func(fn *ir.Function) bool { return fn.Defined }) {
		return nil, &skipError{reason: finding.NoFunction}
	}
	j := *f.job
	j.Inject = c.inject
	source, err := j.readClaims(ctx, m)
	if err == nil {
		f.sources[key] = source
	}
	return source, err
}

func (f *fileCheck) read(ctx context.Context, data []byte, llvm *toolchain.Toolchain) (*ir.Module, error) {
	options := load.Options{Profile: f.job.Profile, Toolchain: func() (*toolchain.Toolchain, error) {
		if llvm != nil {
			return llvm, nil
		}
		return f.job.LLVM.Toolchain(ctx)
	}}
	m, err := load.Contents(ctx, f.name, data, options)
	if _, isSyntax := errors.AsType[*ir.SyntaxError](err); err != nil && !isSyntax && f.job.Profile != "" {
		return nil, skipFor("--profile cannot be applied to it", err)
	}
	if err == nil {
		err = m.LoadAll()
	}
	if err == nil {
		err = verify.Module(m)
	}
	if err != nil {
		return nil, skipFor(invalidIR, err)
	}
	return m, nil
}

func explainSkip(err error, mayFail bool) *skipError {
	if skip, isSkip := errors.AsType[*skipError](err); isSkip {
		return skip
	}
	failed, isOpt := errors.AsType[*toolchain.OptError](err)
	switch {
	case errors.Is(err, errNoProfile):
		return &skipError{reason: finding.NoProfile}
	case errors.Is(err, replay.ErrUnsafe):
		return &skipError{reason: replay.ErrUnsafe.Error()}
	case errors.Is(err, runlog.ErrDamaged):
		return &skipError{reason: runlog.Damaged, detail: err.Error(), gap: true}
	case !isOpt:
		return skipFor("its pipeline could not be followed", err)
	case mayFail:
		return skipFor(lit.MustFail, err)
	case failed.Failure == toolchain.Crashed:
		return skipFor("opt crashed", err)
	case failed.Failure == toolchain.TimedOut:
		return skipFor("opt took too long", err)
	case failed.Failure == toolchain.RejectedPipeline:
		return skipFor("opt rejects its pipeline or flags", err)
	}
	return skipFor("opt rejects its IR", err)
}
