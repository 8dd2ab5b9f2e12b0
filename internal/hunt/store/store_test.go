package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"weighbridge/internal/bug"
	"weighbridge/internal/hunt/pgtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, location string) *Store {
	t.Helper()
	s, err := Open(t.Context(), location, Create)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func programs(from, to int) (jobs []Job) {
	for i := from; i <= to; i++ {
		name := fmt.Sprint("p", i)
		jobs = append(jobs, Job{Name: name, Tasks: []Task{{Program: name, Pipeline: "O2"}, {Program: name, Pipeline: "O3"}}})
	}
	return jobs
}

// find gives program N three findings in the group "all" and one in "odd" or "even". The greatest N is the best.
func find(_ context.Context, job Job) ([]Result, []byte, error) {
	var n int64
	_, _ = fmt.Sscanf(job.Name, "p%d", &n)
	results := job.End(Done, "")
	for i := range results {
		results[i].Sightings = []Sighting{{"all", 3, -n, job.Name}, {[]string{"even", "odd"}[n%2], 1, -n, job.Name}}
	}
	return results, []byte("module of " + job.Name), nil
}

// finish serves with the workers until the campaign has no unfinished job.
func finish(t *testing.T, s *Store, workers ...Worker) {
	t.Helper()
	limited, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	group, ctx := errgroup.WithContext(limited)
	for _, w := range workers {
		group.Go(func() error { return s.Serve(ctx, w) })
	}
	progress, err := Progress{Unfinished: 1}, error(nil)
	for ; err == nil && progress.Unfinished > 0; sleep(ctx, 10*time.Millisecond) {
		progress, err = s.Progress(ctx, workers[0].Campaign)
	}
	cancel()
	if err := errors.Join(err, group.Wait()); err != nil {
		t.Fatal(err)
	}
}

func wantEachOnce(t *testing.T, s *Store, campaign string, n int64) {
	t.Helper()
	want := map[string]Tally{"all": {6 * n, n}, "even": {n, n / 2}, "odd": {n, n / 2}}
	if got := must(s.Tallies(t.Context(), campaign, "")); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	best, name := must(s.Bests(t.Context(), campaign))[0], fmt.Sprint("p", n)
	if module := must(s.Module(t.Context(), campaign, best.Program)); best.Task != (Task{name, "O2", "all"}) || string(module) != "module of "+name {
		t.Errorf("the best is %+v with %q, want %s", best, module, name)
	}
}

func TestBothDatabases(t *testing.T) {
	server := must(pgtest.Start(t.Context()))
	defer server.Close()
	for name, test := range map[string]func(*testing.T, string){
		"counts once": testCountsOnce, "rescues": testRescues, "gives up": testGivesUp, "withdraws": testWithdraws,
		"compares": testCompares, "later schema": testLaterSchema, "racing opens": testRacingOpens, "migrates": testMigrates,
	} {
		t.Run("sqlite/"+name, func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "a b?c#d.db")) })
		t.Run("postgres/"+name, func(t *testing.T) { test(t, must(server.NewDatabase(t.Context()))) })
	}
	t.Run("postgres/restart", func(t *testing.T) {
		s := open(t, must(server.NewDatabase(t.Context())))
		c := begin(t, s, "LLVM 1", programs(1, 40))
		var done atomic.Int32
		w := Worker{Campaign: c, Jobs: 2, Lease: time.Second, Do: func(ctx context.Context, job Job) ([]Result, []byte, error) {
			if done.Add(1) == 10 {
				if err := server.Restart(ctx); err != nil {
					return nil, nil, err
				}
			}
			return find(ctx, job)
		}}
		finish(t, s, w, w, w)
		wantEachOnce(t, s, c, 40)
	})
	t.Run("postgres/password", func(t *testing.T) {
		good := must(server.NewDatabase(t.Context()))
		if name := open(t, good).String(); strings.Contains(name, pgtest.Password) || !strings.Contains(name, "hunter@") {
			t.Errorf("the database is called %s", name)
		}
		for _, bad := range []string{
			strings.Replace(good, "@", "x@", 1), strings.Replace(good, "/hunt", "/none", 2), good + "&connect_timeout=soon",
			strings.Replace(good, "hunter:", "hunter:12/", 1), strings.Replace(good, "hunter:", "hunter:%zz", 1),
			strings.Replace(good, "postgres", "postgress", 1), strings.Replace(good, "://", ":/", 1),
			"host=" + t.TempDir() + " password=" + pgtest.Password,
		} {
			if _, err := Open(t.Context(), bad, Create); err == nil || strings.Contains(err.Error(), pgtest.Password) {
				t.Errorf("%s: got %v", bad, err)
			}
		}
	})
}

