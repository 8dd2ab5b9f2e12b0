package main

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"weighbridge/internal/check"
	"weighbridge/internal/hunt"
	"weighbridge/internal/hunt/pgtest"
	"weighbridge/internal/hunt/store"
	"weighbridge/internal/job"
)

// queue runs a real campaign on each database, then the same number of results with no work behind them.
func queue(l *lab) error {
	server, err := pgtest.Start(l.ctx)
	if err != nil {
		return err
	}
	defer server.Close()
	header("database", "one program, one core", "cores idle in a campaign", "empty jobs a second", "queue's share", "cores it feeds")
	for _, name := range []string{"SQLite", "Postgres"} {
		location := filepath.Join(l.dir, "hunt.db")
		if name == "Postgres" {
			if location, err = server.NewDatabase(l.ctx); err != nil {
				return err
			}
		}
		if err := l.queueRow(name, location); err != nil {
			return err
		}
	}
	return nil
}

func (l *lab) queueRow(name, location string) error {
	const programs = 40
	db, err := store.Open(l.ctx, location, store.Create)
	if err != nil {
		return err
	}
	defer db.Close()
	cores := runtime.GOMAXPROCS(0)
	machine := &hunt.Machine{LLVM: l.job.LLVM, Jobs: cores}
	summary, err := hunt.Run(l.ctx, func() (*store.Store, error) { return db, nil }, machine, hunt.Plan{
		Seeds: &hunt.Seeds{First: 1, Last: programs}, Pipelines: []string{"default<O2>", "default<O3>"}, NoReduce: true,
		Settings: job.Settings{Tolerance: check.DefaultTolerance},
	})
	if err != nil {
		return err
	}
	tallies, err := db.Tallies(l.ctx, summary.Campaign, "")
	if err != nil {
		return err
	}
	sightings := 0
	for _, tally := range tallies {
		sightings += int(tally.Programs)
	}
	rate, err := emptyJobs(l.ctx, db, sightings/programs+1)
	if err != nil {
		return err
	}
	// The empty jobs had all cores to themselves, so this is the most that one can cost.
	program, job := summary.Working.Seconds()/programs, float64(cores)/rate
	idle := 1 - summary.Working.Seconds()/summary.Offered.Seconds()
	row(name, summary.Working/programs, fmt.Sprintf("%.1f%%", 100*idle), fmt.Sprintf("%.0f", rate),
		fmt.Sprintf("%.1f%%", 100*job/(job+program)), fmt.Sprintf("%.0f", rate*program))
	return nil
}

// emptyJobs returns how many jobs a second go from Add to their recorded results, each with two checks that show some groups.
func emptyJobs(ctx context.Context, db *store.Store, groups int) (float64, error) {
	const jobs, workers = 2000, 4
	campaign, err := db.Begin(ctx, "none", "", "{}")
	if err != nil {
		return 0, err
	}
	all := make([]store.Job, jobs)
	for i := range all {
		name := fmt.Sprint(i)
		all[i] = store.Job{Name: name, Tasks: []store.Task{{Program: name, Pipeline: "a"}, {Program: name, Pipeline: "b"}}}
	}
	example := strings.Repeat("x", 600)
	var do store.Do = func(_ context.Context, job store.Job) ([]store.Result, []byte, error) {
		results := job.End(store.Done, "")
		var rank int64
		_, err := fmt.Sscan(job.Name, &rank)
		for i := range results {
			for group := range groups {
				results[i].Sightings = append(results[i].Sightings, store.Sighting{Group: fmt.Sprint(group), Findings: 1, Rank: rank * 7919 % jobs, Example: example})
			}
		}
		return results, nil, err
	}

	start := time.Now()
	if err := db.Add(ctx, campaign.ID, all); err != nil {
		return 0, err
	}
	serving, stop := context.WithCancel(ctx)
	defer stop()
	group, serving := errgroup.WithContext(serving)
	for range workers {
		group.Go(func() error { return db.Serve(serving, store.Worker{Campaign: campaign.ID, Jobs: 4, Do: do}) })
	}
	for busy := true; busy && err == nil; time.Sleep(50 * time.Millisecond) {
		busy, err = db.HasUnfinished(serving, campaign.ID)
	}
	rate := jobs / time.Since(start).Seconds()
	stop()
	if err := group.Wait(); err != nil {
		return 0, err
	}
	return rate, err
}
