package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"weighbridge/internal/report"
	"weighbridge/internal/testkit"
)

// hangingProgram writes its pid and never ends, once a pass has seen that its variable is a constant.
const hangingProgram = `
#include <stdio.h>
#include <unistd.h>
int main(int argc, char **argv) {
  int one = 1;
  if (__builtin_constant_p(one)) {
    FILE *runs = fopen(argv[1], "a");
    fprintf(runs, "%8d\n", getpid());
    fflush(runs);
    sleep(1000);
  }
  return 0;
}`

func TestInterruptPrintsTheFindingsSoFarAndLeavesNothingBehind(t *testing.T) {
	text := testkit.Run(t, testkit.Tool(t, "clang"), "-O1", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o", "-",
		testkit.WriteFile(t, "hang.c", hangingProgram))
	text += "define void @never() !prof !{!\"function_entry_count\", i64 5} {\n  ret void\n}\n"
	scratch, runs := t.TempDir(), filepath.Join(t.TempDir(), "runs")

	var stdout bytes.Buffer
	command := exec.CommandContext(t.Context(), "weighbridge", "check", testkit.WriteFile(t, "hang.ll", text),
		"-O1", "--engine", "native", "--format", "json", "--", runs)
	command.Env, command.Stdout = append(os.Environ(), "TMPDIR="+scratch), &stdout
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	var pids []string
	for deadline := time.Now().Add(5 * time.Minute); len(pids) == 0; time.Sleep(20 * time.Millisecond) {
		data, _ := os.ReadFile(runs)
		if pids = strings.Fields(string(data)); time.Now().After(deadline) {
			t.Fatal("the optimised program never ran")
		}
	}
	if err := command.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := command.Wait(); command.ProcessState.ExitCode() != statusTrouble {
		t.Errorf("it ended with %v", err)
	}

	var document report.Document
	if err := json.Unmarshal(stdout.Bytes(), &document); err != nil {
		t.Fatal(err)
	}
	if !document.Partial || len(document.Findings) == 0 || document.Findings[0].Function != "never" {
		t.Errorf("the report is %s", &stdout)
	}
	for _, word := range strings.Fields(testkit.ReadFile(t, runs)) {
		if pid, _ := strconv.Atoi(word); !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			t.Errorf("process %d still runs", pid)
		}
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("%v was left in the temporary directory", left)
	}
}
