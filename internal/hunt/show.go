package hunt

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"weighbridge/internal/engine"
	"weighbridge/internal/engine/native"
	"weighbridge/internal/hunt/store"
	"weighbridge/internal/ir"
	"weighbridge/internal/proc"
	"weighbridge/internal/reduce"
)

// reduce checks m again, and reduces the finding that stands for the task's group.
func (x *examiner) reduce(ctx context.Context, m *ir.Module, runner engine.Engine, task store.Task) (reduce.Bundle, error) {
	result := store.Result{Task: task}
	err := x.check(ctx, m, runner, &result)
	at := slices.IndexFunc(result.Sightings, func(s store.Sighting) bool { return s.Group == task.Target })
	if at < 0 {
		return nil, errors.Join(errors.New("a second check of the example did not show the group's finding"), err)
	}
	var e example
	if err := json.Unmarshal([]byte(result.Sightings[at].Example), &e); err != nil {
		return nil, err
	}
	if e.Kind == Crash {
		return x.crashBundle(ctx, m, runner, task.Pipeline)
	}
	options := reduce.Options{
		Check: x.checkOptions(task.Pipeline, runner), Finding: e.Finding.ID, Program: x.engineOptions(),
		Time: x.ReduceTime, OptFlags: x.settings.OptFlags,
	}
	if toolchain, err := x.Toolchain(ctx); err == nil && x.settings.Engine != "interp" {
		options.Witness = native.New(toolchain, options.Program)
		defer options.Witness.Close()
	}
	reduced, err := reduce.Run(ctx, m, options)
	if err != nil {
		return nil, err
	}
	return reduced.Files, nil
}

// crashBundle is the module on which the optimiser fails, whole: llvm-reduce is the tool for a crash.
func (x *examiner) crashBundle(ctx context.Context, m *ir.Module, runner engine.Engine, pipeline string) (reduce.Bundle, error) {
	m, err := profiled(ctx, m, runner)
	if err != nil {
		return nil, err
	}
	_, err = x.optimizer.Optimize(ctx, m, pipeline)
	message := "It fails only while its steps are recorded."
	if err != nil {
		message = err.Error()
	}
	command := proc.Quote(slices.Concat([]string{"opt"}, x.settings.OptFlags, []string{"-passes=" + pipeline, "-disable-output", reduce.BeforeFile}))
	indented := strings.ReplaceAll(command+"\n\n"+message, "\n", "\n    ")
	report := fmt.Sprintf("# opt of %s fails\n\n    %s\n", x.optimizer.Version(), indented)
	return reduce.Bundle{reduce.BeforeFile: []byte(m.String()), reduce.ReportFile: []byte(report)}, nil
}

// Show returns a group, named by its id or the start of it, and the bundle of its best example. If the
// campaign has not reduced that, this machine does. Unless a campaign is named, the latest with the group counts.
func Show(ctx context.Context, db *store.Store, m *Machine, campaignName, id string) (*Group, reduce.Bundle, error) {
	campaigns, err := findCampaigns(ctx, db, campaignName)
	if err != nil {
		return nil, nil, err
	}
	for _, c := range campaigns {
		groups, err := readGroups(ctx, db, c.ID)
		groups = slices.DeleteFunc(groups, func(g *Group) bool { return id == "" || !strings.HasPrefix(g.ID, strings.ToLower(id)) })
		switch {
		case err != nil:
			return nil, nil, err
		case len(groups) > 1:
			return nil, nil, fmt.Errorf("%d groups have an id that starts with %s", len(groups), id)
		case len(groups) == 1:
			files, err := bundleOf(ctx, db, m, c, groups[0])
			return groups[0], files, err
		}
	}
	return nil, nil, fmt.Errorf("%s has no group %q; `weighbridge hunt list` lists them", db, id)
}

func bundleOf(ctx context.Context, db *store.Store, m *Machine, c store.Campaign, g *Group) (reduce.Bundle, error) {
	task := g.best.Task
	if files, err := db.Bundle(ctx, c.ID, task); err != nil || files != nil {
		return files, err
	}
	x, err := m.join(ctx, c)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return nil, fmt.Errorf("the group is not reduced yet, which takes %s, and this is %s; %s", refusal.Needs, refusal.Has, refusal.Remedy)
	} else if err != nil {
		return nil, err
	}
	job := store.Job{Tasks: []store.Task{task}}
	if job.Module, err = db.Module(ctx, c.ID, task.Program); err != nil {
		return nil, err
	}
	m.notify("the group is not reduced yet; reducing it now")
	results, _, err := x.doFor(db, c.ID)(ctx, job)
	if err != nil {
		return nil, err
	}
	if results[0].Outcome != store.Done {
		return nil, errors.New(results[0].Detail)
	}
	g.Example.ReducedFrom = results[0].Detail
	return results[0].Bundle, nil
}
