package hunt

import (
	"context"
	"errors"
	"time"

	"weighbridge/internal/bug"
	"weighbridge/internal/hunt/store"
)

// lookInterval is how often a worker looks which campaigns have jobs.
const lookInterval = time.Second

// Work does the jobs of the database's campaigns, the latest first, until ctx ends or, if idleLimit is
// not zero, there has been no job for that long. If it must refuse all that have jobs, it returns a *Refusal.
func Work(ctx context.Context, db *store.Store, m *Machine, idleLimit time.Duration) error {
	w := &worker{db: db, machine: m, checkers: map[string]*checker{}}
	for lastBusy := time.Now(); ; {
		campaign, err := w.choose(ctx)
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // an interrupt is how a worker is meant to end
		case err != nil:
			return err
		case campaign != "":
			if err := w.serve(ctx, campaign); err != nil {
				return err
			}
			lastBusy = time.Now()
			continue
		case idleLimit > 0 && time.Since(lastBusy) >= idleLimit:
			return nil
		}
		select {
		case <-ctx.Done():
		case <-time.After(lookInterval / 4):
		}
	}
}

type worker struct {
	db       *store.Store
	machine  *Machine
	checkers map[string]*checker // by campaign
}

// choose returns the latest campaign that has jobs for this machine, or "".
func (w *worker) choose(ctx context.Context) (string, error) {
	campaigns, err := w.db.Campaigns(ctx)
	if err != nil {
		return "", err
	}
	var refused []error
	for _, c := range campaigns {
		if c.Unfinished == 0 {
			continue
		}
		err := w.accept(ctx, c)
		if err == nil {
			for _, refusal := range refused {
				w.machine.notify("%v", refusal)
			}
			return c.ID, nil
		}
		if !errors.As(err, new(*Refusal)) {
			return "", err
		}
		refused = append(refused, err)
	}
	return "", errors.Join(refused...)
}

func (w *worker) accept(ctx context.Context, c store.Campaign) (err error) {
	x := w.checkers[c.ID]
	if x == nil {
		if x, err = w.machine.join(ctx, c); err != nil {
			return err
		}
	}
	if c.Generator != "" {
		version, err := x.csmith(ctx)
		if err != nil {
			return err
		}
		if version != c.Generator {
			return &Refusal{c.ID, c.Generator, version, "a seed would give another program"}
		}
	}
	if w.checkers[c.ID] == nil {
		w.checkers[c.ID] = x
		w.machine.notify("working on campaign %s (%s) in %s", c.ID, c.Optimizer, w.db)
	}
	return nil
}

// serve works on a campaign until it has no unfinished job.
func (w *worker) serve(ctx context.Context, campaign string) error {
	serving, stop := context.WithCancel(ctx)
	defer stop()
	bug.Go(func() {
		defer stop() // on an error too: choose meets it again, and reports it
		for {
			select {
			case <-serving.Done():
				return
			case <-time.After(lookInterval):
			}
			if busy, _ := w.db.HasUnfinished(serving, campaign); !busy {
				return
			}
		}
	})
	return w.db.Serve(serving, store.Worker{
		Campaign: campaign, Jobs: w.machine.Jobs, Lease: w.machine.Lease, Do: w.checkers[campaign].doFor(w.db, campaign), Panicked: w.machine.notePanic,
	})
}