func begin(t *testing.T, s *Store, optimizer string, jobs []Job) string {
	t.Helper()
	c := must(s.Begin(t.Context(), optimizer, "", "{}"))
	if err := s.Add(t.Context(), c.ID, jobs); err != nil {
		t.Fatal(err)
	}
	return c.ID
}

func testCountsOnce(t *testing.T, location string) {
	s := open(t, location)
	begin(t, s, "LLVM 1", programs(1, 20))
	c := begin(t, s, "LLVM 1", append(programs(11, 30), Job{Name: "bad\x00\xff'", Tasks: []Task{{Program: "bad"}}, Refusal: "no\x00 main"}))
	w := Worker{Campaign: c, Jobs: 3, Do: find}
	finish(t, s, w, w)
	results, module, _ := find(t.Context(), programs(7, 7)[0])
	if err := s.record(t.Context(), c, module, results); err != nil {
		t.Fatal(err)
	}
	wantEachOnce(t, s, c, 30)
	if got := must(s.Outcomes(t.Context(), c)); !reflect.DeepEqual(got, map[Outcome]int64{Done: 30, Unusable: 1}) {
		t.Errorf("outcomes: %v", got)
	}

	if spares := must(s.Spares(t.Context(), c, Task{"p10", "O2", "even"}, 2)); len(spares) != 2 || spares[1].Tasks[0] != (Task{"p14", "O2", "even"}) {
		t.Errorf("spares: %v", spares)
	}

	reduction, files := Task{"p30", "O2", "all"}, map[string][]byte{"reduced.ll": {0, 0xff}}
	begin(t, s, "LLVM 1", []Job{{Tasks: []Task{reduction}}})
	finish(t, s, Worker{Campaign: c, Jobs: 1, Do: func(_ context.Context, job Job) ([]Result, []byte, error) {
		return []Result{{Task: job.Tasks[0], Outcome: Done, Detail: string(job.Module), Bundle: files}}, nil, nil
	}})
	if best, got := must(s.Bests(t.Context(), c))[0], must(s.Bundle(t.Context(), c, reduction)); best.Reduced != Done || best.Detail != "module of p30" || !reflect.DeepEqual(got, files) {
		t.Errorf("got %+v and %v", best, got)
	}
}

// abandon leaves all jobs as a worker on another machine would that died with them.
func abandon(t *testing.T, s *Store, attempt int) {
	must(s.db.ExecContext(t.Context(), `UPDATE river_job SET state = 'running', attempt = $1, attempted_at = `+s.dialect.now, attempt))
}

func testRescues(t *testing.T, location string) {
	s := open(t, location)
	c := begin(t, s, "LLVM 1", programs(1, 4))
	abandon(t, s, 1)
	finish(t, s, Worker{Campaign: c, Jobs: 2, Lease: 200 * time.Millisecond, Do: find})
	wantEachOnce(t, s, c, 4)

	// A worker whose machine is at fault stops, and leaves the job to others.
	begin(t, s, "LLVM 1", programs(5, 6))
	full := errors.New("the disk is full")
	if err := s.Serve(t.Context(), Worker{Campaign: c, Jobs: 1, Do: func(context.Context, Job) ([]Result, []byte, error) { return nil, nil, full }}); !errors.Is(err, full) {
		t.Errorf("got %v, want %v", err, full)
	}
	finish(t, s, Worker{Campaign: c, Jobs: 1, Lease: time.Hour, Do: find})
	wantEachOnce(t, s, c, 6)
}

func testGivesUp(t *testing.T, location string) {
	s := open(t, location)
	begin(t, s, "LLVM 1", programs(1, 1))
	abandon(t, s, mostAttempts)
	c := begin(t, s, "LLVM 1", programs(2, 2))
	var told atomic.Bool
	finish(t, s, Worker{
		Campaign: c, Jobs: 1, Lease: 200 * time.Millisecond, Panicked: func(Job, *bug.Panic) { told.Store(true) },
		Do: func(context.Context, Job) ([]Result, []byte, error) { panic("oops") },
	})
	got := must(s.Problems(t.Context(), c))
	if len(got) != 4 || !strings.Contains(got[0].Detail, "workers died") || !strings.Contains(got[2].Detail, "oops") || !told.Load() {
		t.Errorf("got %v", got)
	}
}

