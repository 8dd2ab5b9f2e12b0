package hunt

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"weighbridge/internal/build"
	"weighbridge/internal/hunt/store"
	"weighbridge/internal/proc"
	"weighbridge/internal/reduce"
	"weighbridge/internal/runlog"
)

// logPrefix begins the key of a program that is a compiler's recorded pipeline. Its module is a parcel of package build.
const logPrefix = "log:"

// readLog lists the pipelines that compilers left in a log. One whose counts have grown is another program.
func readLog(dir string) ([]program, error) {
	log, err := runlog.Open(dir)
	if err != nil {
		return nil, err
	}
	runs, err := log.Runs()
	if err != nil {
		return nil, fmt.Errorf("cannot read the log: %w", err)
	}
	var programs []program
	seen := map[string]bool{}
	for _, run := range runs {
		for _, p := range run.Pipelines {
			if run.Status != 0 || run.Signal != 0 || seen[p.Code] {
				continue
			}
			key := fmt.Sprintf("%s%.12x", logPrefix, sha256.Sum256(fmt.Append(nil, p.Steps, log.HashOfCounts(p.Code))))
			seen[p.Code], programs = true, append(programs, program{key: key, name: p.Source, unit: build.UnitOf(log, run, p, p.Source)})
		}
	}
	if programs == nil {
		return nil, fmt.Errorf("the log %s holds no pipeline of a compiler; `weighbridge check` replays the commands of opt", dir)
	}
	return programs, nil
}

// refuseOtherLLVM keeps the groups of a campaign to the optimiser that it is named after.
func refuseOtherLLVM(corpus []program, optimizer string) error {
	for _, p := range corpus {
		if p.unit != nil && !strings.HasPrefix(optimizer+" ", p.unit.LLVM+" ") {
			return fmt.Errorf("%s was compiled with %s, and the campaign would be one of %s: choose that with --opt", p.name, p.unit.LLVM, optimizer)
		}
	}
	return nil
}

// doRecorded does the tasks on a recorded pipeline.
func (x *checker) doRecorded(ctx context.Context, job store.Job) ([]store.Result, error) {
	unit, err := build.Unpack(job.Module)
	if err != nil {
		return job.End(store.Unusable, err.Error()), nil //nolint:nilerr // it is the task's outcome
	}
	checked, err := x.job.CheckBuild(ctx, []*build.Unit{unit}, true)
	if err != nil {
		return nil, err
	}
	if len(checked.Failures) > 0 && !errors.Is(checked.Failures[0].Err, build.ErrNoFunction) {
		return job.End(store.Failed, checked.Failures[0].Err.Error()), nil
	}
	results := job.End(store.Done, "")
	for i := range results {
		result := &results[i]
		if err = addSightings(result, group(checked.Report.Findings), len(job.Module)/64); err == nil && result.Target != "" {
			result.Bundle, err = stepBundle(ctx, unit, result)
			result.Sightings = nil
		}
		if err != nil {
			result.Outcome, result.Detail = store.Failed, err.Error()
		}
	}
	return results, nil
}

// stepBundle is the module on both sides of the step that a group's example blames, whole.
func stepBundle(ctx context.Context, unit *build.Unit, result *store.Result) (reduce.Bundle, error) {
	e, err := exampleOf(result)
	if err != nil {
		return nil, err
	}
	s, err := unit.Step(ctx, e.Finding.Step)
	if err != nil {
		return nil, err
	}
	command := proc.Quote([]string{"weighbridge", "check", reduce.BeforeFile, "--no-run", "--passes", s.Pipeline})
	report := fmt.Sprintf("# %s\n\nIn %s, by %s. The functions that never ran are stubs.\n\n    %s\n", e.Finding.CauseInWords(), unit.File, unit.LLVM, command)
	return reduce.Bundle{reduce.BeforeFile: []byte(s.Before.String()), reduce.AfterFile: []byte(s.After.String()), reduce.ReportFile: []byte(report)}, nil
}

// exampleOf returns what a check found of the group that its task is to reduce.
func exampleOf(result *store.Result) (e example, err error) {
	at := slices.IndexFunc(result.Sightings, func(s store.Sighting) bool { return s.Group == result.Target })
	if at < 0 {
		return e, errors.New("a second check of the example did not show the group's finding")
	}
	err = json.Unmarshal([]byte(result.Sightings[at].Example), &e)
	return e, err
}
