package store

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
)

// Best is the best example of a group.
type Best struct {
	Task            // Target is the group
	Name    string  // of the program
	Example string  // as its Sighting had it
	Reduced Outcome // empty until a reduction has ended
	Detail  string  // of that reduction
}

// Bests returns the best example of each group, by the groups' ids.
func (s *Store) Bests(ctx context.Context, campaign string) ([]Best, error) {
	fields := func(b *Best) []any {
		return []any{&b.Target, &b.Program, &b.Pipeline, &b.Example, &b.Name, &b.Reduced, &b.Detail}
	}
	bests, err := read(ctx, s, fields, `
		SELECT e.group_id, e.program, e.pipeline, e.example, t.name, coalesce(r.outcome, ''), coalesce(r.detail, '')
		FROM hunt_examples e
		JOIN hunt_tasks t ON (t.campaign, t.program, t.pipeline, t.target) = (e.campaign, e.program, e.pipeline, '')
		LEFT JOIN hunt_tasks r ON (r.campaign, r.program, r.pipeline, r.target) = (e.campaign, e.program, e.pipeline, e.group_id)
		WHERE e.campaign = $1 AND e.rank = (SELECT min(rank) FROM hunt_examples WHERE campaign = $1 AND group_id = e.group_id)`, campaign)
	// The two databases order text differently, so ties are broken here.
	slices.SortFunc(bests, func(a, b Best) int {
		return cmp.Or(cmp.Compare(a.Target, b.Target), cmp.Compare(a.Program, b.Program), cmp.Compare(a.Pipeline, b.Pipeline))
	})
	return slices.CompactFunc(bests, func(a, b Best) bool { return a.Target == b.Target }), err
}

// Spares returns jobs that would reduce the task's group in up to n other programs, those that show it most often first.
func (s *Store) Spares(ctx context.Context, campaign string, t Task, n int) ([]Job, error) {
	type spare struct {
		Task
		name     string
		findings int64
	}
	spares, err := read(ctx, s, func(s *spare) []any { return []any{&s.Program, &s.Pipeline, &s.Target, &s.name, &s.findings} }, `
		SELECT s.program, s.pipeline, s.group_id, t.name, s.findings FROM hunt_sightings s
		JOIN hunt_tasks t ON (t.campaign, t.program, t.pipeline, t.target) = (s.campaign, s.program, s.pipeline, '')
		WHERE s.campaign = $1 AND s.group_id = $2 AND s.program <> $3`, campaign, t.Target, t.Program)
	slices.SortFunc(spares, func(a, b spare) int {
		return cmp.Or(cmp.Compare(b.findings, a.findings), cmp.Compare(a.Program, b.Program), cmp.Compare(a.Pipeline, b.Pipeline))
	})
	var jobs []Job
	for _, spare := range spares {
		if err == nil && len(jobs) < n && !slices.ContainsFunc(jobs, func(j Job) bool { return j.Tasks[0].Program == spare.Program }) {
			job := Job{Name: spare.name, Tasks: []Task{spare.Task}}
			job.Module, err = s.Module(ctx, campaign, spare.Program)
			jobs = append(jobs, job)
		}
	}
	return jobs, err
}

// Bundle returns the files of a finished reduction, or nil.
func (s *Store) Bundle(ctx context.Context, campaign string, t Task) (files map[string][]byte, err error) {
	rows, err := read(ctx, s, only[[]byte], `
		SELECT bundle FROM hunt_tasks WHERE campaign = $1 AND program = $2 AND pipeline = $3 AND target = $4 AND bundle IS NOT NULL`,
		campaign, t.Program, t.Pipeline, t.Target)
	if err != nil || len(rows) == 0 || len(rows[0]) == 0 {
		return nil, err
	}
	text, err := decompress(rows[0])
	if err != nil {
		return nil, err
	}
	return files, json.Unmarshal(text, &files)
}

// Tally is how often a group was seen.
type Tally struct {
	Findings int64
	Programs int64
}

