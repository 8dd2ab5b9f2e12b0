package hunt

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"syscall"
	"testing"

	"weighbridge/internal/check"
	"weighbridge/internal/hunt/store"
	"weighbridge/internal/ir"
	"weighbridge/internal/job"
	"weighbridge/internal/reduce"
	"weighbridge/internal/step"
	"weighbridge/internal/testkit"
)

// saboteur acts in the middle of a reduction: only its search optimises without recording.
type saboteur struct {
	step.Optimizer
	act func()
}

func (s saboteur) Optimize(ctx context.Context, m *ir.Module, pipeline string) (*ir.Module, error) {
	s.act()
	return s.Optimizer.Optimize(ctx, m, pipeline)
}

func openStore(t *testing.T, path string) *store.Store {
	t.Helper()
	db, err := store.Open(t.Context(), path, store.Create)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

// runCase runs a campaign on one case that has one bug, and returns its group.
func runCase(t *testing.T, db *store.Store, noReduce bool) (campaign string, g *Group) {
	t.Helper()
	corpus := filepath.Dir(testkit.WriteFile(t, "good.ll", testkit.ReadFile(t, "testdata/cases/gvn-merge-equal-selects.ll")))
	plan := Plan{Corpus: corpus, Pipelines: []string{"gvn"}, Settings: job.Settings{Tolerance: check.DefaultTolerance}, NoReduce: noReduce}
	summary, err := Run(t.Context(), func() (*store.Store, error) { return db, nil }, newMachine(), plan)
	if err != nil {
		t.Fatal(err)
	}
	return summary.Campaign, onlyGroup(t, db)
}

func onlyGroup(t *testing.T, db *store.Store) *Group {
	t.Helper()
	listing, err := List(t.Context(), db, "", "")
	if err != nil || len(listing.Groups) != 1 {
		t.Fatal(listing, err)
	}
	return listing.Groups[0]
}

// sabotage queues the reduction, and serves until ctx ends.
func sabotage(ctx context.Context, t *testing.T, db *store.Store, act func()) {
	t.Helper()
	campaign, g := runCase(t, db, true)
	x := newChecker(t)
	x.job.Optimizer = saboteur{x.job.Optimizer, act}
	err := db.Add(ctx, campaign, []store.Job{{Tasks: []store.Task{g.best.Task}}})
	if err := errors.Join(err, db.Serve(ctx, store.Worker{Campaign: campaign, Jobs: 1, Do: x.doFor(db, campaign)})); err != nil {
		t.Fatal(err)
	}
}

func TestAReductionThatIsCutOffIsDoneAgain(t *testing.T) {
	const victim = "WEIGHBRIDGE_TEST_VICTIM_DB"
	if path := os.Getenv(victim); path != "" {
		sabotage(t.Context(), t, openStore(t, path), func() { _ = syscall.Kill(os.Getpid(), syscall.SIGKILL) })
	}
	finish := func(t *testing.T, db *store.Store) reduce.Bundle {
		campaign, g := runCase(t, db, false)
		files, err := db.Bundle(t.Context(), campaign, g.best.Task)
		if err != nil || !g.Reduced {
			t.Fatal(g, err)
		}
		return files
	}
	want := finish(t, openStore(t, filepath.Join(t.TempDir(), "calm.db")))
	for name, cutOff := range map[string]func(t *testing.T, path string){
		"interrupted": func(t *testing.T, path string) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			sabotage(ctx, t, openStore(t, path), cancel)
		},
		"killed": func(t *testing.T, path string) {
			worker := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestAReductionThatIsCutOffIsDoneAgain$")
			worker.Env = append(os.Environ(), victim+"="+path, "TMPDIR="+t.TempDir()) // a killed process cannot tidy up
			if out, err := worker.CombinedOutput(); err == nil || worker.ProcessState.ExitCode() != -1 {
				t.Fatalf("the worker was not killed: %v\n%s", err, out)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "hunt.db")
			cutOff(t, path)
			db := openStore(t, path)
			if g := onlyGroup(t, db); g.Notes() != "" {
				t.Errorf("the group is %s", g.Notes())
			}
			if got := finish(t, db); !reflect.DeepEqual(got, want) {
				t.Errorf("got %s\nwant %s", got[reduce.BeforeFile], want[reduce.BeforeFile])
			}
		})
	}
}

func TestAnotherProgramStandsInForAnExampleThatDoesNotReduce(t *testing.T) {
	db := openStore(t, filepath.Join(t.TempDir(), "hunt.db"))
	campaign, g := runCase(t, db, true)
	task := store.Task{Program: "other", Pipeline: "gvn", Target: g.ID}
	got, _, err := newChecker(t).doFor(db, campaign)(t.Context(), store.Job{Tasks: []store.Task{task}, Module: []byte(exitsWithOne)})
	if err != nil || got[0].Task != task || got[0].Detail != "good.ll" || got[0].Bundle[reduce.TestFile] == nil {
		t.Errorf("got %+v, %v", got, err)
	}
}
