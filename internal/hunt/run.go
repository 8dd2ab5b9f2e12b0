package hunt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"
	"time"

	"weighbridge/internal/bug"
	"weighbridge/internal/hunt/store"
	"weighbridge/internal/ir"
	"weighbridge/internal/job"
)

// Plan says what one run adds to a campaign.
type Plan struct {
	Seeds     *Seeds // may be nil
	Corpus    string // a directory, or empty
	Pipelines []string
	Settings  job.Settings

	Time     time.Duration // for all of it; zero is no limit
	NoReduce bool
	NoWork   bool           // only feed the queue, and leave its jobs to others
	Progress func(Progress) // may be nil
}

// Progress is how far a run has come.
type Progress struct {
	Reducing    bool   // Done and Total count groups, not programs
	Done, Total uint64 // with what earlier runs did; Total is 0 if the seeds have no end
	Rate        float64
	Groups      int
	Left        time.Duration // 0 if it is not known
}

// Summary is what a run did.
type Summary struct {
	Campaign string
	TimeUp   bool
	// Working is the time that this process spent on programs, summed over its cores, and
	// Offered is the time that those cores were there for. The rest is the queue's, or idle.
	Working, Offered time.Duration
}

const (
	// ahead is how many jobs the queue holds, so that seeds without end take no room.
	ahead = 2000
	// feedSize is how many programs are added at once; the first can start while the rest are added.
	feedSize = 100
	// checkingShare is the part of a time limit for checks. The rest is for reductions.
	checkingShare = 0.8
)

var errTimeUp = errors.New("the time is up")

// runner is one `hunt run`.
type runner struct {
	db       *store.Store
	x        *checker
	plan     Plan
	campaign string
	deadline time.Time // zero if there is none

	mine    map[string]bool // the programs of the present phase
	working atomic.Int64    // nanoseconds
	offered time.Duration
}

// Run adds the plan's programs to the campaign of its settings, and waits until they are checked and
// their groups reduced. It skips what is done, so it may be repeated after any kind of end.
func Run(ctx context.Context, open func() (*store.Store, error), m *Machine, plan Plan) (summary Summary, err error) {
	start := time.Now()
	r := &runner{plan: plan}
	corpus, generator, err := r.prepare(ctx, m)
	if err != nil {
		return summary, err
	}
	optimizer, err := m.optimizerName(ctx)
	if err != nil {
		return summary, err
	}
	if err := refuseOtherLLVM(corpus, optimizer); err != nil {
		return summary, err
	}
	if r.db, err = open(); err != nil {
		return summary, err
	}
	settings, err := json.Marshal(plan.Settings)
	if err != nil {
		return summary, err
	}
	campaign, err := r.db.Begin(ctx, optimizer, generator, string(settings))
	if err != nil {
		return summary, err
	}
	r.campaign = campaign.ID

	var checksEnd time.Time
	if plan.Time > 0 {
		r.deadline, checksEnd = start.Add(plan.Time), start.Add(time.Duration(checkingShare*float64(plan.Time)))
		if plan.NoReduce {
			checksEnd = r.deadline
		}
	}
	err = r.phase(ctx, checksEnd, func(ctx context.Context) error { return r.checkAll(ctx, corpus) })
	timeUp := errors.Is(err, errTimeUp)
	if (err == nil || timeUp) && !plan.NoReduce {
		err = r.phase(ctx, r.deadline, r.reduceAll)
	}
	if errors.Is(err, errTimeUp) {
		timeUp, err = true, nil
	}
	return Summary{Campaign: r.campaign, TimeUp: timeUp, Working: time.Duration(r.working.Load()), Offered: r.offered}, err
}

// prepare finds what is wrong with the plan or the machine before the database is touched.
func (r *runner) prepare(ctx context.Context, m *Machine) (corpus []program, generator string, err error) {
	if r.plan.Corpus != "" {
		if corpus, err = readCorpus(r.plan.Corpus); err != nil {
			return nil, "", err
		}
	}
	if r.x, err = m.newChecker(ctx, r.plan.Settings); err != nil {
		return nil, "", err
	}
	empty, err := ir.Parse("empty.ll", "")
	for _, pipeline := range r.plan.Pipelines {
		if err == nil {
			_, err = r.x.job.Optimizer.Optimize(ctx, empty, pipeline)
		}
	}
	if err == nil && r.plan.Seeds != nil {
		generator, err = r.x.csmith(ctx)
	}
	return corpus, generator, err
}

// phase works on the queue until lead returns or the time is up. Then it takes back the jobs that
// it leaves undone, so that neither workers nor a run on other programs go on with them.
func (r *runner) phase(ctx context.Context, end time.Time, lead func(context.Context) error) error {
	r.mine = map[string]bool{}
	limited, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if !end.IsZero() {
		defer time.AfterFunc(time.Until(end), func() { stop(errTimeUp) }).Stop()
	}
	served := make(chan struct{})
	bug.Go(func() {
		defer close(served)
		if !r.plan.NoWork {
			start := time.Now()
			if err := r.db.Serve(limited, store.Worker{Campaign: r.campaign, Jobs: r.x.Jobs, Lease: r.x.Lease, Do: r.do, Panicked: r.x.notePanic}); err != nil {
				stop(err)
			}
			r.offered += time.Since(start) * time.Duration(r.x.Jobs)
		}
	})
	err := lead(limited)
	if err != nil {
		err = cmp.Or(context.Cause(limited), err)
	}
	stop(nil)
	<-served
	if err == nil {
		return nil
	}
	tidying, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	left, _ := r.db.UnfinishedPrograms(tidying, r.campaign) // if the database is away, the next run finishes them
	_ = r.db.Withdraw(tidying, r.campaign, slices.DeleteFunc(left, func(key string) bool { return !r.mine[key] }))
	return err
}

