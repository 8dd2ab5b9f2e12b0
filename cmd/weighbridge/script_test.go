package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"weighbridge/internal/testkit"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"weighbridge": main})
}

// TestScripts runs the command as a user would. Each file in testdata/script is one test.
func TestScripts(t *testing.T) {
	files, err := filepath.Glob("testdata/script/*.txtar")
	if err != nil {
		t.Fatal(err)
	}
	runScripts(t, nil, files...)
}

func runScripts(t *testing.T, vars []string, files ...string) {
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Files: files,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, vars...)
			env.Setenv("ROOT", testkit.Path(t, "."))
			env.Setenv("RELEASE", testkit.Path(t, releaseDir))
			env.Setenv("XDG_CACHE_HOME", cache) // the plugin is compiled once
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": expectStatus, "json": expectJSON, "fields": expectFields, "holds": expectValues,
		},
	})
}

// expectStatus is `status N PROGRAM ARG...`: exec, with the exit status that it must give.
func expectStatus(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, isExit := err.(*exec.ExitError) //nolint:errorlint // Exec does not wrap it
		if !isExit {
			ts.Fatalf("%v", err)
		}
		got = exit.ExitCode()
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("the exit status is %d, want %s", got, args[0])
	}
}
