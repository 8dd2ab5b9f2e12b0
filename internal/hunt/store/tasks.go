package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"

	"github.com/riverqueue/river"
)

// Task is to check one program under one pipeline, or to reduce what that found.
type Task struct {
	Program  string // the same in every database
	Pipeline string
	Target   string // the group whose example is to be reduced; empty for a check
}

// Job is tasks on one program, which one worker does together.
type Job struct {
	Name   string // of the program, for people
	Tasks  []Task
	Module []byte // the program's IR, if workers cannot make it themselves
	// Refusal, if set, is why the program cannot be used. Its tasks are finished at once.
	Refusal string
}

// End returns the same outcome for each of the job's tasks.
func (j Job) End(outcome Outcome, detail string) []Result {
	results := make([]Result, len(j.Tasks))
	for i, t := range j.Tasks {
		results[i] = Result{Task: t, Outcome: outcome, Detail: detail}
	}
	return results
}

// Outcome is how a task ended.
type Outcome string

// The outcomes.
const (
	Done     Outcome = "done"
	Endless  Outcome = "endless"  // the program ran past a limit
	Unstable Outcome = "unstable" // it counts differently from run to run
	Unusable Outcome = "unusable" // it does not compile, link or run
	Crashed  Outcome = "crashed"  // the optimiser did
	Failed   Outcome = "failed"   // weighbridge did
)

// Result is what came of a task.
type Result struct {
	Task
	Outcome   Outcome
	Detail    string
	Sightings []Sighting
	Bundle    map[string][]byte // of a reduction: its files, by name
}

// Sighting is the findings of one task in one group.
type Sighting struct {
	Group    string
	Findings int
	Rank     int64  // the group's best example has the least
	Example  string // JSON, which the store does not read
}

// Known returns the tasks that the campaign has, finished or not, for the programs.
func (s *Store) Known(ctx context.Context, campaign string, programs []string) (map[Task]bool, error) {
	known := map[Task]bool{}
	for programs := range slices.Chunk(programs, mostListed) {
		args := arguments{campaign}
		query := `SELECT program, pipeline, target FROM hunt_tasks WHERE campaign = $1 AND program IN ` + list(&args, programs...)
		tasks, err := read(ctx, s, func(t *Task) []any { return []any{&t.Program, &t.Pipeline, &t.Target} }, query, args...)
		if err != nil {
			return nil, err
		}
		for _, t := range tasks {
			known[t] = true
		}
	}
	return known, nil
}

// Add queues the tasks that the campaign does not have yet.
func (s *Store) Add(ctx context.Context, campaign string, jobs []Job) error {
	client, err := river.NewClient(s.driver, &river.Config{Logger: quiet()})
	if err != nil || len(jobs) == 0 {
		return err
	}
	return s.transact(ctx, func(tx *sql.Tx) error {
		params := slices.Repeat([]river.InsertManyParams{{Args: jobArgs{}, InsertOpts: &river.InsertOpts{Queue: campaign, MaxAttempts: riverAttempts}}}, len(jobs))
		queued, err := client.InsertManyTx(ctx, tx, params)
		if err != nil {
			return err
		}
		// River's jobs are all alike, so their order does not matter; but they are fetched by id.
		ids := make([]int64, len(queued))
		for i, q := range queued {
			ids[i] = q.Job.ID
		}
		slices.Sort(ids)
		for i, job := range jobs {
			if err := addJob(ctx, tx, campaign, ids[i], job); err != nil {
				return err
			}
		}
		return nil
	})
}

// addJob ties tasks to a job of River's. If they are all there already, that job will find nothing to do.
func addJob(ctx context.Context, tx *sql.Tx, campaign string, id int64, job Job) error {
	var outcome Outcome
	if job.Refusal != "" {
		outcome = Unusable
	}
	for _, t := range job.Tasks {
		_, err := tx.ExecContext(ctx, `INSERT INTO hunt_tasks VALUES ($1, $2, $3, $4, $5, $6, $7, $8, NULL) ON CONFLICT DO NOTHING`,
			campaign, t.Program, t.Pipeline, t.Target, storable(job.Name), id, string(outcome), storable(job.Refusal))
		if err != nil {
			return err
		}
	}
	if job.Module == nil {
		return nil
	}
	return putModule(ctx, tx, campaign, job.Tasks[0].Program, job.Module)
}

