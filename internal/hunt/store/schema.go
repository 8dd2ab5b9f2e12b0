package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/riverqueue/river/rivermigrate"
)

// ErrNoCampaign is a database that is missing or empty.
var ErrNoCampaign = errors.New("no campaign is there; start one with `weighbridge hunt run`")

// migrations take the schema from each version to the next. Append to them; never edit one.
// Their SQL suits both databases.
func migrations() [][]string {
	return [][]string{{
		`CREATE TABLE hunt_schema (version INTEGER NOT NULL)`,
		`INSERT INTO hunt_schema VALUES (0)`,
		`CREATE TABLE hunt_campaigns (
			id TEXT PRIMARY KEY, optimizer TEXT NOT NULL, generator TEXT NOT NULL, settings TEXT NOT NULL,
			turn BIGINT NOT NULL)`, // the campaign that was run last has the highest turn
		`CREATE TABLE hunt_tasks (
			campaign TEXT NOT NULL, program TEXT NOT NULL, pipeline TEXT NOT NULL, target TEXT NOT NULL,
			name TEXT NOT NULL, job BIGINT NOT NULL, outcome TEXT NOT NULL, detail TEXT NOT NULL, bundle BYTEA,
			PRIMARY KEY (campaign, program, pipeline, target))`,
		`CREATE INDEX hunt_tasks_unfinished ON hunt_tasks (campaign, job) WHERE outcome = ''`,
		`CREATE TABLE hunt_modules (
			campaign TEXT NOT NULL, program TEXT NOT NULL, module BYTEA NOT NULL, PRIMARY KEY (campaign, program))`,
		`CREATE TABLE hunt_sightings (
			campaign TEXT NOT NULL, program TEXT NOT NULL, pipeline TEXT NOT NULL, group_id TEXT NOT NULL,
			findings BIGINT NOT NULL, PRIMARY KEY (campaign, program, pipeline, group_id))`,
		`CREATE TABLE hunt_examples (
			campaign TEXT NOT NULL, group_id TEXT NOT NULL, rank BIGINT NOT NULL, program TEXT NOT NULL,
			pipeline TEXT NOT NULL, example TEXT NOT NULL, PRIMARY KEY (campaign, group_id, rank, program, pipeline))`,
	}}
}

// prepare checks the schema, before anything is written, then updates it.
func (s *Store) prepare(ctx context.Context, mode Mode) error {
	migrator, err := rivermigrate.New(s.driver, &rivermigrate.Config{Logger: quiet()})
	if err != nil {
		return err
	}
	steps, riverSteps := migrations(), migrator.AllVersions()
	latest := versions{len(steps), riverSteps[len(riverSteps)-1].Version}
	// Each step is a transaction, so of two processes that race, one fails and finds the work done.
	for failures := 0; ; failures++ {
		found, unknown := s.versions(ctx)
		switch {
		case unknown != nil:
			return unknown
		case found.ours > latest.ours || found.river > latest.river:
			return fmt.Errorf("it was written by a later weighbridge (schema %v; this one knows %v), and was left as it is", found, latest)
		case found == latest:
			return nil
		case found.ours == 0 && mode == MustExist:
			return ErrNoCampaign
		case failures == 20:
			return fmt.Errorf("updating the schema: %w", err)
		}
		if err = s.migrate(ctx, steps, found.ours); err == nil {
			_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		}
		if err != nil && !sleep(ctx, 100*time.Millisecond) {
			return context.Cause(ctx)
		}
	}
}

type versions struct{ ours, river int }

func (v versions) String() string { return fmt.Sprintf("%d with River's %d", v.ours, v.river) }

func (s *Store) versions(ctx context.Context) (v versions, err error) {
	tables, err := column[string](ctx, s.db, s.dialect.tables)
	if err != nil {
		return v, err
	}
	if slices.Contains(tables, "hunt_schema") {
		err = s.db.QueryRowContext(ctx, `SELECT version FROM hunt_schema`).Scan(&v.ours)
	} else if s.isSQLite() && len(tables) > 0 {
		err = errors.New("it is some other program's database, and was left as it is")
	}
	if err == nil && slices.Contains(tables, "river_migration") {
		err = s.db.QueryRowContext(ctx, `SELECT coalesce(max(version), 0) FROM river_migration`).Scan(&v.river)
	}
	return v, err
}

func (s *Store) migrate(ctx context.Context, steps [][]string, from int) error {
	if s.isSQLite() {
		// With a write-ahead log, `hunt list` can read while a campaign runs.
		if _, err := s.db.ExecContext(ctx, `PRAGMA journal_mode = wal`); err != nil {
			return err
		}
	}
	for version := from; version < len(steps); version++ {
		err := s.once(ctx, func(tx *sql.Tx) error {
			for _, statement := range steps[version] {
				if _, err := tx.ExecContext(ctx, statement); err != nil {
					return err
				}
			}
			changed, err := affected(tx.ExecContext(ctx, `UPDATE hunt_schema SET version = $1 WHERE version = $2`, version+1, version))
			if err == nil && !changed {
				return errors.New("another process is updating it")
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
