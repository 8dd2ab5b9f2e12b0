package hunt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"weighbridge/internal/hunt/store"
	"weighbridge/internal/reduce"
)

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