func (r *runner) do(ctx context.Context, job store.Job) ([]store.Result, []byte, error) {
	start := time.Now()
	defer func() { r.working.Add(int64(time.Since(start))) }()
	return r.x.doFor(r.db, r.campaign)(ctx, job)
}

func (r *runner) checkAll(ctx context.Context, corpus []program) error {
	total := uint64(len(corpus))
	if seeds := r.plan.Seeds; seeds != nil {
		if total += seeds.Last - seeds.First + 1; seeds.Last == LastSeed && seeds.First < LastSeed {
			total = 0
		}
	}
	next, stop := iter.Pull(allPrograms(corpus, r.plan.Seeds))
	defer stop()
	return r.follow(ctx, Progress{Total: total}, func() (taken, added int, err error) {
		var programs []program
		for len(programs) < feedSize {
			p, more := next()
			if !more {
				break
			}
			r.mine[p.key], programs = true, append(programs, p)
			if (p.path != "" || p.unit != nil) && len(programs) >= r.x.Jobs { // files take long to compile
				break
			}
		}
		jobs, err := r.jobsFor(ctx, programs)
		if err != nil {
			return 0, 0, err
		}
		return len(programs), len(jobs), r.db.Add(ctx, r.campaign, jobs)
	})
}

// jobsFor returns jobs for the checks that the campaign lacks. Files are compiled
// here, where their headers are, so that workers need nothing but the database.
func (r *runner) jobsFor(ctx context.Context, programs []program) ([]store.Job, error) {
	keys := make([]string, len(programs))
	for i, p := range programs {
		keys[i] = p.key
	}
	known, err := r.db.Known(ctx, r.campaign, keys)
	if err != nil {
		return nil, err
	}
	jobs := make([]store.Job, len(programs))
	var compilers bug.Group
	for i, p := range programs {
		job := &jobs[i]
		job.Name = p.name
		pipelines, read := r.plan.Pipelines, func() ([]byte, error) { return compile(ctx, r.x.job, p.path) }
		if p.unit != nil {
			pipelines, read = []string{p.unit.Passes}, func() ([]byte, error) { return p.unit.Parcel(ctx) }
		}
		for _, pipeline := range pipelines {
			if task := (store.Task{Program: p.key, Pipeline: pipeline}); !known[task] {
				job.Tasks = append(job.Tasks, task)
			}
		}
		if (p.path != "" || p.unit != nil) && len(job.Tasks) > 0 {
			compilers.Go(func() (err error) {
				job.Module, err = read()
				if err != nil && ctx.Err() == nil && !isMachineFault(err) && !wasKilled(err) {
					job.Refusal, err = err.Error(), nil
				}
				return err
			})
		}
	}
	err = compilers.Wait()
	return slices.DeleteFunc(jobs, func(job store.Job) bool { return len(job.Tasks) == 0 }), err
}

func (r *runner) reduceAll(ctx context.Context) error {
	groups, err := readGroups(ctx, r.db, r.campaign)
	if err != nil {
		return err
	}
	groups = slices.DeleteFunc(groups, func(g *Group) bool { return !g.IsBug() })
	var jobs []store.Job
	for _, g := range groups {
		if r.mine[g.best.Program] = true; g.best.Reduced == "" {
			jobs = append(jobs, store.Job{Name: g.best.Name, Tasks: []store.Task{g.best.Task}})
		}
	}
	return r.follow(ctx, Progress{Reducing: true, Total: uint64(len(groups))}, func() (taken, added int, err error) {
		taken, added, err = len(groups), len(jobs), r.db.Add(ctx, r.campaign, jobs)
		groups, jobs = nil, nil
		return taken, added, err
	})
}

// follow keeps the queue full until feed takes nothing more, and reports progress until the queue is empty.
func (r *runner) follow(ctx context.Context, progress Progress, feed func() (taken, added int, err error)) error {
	start := time.Now()
	state, err := r.db.Progress(ctx, r.campaign)
	taken, queued, exhausted := 0, state.Unfinished, false
	for ; err == nil; state, err = r.db.Progress(ctx, r.campaign) {
		progress.Done, progress.Groups = uint64(max(0, taken-state.Unfinished)), state.Groups
		progress.Rate = float64(max(0, queued-state.Unfinished)) / time.Since(start).Seconds()
		r.report(progress)
		pause := 250 * time.Millisecond
		switch {
		case !exhausted && state.Unfinished <= ahead-feedSize:
			more, added, err := feed()
			if err != nil {
				return err
			}
			taken, queued, exhausted, pause = taken+more, queued+added, more == 0, 0
		case state.Unfinished == 0:
			return nil
		case state.Unfinished <= r.x.Jobs:
			pause /= 5 // the end is near
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
	return fmt.Errorf("following the campaign: %w", err)
}

func (r *runner) report(p Progress) {
	if r.plan.Progress == nil {
		return
	}
	const longest = 1000 * time.Hour
	if p.Rate > 0 && p.Total > p.Done {
		p.Left = time.Duration(min(float64(p.Total-p.Done)/p.Rate, longest.Seconds()) * float64(time.Second))
	}
	if limit := max(time.Until(r.deadline), 0); !r.deadline.IsZero() && (p.Left == 0 || limit < p.Left) {
		p.Left = limit
	}
	r.plan.Progress(p)
}
