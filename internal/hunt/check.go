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
	"strings"

	"weighbridge/internal/engine"
	"weighbridge/internal/engine/interp"
	"weighbridge/internal/hunt/store"
	"weighbridge/internal/ir"
	"weighbridge/internal/job"
	"weighbridge/internal/llvm/toolchain"
)

// seedSteps is how many operations a csmith program may take. Nearly all that take more never
// end. Unlike a time limit, it gives the same answer on every machine and under any load.
const seedSteps = 20_000_000

// mostSpares is how many other programs are tried when a group's best example cannot be reduced.
const mostSpares = 3

// moduleName is the name of every program's module, so that no result depends on where a file lay.
const moduleName = "input.ll"

// detail is what a campaign keeps of an error. A list gives the program's real name before it.
func detail(err error) string { return strings.TrimPrefix(err.Error(), moduleName+": ") }

// doFor returns the store's Worker.Do for a campaign.
func (x *checker) doFor(db *store.Store, campaign string) store.Do {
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

func (x *checker) do(ctx context.Context, job store.Job) ([]store.Result, []byte, error) {
	if strings.HasPrefix(job.Tasks[0].Program, logPrefix) {
		results, err := x.doRecorded(ctx, job)
		return results, nil, cmp.Or(context.Cause(ctx), err)
	}
	results, module, err := x.attempt(ctx, job, false)
	if wasKilled(err) && ctx.Err() == nil { // by someone else, or for want of memory: only the second time is it a result
		results, module, err = x.attempt(ctx, job, true)
	}
	return results, module, cmp.Or(context.Cause(ctx), err)
}

func (x *checker) attempt(ctx context.Context, job store.Job, final bool) (results []store.Result, generated []byte, err error) {
	fatal := func(err error) bool { return ctx.Err() != nil || isMachineFault(err) || !final && wasKilled(err) }
	text := job.Module
	if seed, isSeed := seedOf(job.Tasks[0].Program); text == nil && isSeed {
		generated, err = x.generate(ctx, csmithArgs(seed))
		text = generated
	}
	var m *ir.Module
	if err == nil {
		m, err = ir.Parse(moduleName, string(text))
	}
	if err == nil && job.Module == nil {
		err = x.screen(ctx, m)
	}
	if fatal(err) {
		return nil, nil, err
	} else if err != nil {
		return job.End(cmp.Or(outcomeOf(err), store.Unusable), detail(err)), nil, nil
	}

	program, err := x.job.Open(ctx, m)
	if err != nil {
		return nil, nil, err
	}
	defer program.Close()
	for _, task := range job.Tasks {
		result := store.Result{Task: task, Outcome: store.Done}
		if task.Target == "" {
			err = x.check(ctx, program, &result)
		} else {
			result.Bundle, err = x.reduce(ctx, program, task)
		}
		if fatal(err) {
			return nil, nil, err
		} else if err != nil {
			result.Outcome, result.Detail = cmp.Or(outcomeOf(err), store.Failed), detail(err)
		}
		results = append(results, result)
	}
	return results, generated, nil
}

// screen finds out cheaply whether a csmith program ends.
func (x *checker) screen(ctx context.Context, m *ir.Module) error {
	limited := *x.job
	limited.Engine, limited.MaxSteps = interp.Name, cmp.Or(limited.MaxSteps, seedSteps)
	program, err := limited.Open(ctx, m)
	if err != nil {
		return err
	}
	defer program.Close()
	if err := program.Run(ctx); errors.Is(err, engine.ErrStepLimit) {
		return err
	}
	return context.Cause(ctx) // any other failure is for the campaign's own engine to find
}

// check fills in the sightings, also those before an error.
func (x *checker) check(ctx context.Context, program *job.Program, result *store.Result) error {
	report, err := program.Check(ctx, result.Pipeline)
	if report == nil {
		return err
	}
	if len(report.Unstable) > 0 {
		return errUnstable
	}
	examples := group(report.Findings)
	size := len(program.Module.String()) / 64
	if crash, ok := errors.AsType[*toolchain.OptError](err); ok && outcomeOf(err) == store.Crashed {
		signature := crashSignature(crash)
		examples[signature.ID()] = &groupFindings{example: example{Signature: signature}, findings: 1}
		if !wasKilled(err) { // the whole message has addresses and paths, which differ from run to run
			result.Outcome, result.Detail, err = store.Crashed, signature.Pass+": "+signature.Shape, nil
		}
	}
	return cmp.Or(err, addSightings(result, examples, size))
}

// addSightings enters the groups of a check. The size is that of its module.
func addSightings(result *store.Result, examples map[string]*groupFindings, size int) error {
	tieBreak := fnv.New32a()
	fmt.Fprint(tieBreak, result.Program, result.Pipeline)
	for _, id := range slices.Sorted(maps.Keys(examples)) {
		g := examples[id]
		text, err := json.Marshal(g.example)
		if err != nil {
			result.Sightings = nil
			return err
		}
		// The function's size decides how well an example reduces, and the module's how fast.
		rank := int64(4*g.size+size)<<32 | int64(tieBreak.Sum32())
		result.Sightings = append(result.Sightings, store.Sighting{Group: id, Findings: g.findings, Rank: rank, Example: string(text)})
	}
	return nil
}
