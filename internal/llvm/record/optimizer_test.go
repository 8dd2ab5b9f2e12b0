package record

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/proc"
	"weighbridge/internal/step"
	"weighbridge/internal/testkit"
)

func TestOptFailures(t *testing.T) {
	const small = "define i32 @f(i32 %x) {\n  %dead = add i32 %x, 1\n  ret i32 %x\n}\n"
	for _, c := range []struct {
		release, module, pipeline string
		failure                   toolchain.Failure
		steps                     int
		message                   string
	}{
		{newest, small, "no-such-pass", toolchain.RejectedPipeline, 0, "unknown pass name 'no-such-pass'"},
		{newest, small, "function(dce", toolchain.RejectedPipeline, 0, "'-passes=function(dce'"},
		{newest, small, "function(dce),trigger-crash-module", toolchain.Crashed, 1, "last-crash.ll"},
		{newest, strings.Replace(small, "%x, 1", "%dead, 1", 1), "dce", toolchain.RejectedInput, 0, "input module is broken"},
		{older, "declare void @f(ptr captures(none))\n", "dce", toolchain.InputTooNew, 0, "too new for LLVM 16"},
	} {
		for _, recorder := range []Recorder{Plugin, Dumps} {
			steps := 0
			o := optimizer(t, c.release, recorder)
			request := step.Request{Pipeline: c.pipeline, Step: func(*step.Step) error { steps++; return nil }}
			t.Setenv("LLVM_DISABLE_SYMBOLIZATION", "1")
			_, err := o.Record(t.Context(), testkit.Parse(t, c.module), request)
			var failure *toolchain.OptError
			if !errors.As(err, &failure) || failure.Failure != c.failure || steps != c.steps {
				t.Fatalf("%s, %s: %d steps, then %v", c.pipeline, recorder, steps, err)
			}
			testkit.WantError(t, err, c.message)
			if (proc.Command{Args: failure.Command, Stdin: strings.NewReader(c.module)}).Run(t.Context()) == nil {
				t.Errorf("%s: its command does not fail again", c.pipeline)
			}
		}
	}
}

func TestWithoutHeadersAutoFallsBackAndSaysSoOnce(t *testing.T) {
	bare := find(t, testkit.FakeOpt(t, `exec opt-22 "$@"`))
	var warnings []string
	options := Options{CacheDir: t.TempDir(), Warn: func(message string) { warnings = append(warnings, message) }}
	o := New(bare, options)
	for range 2 {
		if steps, _ := record(t, o, testkit.Parse(t, sinkable), step.Request{Pipeline: "dce"}); len(steps) != 1 {
			t.Errorf("got %d steps", len(steps))
		}
	}
	if len(warnings) != 1 || !strings.Contains(warnings[0], "apt install llvm-22-dev") {
		t.Errorf("got %q", warnings)
	}
	options.Recorder = Plugin
	_, err := New(bare, options).Record(t.Context(), testkit.Parse(t, sinkable), step.Request{Pipeline: "dce"})
	testkit.WantError(t, err, "cannot use the recorder plugin", "llvm-22-dev")
}

// fakeCompiler makes CXX a script that logs its arguments and writes a file that is no plugin.
func fakeCompiler(t *testing.T) (log string) {
	log = filepath.Join(t.TempDir(), "log")
	t.Setenv("CXX", testkit.FakeOpt(t, `echo "$@" >>`+proc.Quote([]string{log})+"; sleep 0.2; echo nonsense >plugin.so"))
	return log
}

