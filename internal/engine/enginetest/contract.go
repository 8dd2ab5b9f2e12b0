package enginetest

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/testkit"
)

func sample(t *testing.T, name string) *ir.Module {
	t.Helper()
	return testkit.Module(t, "internal/engine/enginetest/testdata/"+name)
}

func wantCounts(t *testing.T, result engine.Result, want profile.ModuleCounts) {
	t.Helper()
	if !maps.EqualFunc(result.Counts, want, slices.Equal) {
		t.Errorf("counted %v, want %v", result.Counts, want)
	}
}

func testSites(t *testing.T, newEngine Factory) {
	result := Results(t, newEngine.Start(t, engine.Options{}), sample(t, "sites.ll"))[0]
	wantBehavior(t, result, 0, "")
	wantCounts(t, result, profile.ModuleCounts{
		"main":     {1, 9, 1},
		"choose":   {10, 3, 7},
		"dispatch": {10, 7, 1, 1, 0, 1},
		"jump":     {10, 5, 5, 5, 5, 0},
	})
}

func testProcess(t *testing.T, newEngine Factory) {
	e := newEngine.Start(t, engine.Options{Args: []string{"one", "two words"}, Stdin: []byte("in")})
	result := Results(t, e, sample(t, "process.ll"))[0]
	wantBehavior(t, result, 259%256, "early\nlate\ntwo words\ninatexit\ndestructor\n")
	wantCounts(t, result, profile.ModuleCounts{
		"main": {1, 1, 2}, "early": {1}, "late": {1}, "handler": {1}, "destructor": {1}, "leave": {1},
	})
}

// testVersions runs forks that differ in a function, a global or a signature, together and again apart.
func testVersions(t *testing.T, newEngine Factory) {
	base := testkit.Parse(t, `
@g = global i32 1
define i32 @f() {
  %x = load i32, ptr @g
  store i32 50, ptr @g
  ret i32 %x
}
define i32 @main() {
  %x = call i32 @f()
  ret i32 %x
}`)
	with := func(text string) *ir.Module {
		fork, other := base.Fork(), testkit.Parse(t, text)
		for _, f := range other.Funcs() {
			fork.SetFunc(f)
		}
		for _, g := range other.Globals() {
			fork.SetGlobal(g)
		}
		return fork
	}
	modules := []*ir.Module{
		base,
		with("define i32 @f() {\n ret i32 2\n}"),
		with("@g = global i32 3"),
		with("define i32 @f(i32 %x) {\n ret i32 %x\n}\ndefine i32 @main() {\n %x = call i32 @f(i32 4)\n ret i32 %x\n}"),
		with("@h = global [2 x i32] [i32 0, i32 5]\n@g = alias i32, getelementptr (i8, ptr @h, i64 4)"),
		base,
	}
	statuses := []int{1, 2, 3, 4, 5, 1}
	e := newEngine.Start(t, engine.Options{Jobs: 2})
	for i, result := range Results(t, e, modules...) {
		wantBehavior(t, result, statuses[i], "")
		wantCounts(t, result, profile.ModuleCounts{"main": {1}, "f": {1}})
	}
	e.Retain(modules[1])
	for i, m := range modules[:3] {
		wantBehavior(t, Results(t, e, m)[0], statuses[i], "")
	}
	Results(t, e)
}

func testLongOutput(t *testing.T, newEngine Factory) {
	m := testkit.Parse(t, `
@line = constant [10 x i8] c"123456789\00"
declare i32 @puts(ptr)
define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  call i32 @puts(ptr @line)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 20000
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}`)
	wantBehavior(t, Results(t, newEngine.Start(t, engine.Options{}), m)[0], 0, strings.Repeat("123456789\n", 20000))
}

const endless = "define i32 @main() {\nentry:\n br label %loop\nloop:\n br label %loop\n}"

func testFailures(t *testing.T, newEngine Factory) {
	failure := func(options engine.Options, text string) error {
		return Results(t, newEngine.Start(t, options), testkit.Parse(t, text))[0].Err
	}
	if err := failure(engine.Options{}, "define void @f() {\n ret void\n}"); !errors.Is(err, engine.ErrNoMain) {
		t.Errorf("without main: %v", err)
	}
	if err := failure(engine.Options{Timeout: 200 * time.Millisecond}, endless); !errors.Is(err, engine.ErrTimeout) {
		t.Errorf("an endless loop: %v", err)
	}
	err := failure(engine.Options{}, "declare void @abort()\ndefine i32 @main() {\n call void @abort()\n unreachable\n}")
	if crash, ok := errors.AsType[*engine.Crash](err); !ok || crash.Signal != "SIGABRT" {
		t.Errorf("abort: %v", err)
	}
	err = failure(engine.Options{}, "declare i32 @nowhere()\ndefine i32 @main() {\n %x = call i32 @nowhere()\n ret i32 %x\n}")
	if err == nil || !strings.Contains(err.Error(), "@nowhere") {
		t.Errorf("a function that nothing defines: %v", err)
	}
}

func testCancel(t *testing.T, newEngine Factory) {
	ctx, cancel := context.WithCancel(t.Context())
	defer time.AfterFunc(200*time.Millisecond, cancel).Stop()
	_, err := newEngine.Start(t, engine.Options{}).Run(ctx, []*ir.Module{testkit.Parse(t, endless)})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want cancellation", err)
	}
}

// testProbe allows for the native engine, which never moves a global.
func testProbe(t *testing.T, newEngine Factory) {
	source := testkit.Path(t, "internal/engine/enginetest/testdata/fickle.c")
	m, e := testkit.Module(t, Compile(t, testkit.Tool(t, "clang"), source)), newEngine.Start(t, engine.Options{})
	first := Results(t, e, m)[0]
	wantBehavior(t, first, 0, "")
	probes, err := engine.Probe(t.Context(), e, m, 12)
	if err != nil {
		t.Fatal(err)
	}
	if plain := Results(t, e, sample(t, "sites.ll"))[0]; !first.Sensitive || plain.Sensitive {
		t.Errorf("sensitive: %v for fickle.c, %v for sites.ll", first.Sensitive, plain.Sensitive)
	}
	for name, counts := range first.Counts {
		varies := slices.ContainsFunc(probes, func(r engine.Result) bool { return r.Err != nil || !slices.Equal(r.Counts[name], counts) })
		if want := strings.HasPrefix(name, "fickle") || name == "global" && e.Name() == "interp"; varies != want {
			t.Errorf("@%s: its counts vary: %v, want %v", name, varies, want)
		}
	}
}
