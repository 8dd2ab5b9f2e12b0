package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
)

// Campaign is the work of one optimiser under one set of settings. Runs add programs and pipelines to it.
type Campaign struct {
	ID        string
	Optimizer string // "LLVM 22.1.8"
	Generator string // "csmith 2.3.0", or empty while it has no seeds
	Settings  string // JSON, which the store does not read
	// Unfinished is the number of its jobs that have no result yet.
	Unfinished int
}

// Begin finds or makes the campaign, and marks it as the latest.
func (s *Store) Begin(ctx context.Context, optimizer, generator, settings string) (Campaign, error) {
	c := Campaign{ID: fmt.Sprintf("%.4x", sha256.Sum256([]byte(optimizer+"\n"+settings))), Optimizer: optimizer, Settings: settings}
	err := s.transact(ctx, func(tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, `
			INSERT INTO hunt_campaigns VALUES ($1, $2, $3, $4, (SELECT coalesce(max(turn), 0) + 1 FROM hunt_campaigns))
			ON CONFLICT (id) DO UPDATE SET turn = excluded.turn, generator = coalesce(nullif(hunt_campaigns.generator, ''), excluded.generator)
			RETURNING generator`, c.ID, storable(optimizer), storable(generator), settings).Scan(&c.Generator)
		if err == nil && generator != "" && generator != c.Generator {
			return fmt.Errorf("its seeds are those of %s, and this machine has %s: use another database", c.Generator, generator)
		}
		return err
	})
	return c, err
}

// Campaigns returns all campaigns, the one that was run last first.
func (s *Store) Campaigns(ctx context.Context) ([]Campaign, error) {
	fields := func(c *Campaign) []any { return []any{&c.ID, &c.Optimizer, &c.Generator, &c.Settings, &c.Unfinished} }
	return read(ctx, s, fields, `
		SELECT id, optimizer, generator, settings,
			(SELECT count(DISTINCT job) FROM hunt_tasks WHERE campaign = id AND outcome = '')
		FROM hunt_campaigns ORDER BY turn DESC, id`)
}

// Progress is what a live display needs. It is cheap to ask for, however large the campaign.
type Progress struct {
	Unfinished int // jobs
	Groups     int
}

// Progress returns where a campaign stands.
func (s *Store) Progress(ctx context.Context, campaign string) (Progress, error) {
	rows, err := read(ctx, s, func(p *Progress) []any { return []any{&p.Unfinished, &p.Groups} }, `SELECT
		(SELECT count(DISTINCT job) FROM hunt_tasks WHERE campaign = $1 AND outcome = ''),
		(SELECT count(DISTINCT group_id) FROM hunt_examples WHERE campaign = $1)`, campaign)
	if err != nil {
		return Progress{}, err
	}
	return rows[0], nil
}

// Module returns the IR that was stored for a program, or nil.
func (s *Store) Module(ctx context.Context, campaign, program string) ([]byte, error) {
	rows, err := read(ctx, s, only[[]byte], `SELECT module FROM hunt_modules WHERE campaign = $1 AND program = $2`, campaign, program)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	return decompress(rows[0])
}

func putModule(ctx context.Context, tx *sql.Tx, campaign, program string, module []byte) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO hunt_modules VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, campaign, program, compress(module))
	return err
}

// HasUnfinished reports whether any task of the campaign lacks a result.
func (s *Store) HasUnfinished(ctx context.Context, campaign string) (bool, error) {
	jobs, err := read(ctx, s, only[int64], `SELECT job FROM hunt_tasks WHERE campaign = $1 AND outcome = '' LIMIT 1`, campaign)
	return len(jobs) > 0, err
}