// Tallies counts each group of a campaign. Unless within is empty, only the
// checks count that were done in that other campaign too.
func (s *Store) Tallies(ctx context.Context, campaign, within string) (map[string]Tally, error) {
	type row struct {
		group string
		Tally
	}
	rows, err := read(ctx, s, func(r *row) []any { return []any{&r.group, &r.Findings, &r.Programs} }, `
		SELECT group_id, CAST(sum(findings) AS BIGINT), count(DISTINCT program) FROM hunt_sightings s
		WHERE campaign = $1 AND ($2 = '' OR EXISTS (
			SELECT 1 FROM hunt_tasks t
			WHERE (t.campaign, t.program, t.pipeline, t.target) = ($2, s.program, s.pipeline, '') AND t.outcome IN ('done', 'crashed')))
		GROUP BY group_id`, campaign, within)
	tallies := map[string]Tally{}
	for _, r := range rows {
		tallies[r.group] = r.Tally
	}
	return tallies, err
}

// SharedPrograms returns how many programs two campaigns both checked under some pipeline.
func (s *Store) SharedPrograms(ctx context.Context, a, b string) (int64, error) {
	rows, err := read(ctx, s, only[int64], `
		SELECT count(DISTINCT a.program) FROM hunt_tasks a
		JOIN hunt_tasks b ON (b.campaign, b.program, b.pipeline, b.target) = ($2, a.program, a.pipeline, '')
		WHERE a.campaign = $1 AND a.target = '' AND a.outcome IN ('done', 'crashed') AND b.outcome IN ('done', 'crashed')`, a, b)
	if err != nil {
		return 0, err
	}
	return rows[0], nil
}

// worstOutcomes gives each program the worst outcome of its checks. One without a result yet counts as the worst.
const worstOutcomes = `
	SELECT program, max(CASE outcome WHEN 'done' THEN 0 WHEN 'endless' THEN 1 WHEN 'unstable' THEN 2
		WHEN 'unusable' THEN 3 WHEN 'failed' THEN 4 WHEN 'crashed' THEN 5 ELSE 6 END) AS worst
	FROM hunt_tasks WHERE campaign = $1 AND target = '' GROUP BY program`

// Outcomes counts a campaign's programs, each once, by the worst outcome of its checks. The empty outcome is for those that wait.
func (s *Store) Outcomes(ctx context.Context, campaign string) (map[Outcome]int64, error) {
	rows, err := read(ctx, s, func(r *[2]int64) []any { return []any{&r[0], &r[1]} },
		`SELECT worst, count(*) FROM (`+worstOutcomes+`) AS programs GROUP BY worst`, campaign)
	outcomes := map[Outcome]int64{}
	for _, r := range rows {
		outcomes[[]Outcome{Done, Endless, Unstable, Unusable, Failed, Crashed, ""}[r[0]]] = r[1]
	}
	return outcomes, err
}

// Problem is a check that came to nothing.
type Problem struct {
	Name     string  `json:"program"`
	Pipeline string  `json:"pipeline"`
	Outcome  Outcome `json:"outcome"`
	Detail   string  `json:"detail"`
}

// Problems returns the checks that were skipped or failed, by name.
func (s *Store) Problems(ctx context.Context, campaign string) ([]Problem, error) {
	problems, err := read(ctx, s, func(p *Problem) []any { return []any{&p.Name, &p.Pipeline, &p.Outcome, &p.Detail} }, `
		SELECT name, pipeline, outcome, detail FROM hunt_tasks WHERE campaign = $1 AND target = '' AND outcome NOT IN ('', 'done')`, campaign)
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Pipeline, b.Pipeline))
	})
	return problems, err
}

// Pipelines returns the pipelines of a campaign's tasks, sorted.
func (s *Store) Pipelines(ctx context.Context, campaign string) ([]string, error) {
	pipelines, err := read(ctx, s, only[string], `SELECT DISTINCT pipeline FROM hunt_tasks WHERE campaign = $1`, campaign)
	slices.Sort(pipelines)
	return pipelines, err
}
