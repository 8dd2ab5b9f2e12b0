package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"weighbridge/internal/testkit"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"weighbridge": main})
}

// TestScripts runs the command as a user would. Each file in testdata/script is one test.
func TestScripts(t *testing.T) {
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", testkit.Path(t, "."))
			env.Setenv("XDG_CACHE_HOME", cache) // the plugin is compiled once
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus, "json": expectJSON},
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

// expectJSON is `json PATH VALUE`: the last command's output has that value at a path such as findings.0.pass.
// The step "#" is the length of a list.
func expectJSON(ts *testscript.TestScript, _ bool, args []string) {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for key := range strings.SplitSeq(args[0], ".") {
		switch container := value.(type) {
		case map[string]any:
			value = container[key]
		case []any:
			value = len(container)
			if i, err := strconv.Atoi(key); err == nil && i < len(container) {
				value = container[i]
			}
		default:
			ts.Fatalf("%s: %v has no %s", args[0], value, key)
		}
	}
	if got := fmt.Sprint(value); got != args[1] {
		ts.Fatalf("%s is %s, want %s", args[0], got, args[1])
	}
}