func testWithdraws(t *testing.T, location string) {
	s := open(t, location)
	c := begin(t, s, "LLVM 1", programs(1, 4))
	if err := s.Withdraw(t.Context(), c, []string{"p3", "p4"}); err != nil {
		t.Fatal(err)
	}
	finish(t, s, Worker{Campaign: c, Jobs: 1, Do: find})
	wantEachOnce(t, s, c, 2)
	if known := must(s.Known(t.Context(), c, []string{"p2", "p3"})); len(known) != 2 || !known[Task{Program: "p2", Pipeline: "O3"}] {
		t.Errorf("known: %v", known)
	}
}

func testCompares(t *testing.T, location string) {
	s := open(t, location)
	old, latest := begin(t, s, "LLVM 1", programs(1, 2)), begin(t, s, "LLVM 2", programs(2, 4))
	finish(t, s, Worker{Campaign: old, Jobs: 1, Do: find})
	if got := must(s.Campaigns(t.Context())); got[0].ID != latest || got[0].Unfinished != 3 || got[1].Unfinished != 0 {
		t.Errorf("a worker of one campaign left %+v", got)
	}
	finish(t, s, Worker{Campaign: latest, Jobs: 1, Do: find})
	got := must(s.Tallies(t.Context(), latest, old))
	if want := (map[string]Tally{"all": {6, 1}, "even": {2, 1}}); !reflect.DeepEqual(got, want) || must(s.SharedPrograms(t.Context(), old, latest)) != 1 {
		t.Errorf("got %v, want %v", got, want)
	}
	must(s.Begin(t.Context(), "LLVM 1", "csmith 1", "{}"))
	if _, err := s.Begin(t.Context(), "LLVM 1", "csmith 2", "{}"); err == nil || !strings.Contains(err.Error(), "seeds are those of csmith 1") {
		t.Errorf("another generator: got %v", err)
	}
}

func testLaterSchema(t *testing.T, location string) {
	if _, err := Open(t.Context(), location, MustExist); !errors.Is(err, ErrNoCampaign) {
		t.Errorf("before there is one: got %v", err)
	}
	s := open(t, location)
	must(s.db.ExecContext(t.Context(), `UPDATE hunt_schema SET version = 99`))
	s.Close()
	before, _ := os.ReadFile(location)
	_, err := Open(t.Context(), location, Create)
	if after, _ := os.ReadFile(location); err == nil || !strings.Contains(err.Error(), "later weighbridge") || !bytes.Equal(before, after) {
		t.Errorf("got %v; untouched: %v", err, bytes.Equal(before, after))
	}
}

func testRacingOpens(t *testing.T, location string) {
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			if s, err := Open(t.Context(), location, Create); err != nil {
				t.Error(err)
			} else {
				s.Close()
			}
		})
	}
	group.Wait()
}

func testMigrates(t *testing.T, location string) {
	s := open(t, location)
	begin(t, s, "LLVM 1", nil)
	from := len(migrations())
	steps := append(migrations(), []string{`UPDATE hunt_campaigns SET turn = turn + 10`}, []string{`UPDATE hunt_campaigns SET turn = 0`, `nonsense`})
	if s.migrate(t.Context(), steps, from) == nil || s.migrate(t.Context(), steps[:from+1], from) == nil {
		t.Error("a broken or repeated step passed")
	}
	if version, turn := must(s.versions(t.Context())).ours, must(column[int](t.Context(), s.db, `SELECT turn FROM hunt_campaigns`)); version != from+1 || turn[0] != 11 {
		t.Errorf("got version %d and turn %v, want %d and 11", version, turn, from+1)
	}
}

func TestRefusesOtherFiles(t *testing.T) {
	dir := t.TempDir()
	text, foreign := filepath.Join(dir, "notes.txt"), filepath.Join(dir, "other.db")
	if err := os.WriteFile(text, bytes.Repeat([]byte("notes\n"), 100), 0o644); err != nil {
		t.Fatal(err)
	}
	other := must(openSQLite(foreign, Create))
	must(other.db.ExecContext(t.Context(), `CREATE TABLE recipes (name TEXT)`))
	other.Close()
	for path, want := range map[string]string{text: "not a database", foreign: "other program's", dir: "is a directory", filepath.Join(dir, "no", "x.db"): "cannot make"} {
		if _, err := Open(t.Context(), path, Create); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}

func TestALocationKeepsItsSettingsButNoPassword(t *testing.T) {
	s := must(openPostgres("postgres://me:secret@127.0.0.1:5433/hunt?sslmode=disable&password=secret&search_path=mine")) // it does not connect
	defer s.Close()
	if got := s.Location(); got != "postgres://me@127.0.0.1:5433/hunt?search_path=mine&sslmode=disable" {
		t.Errorf("got %s", got)
	}
}
