package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"weighbridge/internal/hunt/pgtest"
	"weighbridge/internal/hunt/store"
	"weighbridge/internal/testkit"
)

// hunter is a `weighbridge hunt` process.
type hunter struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func startHunter(t *testing.T, db string, args ...string) *hunter {
	t.Helper()
	h := &hunter{Cmd: exec.CommandContext(t.Context(), "weighbridge", slices.Concat([]string{"hunt"}, args, []string{"--db", db})...)}
	h.Stdout, h.Stderr, h.Dir = &h.stdout, &h.stderr, t.TempDir()
	h.Env = append(os.Environ(), "TMPDIR="+h.Dir) // a killed process cannot tidy up
	if err := h.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = h.Wait() })
	return h
}

// finish returns what the process printed on standard output.
func (h *hunter) finish(t *testing.T) string {
	t.Helper()
	if err := h.Wait(); err != nil || strings.Contains(h.stdout.String()+h.stderr.String(), pgtest.Password) {
		t.Fatalf("%v: %v\n%s", h.Args, err, &h.stderr)
	}
	return h.stdout.String()
}

func (h *hunter) kill(t *testing.T) {
	t.Helper()
	_ = h.Process.Kill()
	if err := h.Wait(); err == nil {
		t.Fatalf("%v ended before it was killed", h.Args)
	}
}

// awaitChecked returns once a campaign has checked n programs.
func awaitChecked(t *testing.T, location string, n int64) {
	t.Helper()
	db, err := store.Open(t.Context(), location, store.Create)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if campaigns, _ := db.Campaigns(t.Context()); len(campaigns) > 0 {
			if outcomes, _ := db.Outcomes(t.Context(), campaigns[0].ID); outcomes[store.Done] >= n {
				return
			}
		}
	}
	t.Fatalf("the campaign never checked %d programs", n)
}

func TestHuntEndsAlikeWhateverIsKilled(t *testing.T) {
	corpus := t.TempDir()
	for _, c := range testkit.Cases(t)[:24] {
		if err := os.Symlink(c.Path, filepath.Join(corpus, c.Name+".ll")); err != nil {
			t.Fatal(err)
		}
	}
	run := []string{"run", "--corpus", corpus, "-O2", "--no-reduce", "--format", "json"}
	want := startHunter(t, filepath.Join(t.TempDir(), "calm.db"), run...).finish(t)
	if !strings.Contains(want, `"checked": 24`) || !strings.Contains(want, `"derivable"`) {
		t.Fatalf("the undisturbed campaign gave %s", want)
	}

	t.Run("sqlite", func(t *testing.T) {
		db := filepath.Join(t.TempDir(), "hunt.db")
		for _, checked := range []int64{2, 8} {
			h := startHunter(t, db, append(run, "-j1")...)
			awaitChecked(t, db, checked)
			h.kill(t)
		}
		if got := startHunter(t, db, run...).finish(t); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	})

	t.Run("postgres", func(t *testing.T) {
		server, err := pgtest.Start(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer server.Close()
		db, err := server.NewDatabase(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		leader := startHunter(t, db, append(run, "--no-work")...)
		workers := []*hunter{startHunter(t, db, "work", "-j1")}
		awaitChecked(t, db, 1)
		// It stands still with its job while the others start.
		_ = workers[0].Process.Signal(syscall.SIGSTOP)
		stranger := startHunter(t, db, "work", "--opt", "opt-16")
		if stranger.Wait() == nil || !strings.Contains(stranger.stderr.String(), "they are for LLVM 22") {
			t.Errorf("a worker with LLVM 16 said: %s", &stranger.stderr)
		}
		workers = append(workers, startHunter(t, db, "work", "-j1"), startHunter(t, db, "work", "-j1"))
		awaitChecked(t, db, 6)
		workers[0].kill(t)
		if err := server.Restart(t.Context()); err != nil {
			t.Fatal(err)
		}
		if got := leader.finish(t); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
		for _, w := range workers[1:] {
			_ = w.Process.Signal(os.Interrupt)
			w.finish(t)
		}
	})
}