func TestRacingBuildsCompileOnce(t *testing.T) {
	log, cache, llvm := fakeCompiler(t), t.TempDir(), find(t, newest)
	var group errgroup.Group
	for range 4 {
		group.Go(func() error {
			_, err := New(llvm, Options{CacheDir: cache}).Plugin(t.Context())
			return err
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	if runs := strings.Count(testkit.ReadFile(t, log), "\n"); runs != 1 {
		t.Errorf("the compiler ran %d times", runs)
	}
	if left, _ := os.ReadDir(cache); len(left) != 2 {
		t.Errorf("the cache holds %v, not just a plugin and its lock", left)
	}
}

func TestAFailedBuildIsRemembered(t *testing.T) {
	opt, log := testkit.FakeOpt(t, ""), filepath.Join(t.TempDir(), "log")
	if err := os.Symlink("/usr/lib/llvm-22/include", filepath.Join(filepath.Dir(opt), "..", "include")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("CXX", testkit.FakeOpt(t, "echo >>"+proc.Quote([]string{log})+"; echo plugin/scope.h: error >&2; exit 1"))
	t.Setenv("PATH", "")
	cache := t.TempDir()
	for _, c := range []struct {
		recorder Recorder
		message  string
		runs     int
	}{{Auto, "plugin/scope.h: error", 1}, {Auto, "--recorder plugin tries again", 1}, {Plugin, "plugin/scope.h: error", 2}} {
		_, err := New(find(t, opt), Options{Recorder: c.recorder, CacheDir: cache}).Plugin(t.Context())
		testkit.WantError(t, err, c.message)
		if runs := len(testkit.ReadFile(t, log)); runs != c.runs {
			t.Errorf("%s: the compiler has run %d times, not %d", c.recorder, runs, c.runs)
		}
	}
}

func TestAPluginThatOptRefusesMeansDumps(t *testing.T) {
	fakeCompiler(t)
	for _, release := range []string{newest, older} {
		warnings := ""
		o := New(find(t, release), Options{CacheDir: t.TempDir(), Warn: func(message string) { warnings += message }})
		steps, _ := record(t, o, testkit.Parse(t, sinkable), step.Request{Pipeline: "dce"})
		if len(steps) != 1 || !strings.Contains(warnings, "opt does not load it") {
			t.Errorf("LLVM %s: %d steps, and %q", release, len(steps), warnings)
		}
	}
}

func TestABuildTreeHasTwoIncludeDirectoriesAndChanges(t *testing.T) {
	log, opt := fakeCompiler(t), testkit.FakeOpt(t, "")
	build := filepath.Dir(filepath.Dir(opt))
	config := filepath.Join(build, "include", "llvm", "Config")
	if err := errors.Join(os.MkdirAll(config, 0o755),
		os.WriteFile(filepath.Join(config, "llvm-config.h"), []byte(`#define LLVM_VERSION_STRING "23.0.0git"`), 0o600),
		os.WriteFile(filepath.Join(build, "CMakeCache.txt"), []byte("LLVM_SOURCE_DIR:STATIC=/usr/lib/llvm-22\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	options := Options{CacheDir: t.TempDir()}
	first, err := New(find(t, build), options).Plugin(t.Context())
	if want := "-I" + build + "/include -I/usr/lib/llvm-22/include"; err != nil || !strings.Contains(testkit.ReadFile(t, log), want) {
		t.Fatalf("%v: the compiler was not given %s", err, want)
	}
	_, err = find(t, build).Tool("llvm-link")
	testkit.WantError(t, err, "cmake --build "+build+" --target llvm-link")

	header := filepath.Join(config, "llvm-config.h")
	if err := os.WriteFile(header, []byte(`#define LLVM_VERSION_STRING "24.0.0git"`), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(opt, []byte("#!/bin/sh\n# rebuilt\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	if second, err := New(find(t, build), options).Plugin(t.Context()); err != nil || second == first {
		t.Errorf("a rebuilt LLVM got %s, %v", second, err)
	}
}

// opt itself aborts on this module and pipeline, for a second "CG Profile" flag.
func TestAModuleThatWasOptimisedBeforeIsOptimisedAgain(t *testing.T) {
	const module = `
declare void @work()
define void @f() !prof !0 {
  call void @work()
  ret void
}
!0 = !{!"function_entry_count", i64 10}`
	for _, release := range []string{newest, older} {
		warnings := ""
		o := New(find(t, release), Options{Warn: func(message string) { warnings += message }})
		once, err := o.Optimize(t.Context(), testkit.Parse(t, module), "default<O2>")
		if err != nil {
			t.Fatal(err)
		}
		for _, pipeline := range []string{"dce", "default<O2>"} {
			_, last := record(t, o, once, step.Request{Pipeline: pipeline})
			if flags := strings.Count(last.String(), `"CG Profile"`); flags != 1 || strings.Contains(warnings, "optimised before") != (pipeline != "dce") {
				t.Errorf("LLVM %s, %s: %d flags, and the warnings %q", release, pipeline, flags, warnings)
			}
		}
	}
}

func TestAFlagThatTakesTheOutputAwayIsNoEmptyModule(t *testing.T) {
	o := New(find(t, newest), Options{Flags: []string{"-disable-output"}})
	_, err := o.Record(t.Context(), testkit.Parse(t, sinkable), step.Request{Pipeline: "dce"})
	testkit.WantError(t, err, "printed no module", "-disable-output")
}