// Withdraw takes the programs' unfinished tasks out of the campaign. A later Add brings them back.
func (s *Store) Withdraw(ctx context.Context, campaign string, programs []string) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		for programs := range slices.Chunk(programs, mostListed) {
			args := arguments{campaign}
			tasks := ` FROM hunt_tasks WHERE campaign = $1 AND outcome = '' AND program IN ` + list(&args, programs...)
			for _, statement := range []string{`DELETE FROM river_job WHERE state <> 'running' AND id IN (SELECT job` + tasks + `)`, `DELETE` + tasks} {
				if _, err := tx.ExecContext(ctx, statement, args...); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// UnfinishedPrograms returns the programs that have a task without a result.
func (s *Store) UnfinishedPrograms(ctx context.Context, campaign string) ([]string, error) {
	return read(ctx, s, only[string], `SELECT DISTINCT program FROM hunt_tasks WHERE campaign = $1 AND outcome = ''`, campaign)
}

// unfinished returns what is left of a job of River's.
func (s *Store) unfinished(ctx context.Context, campaign string, id int64) (job Job, err error) {
	job.Tasks, err = read(ctx, s, func(t *Task) []any { return []any{&t.Program, &t.Pipeline, &t.Target, &job.Name} }, `
		SELECT program, pipeline, target, name FROM hunt_tasks
		WHERE campaign = $1 AND job = $2 AND outcome = '' ORDER BY pipeline, target`, campaign, id)
	if err == nil && len(job.Tasks) > 0 {
		job.Module, err = s.Module(ctx, campaign, job.Tasks[0].Program)
	}
	return job, err
}

// record finishes those of the tasks that are not finished. It keeps the module if that holds a best example.
func (s *Store) record(ctx context.Context, campaign string, module []byte, results []Result) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		needed := false
		for _, r := range results {
			var bundle []byte
			if r.Bundle != nil {
				text, _ := json.Marshal(r.Bundle) // strings and bytes cannot fail
				bundle = compress(text)
			}
			first, err := affected(tx.ExecContext(ctx, `
				UPDATE hunt_tasks SET outcome = $5, detail = $6, bundle = $7
				WHERE campaign = $1 AND program = $2 AND pipeline = $3 AND target = $4 AND outcome = ''`,
				campaign, r.Program, r.Pipeline, r.Target, string(r.Outcome), storable(r.Detail), bundle))
			if err != nil {
				return err
			}
			if !first {
				continue
			}
			for sightings := range slices.Chunk(r.Sightings, mostListed) {
				best, err := addSightings(ctx, tx, campaign, r.Task, sightings)
				if err != nil {
					return err
				}
				needed = needed || best
			}
		}
		if !needed || module == nil {
			return nil
		}
		return putModule(ctx, tx, campaign, results[0].Program, module)
	})
}

// addSightings stores sightings, and reports whether one is the best of its group so far. It only
// appends, so workers never wait for each other. The best of all beats whatever it sees, in any order.
func addSightings(ctx context.Context, tx *sql.Tx, campaign string, t Task, sightings []Sighting) (bool, error) {
	rows, groups := arguments{}, make([]string, len(sightings))
	insert := `INSERT INTO hunt_sightings VALUES `
	for i, s := range sightings {
		groups[i], insert = s.Group, insert+list[any](&rows, campaign, t.Program, t.Pipeline, s.Group, s.Findings)+","
	}
	if _, err := tx.ExecContext(ctx, insert[:len(insert)-1], rows...); err != nil {
		return false, err
	}
	args := arguments{campaign}
	query := `SELECT group_id, min(rank) FROM hunt_examples WHERE campaign = $1 AND group_id IN ` + list(&args, groups...) + ` GROUP BY group_id`
	bests, err := scan(ctx, tx, func(s *Sighting) []any { return []any{&s.Group, &s.Rank} }, query, args...)
	if err != nil {
		return false, err
	}
	rankToBeat := map[string]int64{}
	for _, best := range bests {
		rankToBeat[best.Group] = best.Rank
	}
	anyBest := false
	for _, s := range sightings {
		if rank, found := rankToBeat[s.Group]; !found || s.Rank <= rank {
			anyBest = true
			_, err := tx.ExecContext(ctx, `INSERT INTO hunt_examples VALUES ($1, $2, $3, $4, $5, $6)`, campaign, s.Group, s.Rank, t.Program, t.Pipeline, s.Example)
			if err != nil {
				return false, err
			}
		}
	}
	return anyBest, nil
}
