package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"weighbridge/internal/finding"
	"weighbridge/internal/runlog"
	"weighbridge/internal/testkit"
)

// scriptedOpt returns a program named opt that runs a shell script.
func scriptedOpt(t *testing.T, script string) string {
	t.Helper()
	path := testkit.WriteFile(t, "opt", "#!/bin/sh\n"+script+"\n")
	if err := os.Chmod(path, 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func loggedRuns(t *testing.T, dir string) []*runlog.Run {
	t.Helper()
	runs, err := (&runlog.Log{Dir: dir}).Runs()
	if err != nil {
		t.Fatal(err)
	}
	return runs
}

func TestWrapperDiesOfTheSignalThatKilledItsTool(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGABRT, syscall.SIGSEGV, syscall.SIGILL, syscall.SIGPIPE, syscall.SIGTERM, syscall.SIGKILL} {
		log, opt := t.TempDir(), scriptedOpt(t, fmt.Sprintf("ulimit -c 0; kill -%d $$", sig))
		command := exec.CommandContext(t.Context(), "weighbridge", "wrap", "--log", log, "--", opt, opt)
		output, _ := command.CombinedOutput()
		if status := command.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != sig || len(output) > 0 {
			t.Errorf("after %v, the wrapper ends with %v and prints %q", sig, command.ProcessState, output)
		}
		if runs := loggedRuns(t, log); len(runs) != 1 || runs[0].Signal != int(sig) {
			t.Errorf("the log lacks %v", sig)
		}
	}
}

func TestSignalsReachTheToolAndAKilledWrapperIsCounted(t *testing.T) {
	log, opt := t.TempDir(), scriptedOpt(t, `trap 'exit 7' TERM; echo ready; while :; do sleep 0.05 >/dev/null; done`)
	signalled := func(sig syscall.Signal) int {
		command := exec.CommandContext(t.Context(), "weighbridge", "wrap", "--log", log, "--", opt, opt)
		stdout, _ := command.StdoutPipe()
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		// The output ends only when the tool has.
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			_ = command.Process.Signal(sig)
		}
		_ = command.Wait()
		return command.ProcessState.ExitCode()
	}
	signalled(syscall.SIGKILL)
	if runs := loggedRuns(t, log); len(runs) != 1 || runs[0].Gap == nil || runs[0].Gap.Reason != runlog.Unfinished || runs[0].File != opt {
		t.Errorf("after the wrapper was killed, the log has %+v", runs)
	}
	if status := signalled(syscall.SIGTERM); status != 7 {
		t.Errorf("the status is %d, not that of the tool's handler", status)
	}
	if runs := loggedRuns(t, log); len(runs) != 1 || runs[0].Gap != nil {
		t.Errorf("after another run, the log has %+v", runs)
	}
}

func TestWrapperWaitsForNoInputThatItsToolLeaves(t *testing.T) {
	command := exec.CommandContext(t.Context(), "weighbridge", "wrap", "--log", t.TempDir(), "--", scriptedOpt(t, "exit 5"))
	stdin, _ := command.StdinPipe()
	defer stdin.Close()
	if _ = command.Run(); command.ProcessState.ExitCode() != 5 {
		t.Errorf("the wrapper ends with %v", command.ProcessState)
	}
}

// The second run hides lit's name for the test, which releases before 22 do not give.
func TestFindingsUnderLitNameTheirTests(t *testing.T) {
	for _, prefix := range []string{"", "env -u LIT_CURRENT_TESTCASE "} {
		dir, suite := t.TempDir(), testkit.Path(t, "examples/lit")
		log := filepath.Join(dir, "wb")
		for range 2 {
			lit := exec.CommandContext(t.Context(), "lit-22", "-v", suite,
				"-Dopt="+prefix+"weighbridge wrap --log "+log+" --inject -- "+testkit.Tool(t, "opt"))
			lit.Dir = dir
			if output, err := lit.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
		}
		var report finding.Report
		if err := json.Unmarshal([]byte(testkit.Run(t, "weighbridge", "check", log, "--format", "json", "--fail-on", "none")), &report); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, f := range report.Findings {
			got = append(got, strings.TrimPrefix(f.File, suite)+" "+f.Pass)
		}
		for _, skip := range slices.Concat(report.Files.Skipped, report.Files.SkippedCommands) {
			got = append(got, strings.TrimPrefix(skip.File, suite)+" "+skip.Detail)
		}
		want := []string{"/invariant-exit.ll simple-loop-unswitch", "/pipes.ll simple-loop-unswitch", "/pipes.ll status 1", "/pipes.ll signal 6 (aborted)"}
		if got = slices.Compact(got); !slices.Equal(got, want) || report.Files.Checked != 2 || len(loggedRuns(t, log)) != 8 {
			t.Errorf("with %q, %d runs and %d files give %q", prefix, len(loggedRuns(t, log)), report.Files.Checked, got)
		}
	}
}
