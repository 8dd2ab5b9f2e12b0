package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"weighbridge/internal/bug"

	"github.com/riverqueue/river"
)

const (
	// DefaultLease is how long a job may go without a sign of life before another worker gets it.
	DefaultLease = 10 * time.Second

	// mostAttempts ends a job that kills each worker that takes it. River must never give up by itself.
	mostAttempts  = 12
	riverAttempts = 30000
)

// jobArgs is empty: the rows of hunt_tasks say what a job is.
type jobArgs struct{}

func (jobArgs) Kind() string { return "weighbridge_hunt" }

// River logs each failed poll of a server that is away; Store.Notify says so once.
func quiet() *slog.Logger { return slog.New(slog.DiscardHandler) }

// Worker does the jobs of one campaign.
type Worker struct {
	Campaign string
	Jobs     int           // how many at a time
	Lease    time.Duration // zero means DefaultLease
	Do       Do
	Panicked func(Job, *bug.Panic) // is told of a job that made Do panic; may be nil
}

// Do returns a result for each task, and the program's IR if the job came without. An
// error is the machine's fault, not the job's: the job goes back, and the worker stops.
type Do func(context.Context, Job) (results []Result, module []byte, err error)

// Serve works on the campaign's queue until ctx ends or Do fails. Jobs in hand go back to the queue.
func (s *Store) Serve(ctx context.Context, w Worker) error {
	if w.Lease == 0 {
		w.Lease = DefaultLease
	}
	serving, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	server := &server{store: s, worker: w, stop: stop, processes: processTable(), inHand: map[int64]bool{}}
	workers := river.NewWorkers()
	river.AddWorker(workers, server)
	client, err := river.NewClient(s.driver, &river.Config{
		ID:      fmt.Sprintf("%s %d %.8s", cmp.Or(server.processes, "unknown"), os.Getpid(), rand.Text()),
		Queues:  map[string]river.QueueConfig{w.Campaign: {MaxWorkers: min(w.Jobs, river.QueueNumWorkersMax)}},
		Workers: workers, Logger: quiet(), PollOnly: true,

		FetchCooldown: river.FetchCooldownMin, FetchPollInterval: 200 * time.Millisecond,
		CompletedJobRetentionPeriod: time.Minute,
		JobTimeout:                  -1, // the programs that a job starts have limits, and leases replace River's rescuer
	})
	if err != nil {
		return err
	}
	if err = server.rescue(serving); err == nil {
		err = s.patiently(serving, func() error { return client.Start(serving) })
	}
	if err == nil {
		for err == nil && sleep(serving, w.Lease/10) {
			if err = server.renew(serving); err == nil {
				err = server.rescue(serving)
			}
		}
		stop(err)
		select {
		case <-client.Stopped():
		case <-time.After(w.Lease): // the database is away; others will find our jobs abandoned
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil
	case serving.Err() != nil:
		return context.Cause(serving)
	}
	return err
}

// server is River's worker.
type server struct {
	river.WorkerDefaults[jobArgs]
	store     *Store
	worker    Worker
	stop      context.CancelCauseFunc
	processes string // see processTable

	mu     sync.Mutex
	inHand map[int64]bool
}

func (s *server) Work(ctx context.Context, queued *river.Job[jobArgs]) error {
	s.mu.Lock()
	s.inHand[queued.ID] = true
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.inHand, queued.ID)
	}()
	if err := s.work(ctx, queued); err != nil {
		s.stop(err)
		return river.JobSnooze(0) // back to the queue, and no attempt is counted
	}
	return nil
}

func (s *server) work(ctx context.Context, queued *river.Job[jobArgs]) error {
	job, err := s.store.unfinished(ctx, s.worker.Campaign, queued.ID)
	if err != nil || len(job.Tasks) == 0 {
		return err
	}
	var results []Result
	var module []byte
	if queued.Attempt > mostAttempts {
		results = job.End(Failed, fmt.Sprintf("%d workers died while they had this program", mostAttempts))
	} else if results, module, err = s.do(ctx, job); err != nil {
		return err
	}
	return s.store.record(ctx, s.worker.Campaign, module, results)
}

// do turns a panic into a result, so that one odd program does not end a campaign.
func (s *server) do(ctx context.Context, job Job) (results []Result, module []byte, err error) {
	if caught := bug.Catch(func() { results, module, err = s.worker.Do(ctx, job) }); caught != nil {
		if s.worker.Panicked != nil {
			s.worker.Panicked(job, caught)
		}
		return job.End(Failed, caught.Error()), nil, nil
	}
	return results, module, err
}

// renew gives a sign of life for the jobs in hand.
func (s *server) renew(ctx context.Context) error {
	s.mu.Lock()
	ids := slices.Collect(maps.Keys(s.inHand))
	s.mu.Unlock()
	return s.updateRunning(ctx, `attempted_at = `+s.store.dialect.now, ids)
}

// rescue puts abandoned jobs back in the queue. River would wait for the longest that a job
// may take; we wait for a lease, and not at all for a process that we can see is gone.
func (s *server) rescue(ctx context.Context) error {
	type running struct {
		id      int64
		worker  string
		expired bool
	}
	d := s.store.dialect
	jobs, err := read(ctx, s.store, func(r *running) []any { return []any{&r.id, &r.worker, &r.expired} }, fmt.Sprintf(
		`SELECT id, coalesce(%s, ''), attempted_at < %s FROM river_job WHERE state = 'running' AND queue = $1`,
		d.lastWorker, fmt.Sprintf(d.secondsAgo, s.worker.Lease.Seconds())), s.worker.Campaign)
	if err != nil {
		return err
	}
	var abandoned []int64
	for _, job := range jobs {
		if job.expired || isGone(job.worker, s.processes) {
			abandoned = append(abandoned, job.id)
		}
	}
	return s.updateRunning(ctx, `state = 'available'`, abandoned)
}

func (s *server) updateRunning(ctx context.Context, assignment string, ids []int64) error {
	for ids := range slices.Chunk(ids, mostListed) {
		var args arguments
		statement := `UPDATE river_job SET ` + assignment + ` WHERE state = 'running' AND id IN ` + list(&args, ids...)
		err := s.store.transact(ctx, func(tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, statement, args...)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
