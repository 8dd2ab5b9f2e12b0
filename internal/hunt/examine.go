package hunt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"

	"weighbridge/internal/check"
	"weighbridge/internal/engine"
	"weighbridge/internal/engine/interp"
	"weighbridge/internal/hunt/store"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/toolchain"
)

// seedSteps is how many operations a csmith program may take. Nearly all that take more never
// end. Unlike a time limit, it gives the same answer on every machine and under any load.
const seedSteps = 20_000_000

// mostSpares is how many other programs are tried when a group's best example cannot be reduced.
const mostSpares = 3

// doFor returns the store's Worker.Do for a campaign.
func (x *examiner) doFor(db *store.Store, campaign string) store.Do {
	return func(ctx context.Context, job store.Job) ([]store.Result, []byte, error) {
		results, module, err := x.do(ctx, job)
		if err != nil || job.Tasks[0].Target == "" || results[0].Outcome == store.Done {
			return results, module, err
		}
		spares, err := db.Spares(ctx, campaign, job.Tasks[0], mostSpares)
		if err != nil {
			return nil, nil, err
		}
		for _, spare := range spares {
			other, _, err := x.do(ctx, spare)
			if err != nil {
				return nil, nil, err
			}
			if other[0].Outcome == store.Done {
				return []store.Result{{Task: job.Tasks[0], Outcome: store.Done, Detail: spare.Name, Bundle: other[0].Bundle}}, nil, nil
			}
		}
		return results, nil, nil
	}
}

func (x *examiner) do(ctx context.Context, job store.Job) ([]store.Result, []byte, error) {
	results, module, err := x.attempt(ctx, job, false)
	if wasKilled(err) && ctx.Err() == nil { // by someone else, or for want of memory: only the second time is it a result
		results, module, err = x.attempt(ctx, job, true)
	}
	return results, module, cmp.Or(context.Cause(ctx), err)
}

func (x *examiner) attempt(ctx context.Context, job store.Job, final bool) (results []store.Result, generated []byte, err error) {
	fatal := func(err error) bool { return ctx.Err() != nil || isMachineFault(err) || !final && wasKilled(err) }
	text := job.Module
	if seed, isSeed := seedOf(job.Tasks[0].Program); text == nil && isSeed {
		generated, err = x.generate(ctx, csmithArgs(seed), x.settings.CFlags)
		text = generated
	}
	var m *ir.Module
	if err == nil {
		m, err = ir.Parse("input.ll", string(text))
	}
	if err == nil && job.Module == nil {
		err = x.screen(ctx, m)
	}
	if fatal(err) {
		return nil, nil, err
	} else if err != nil {
		return job.End(cmp.Or(outcomeOf(err), store.Unusable), err.Error()), nil, nil
	}

	runner, err := x.openEngine(ctx, x.engineOptions())
	if err != nil {
		return nil, nil, err
	}
	defer runner.Close()
	for _, task := range job.Tasks {
		result := store.Result{Task: task, Outcome: store.Done}
		if task.Target == "" {
			err = x.check(ctx, m, runner, &result)
		} else {
			result.Bundle, err = x.reduce(ctx, m, runner, task)
		}
		if fatal(err) {
			return nil, nil, err
		} else if err != nil {
			result.Outcome, result.Detail = cmp.Or(outcomeOf(err), store.Failed), err.Error()
		}
		results = append(results, result)
	}
	return results, generated, nil
}

// screen finds out cheaply whether a csmith program ends.
func (x *examiner) screen(ctx context.Context, m *ir.Module) error {
	options := x.engineOptions()
	options.MaxSteps = cmp.Or(options.MaxSteps, seedSteps)
	runner := interp.New(options)
	defer runner.Close()
	results, err := runner.Run(ctx, []*ir.Module{m})
	if err == nil && errors.Is(results[0].Err, engine.ErrStepLimit) {
		return results[0].Err
	}
	return err
}

// check fills in the sightings, also those before an error.
func (x *examiner) check(ctx context.Context, m *ir.Module, runner engine.Engine, result *store.Result) error {
	report, err := check.Run(ctx, m, x.checkOptions(result.Pipeline, runner))
	if report == nil {
		return err
	}
	if len(report.Unstable) > 0 {
		return errUnstable
	}
	examples, groupErr := group(report.Findings)
	size := len(m.String()) / 64
	if crash, ok := errors.AsType[*toolchain.OptError](err); ok && outcomeOf(err) == store.Crashed {
		signature := crashSignature(crash)
		examples[signature.ID()] = &gathered{example: example{Signature: signature}, findings: 1}
		if !wasKilled(err) { // the whole message has addresses and paths, which differ from run to run
			result.Outcome, result.Detail, err = store.Crashed, signature.Pass+": "+signature.Shape, nil
		}
	}
	tieBreak := fnv.New32a()
	fmt.Fprint(tieBreak, result.Program, result.Pipeline)
	for _, id := range slices.Sorted(maps.Keys(examples)) {
		g := examples[id]
		text, jsonErr := json.Marshal(g.example)
		groupErr = cmp.Or(groupErr, jsonErr)
		// The function's size decides how well an example reduces, and the module's how fast.
		rank := int64(4*g.size+size)<<32 | int64(tieBreak.Sum32())
		result.Sightings = append(result.Sightings, store.Sighting{Group: id, Findings: g.findings, Rank: rank, Example: string(text)})
	}
	if groupErr != nil {
		result.Sightings = nil
	}
	return cmp.Or(err, groupErr)
}
