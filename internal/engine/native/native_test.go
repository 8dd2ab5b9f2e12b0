package native

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"weighbridge/internal/engine"
	"weighbridge/internal/engine/enginetest"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/profile"
	"weighbridge/internal/testkit"
)

func open(t *testing.T, release string, options engine.Options) *Engine {
	t.Helper()
	llvm, err := toolchain.Find(t.Context(), release)
	if err != nil {
		t.Fatal(err)
	}
	e := New(llvm, options)
	t.Cleanup(func() { e.Close() })
	return e
}

func TestSuite(t *testing.T) {
	enginetest.Run(t, func(t *testing.T, options engine.Options) engine.Engine { return open(t, "22", options) })
}

// edited returns a fork of m in which the text's definitions replace their namesakes.
func edited(t *testing.T, m *ir.Module, text string) *ir.Module {
	t.Helper()
	fork, err := m.Extend(text)
	if err != nil {
		t.Fatal(err)
	}
	return fork
}

func TestCountsWhatClangEmits(t *testing.T) {
	for _, source := range []string{"gnu.c", "classes.cpp"} {
		t.Run(source, func(t *testing.T) {
			raw := enginetest.Compile(t, testkit.Tool(t, "clang"), filepath.Join("testdata", source), "-g", "-O2", "-Xclang", "-disable-llvm-passes")
			optimized := testkit.WriteFile(t, "optimized.ll", testkit.Opt(t, raw, "default<O3>"))
			before, after := testkit.Module(t, raw), testkit.Module(t, optimized)
			results := enginetest.Results(t, open(t, "22", engine.Options{Args: []string{"12"}}), before, after, before)
			enginetest.WantTruth(t, raw, results[0], "12")
			enginetest.WantTruth(t, optimized, results[1], "12")
			if !reflect.DeepEqual(results[0].Counts, results[2].Counts) {
				t.Error("a module counts differently after another one has run")
			}
		})
	}
}

func TestOldestLLVM(t *testing.T) {
	if got := statuses(enginetest.Results(t, open(t, "14", engine.Options{}), testkit.Parse(t, base))); got[0] != "3" {
		t.Errorf("opaque pointers: got %s, want 3", got[0])
	}
	for source, want := range map[string]string{"gnu.c": "36 7.5 2 0\n", "classes.cpp": "buffer33 21 1\n"} {
		m := testkit.Module(t, enginetest.Compile(t, "clang-14", filepath.Join("testdata", source), "-O1"))
		got := enginetest.Results(t, open(t, "14", engine.Options{}), m)[0]
		if got.Err != nil || !strings.Contains(string(got.Output), want) {
			t.Errorf("%s: got %v, %q; want %q in it", source, got.Err, got.Output, want)
		}
	}
}

const base = `
@n = internal global i32 3
@fixed = constant i32 9
declare i32 @printf(ptr, ...)
define internal i32 @leaf(i32 %x) {
  ret i32 %x
}
define i32 @main() {
  %n = load i32, ptr @n
  %r = call i32 @leaf(i32 %n)
  ret i32 %r
}`

func statuses(results []engine.Result) (all []string) {
	for _, r := range results {
		if r.Err != nil {
			all = append(all, r.Err.Error())
		} else {
			all = append(all, fmt.Sprint(r.Behavior.Status))
		}
	}
	return all
}

func TestEachModuleRunsItsOwnVersions(t *testing.T) {
	m := testkit.Parse(t, base)
	cases := []struct{ edit, want string }{
		{"define internal i32 @leaf(i32 %x) {\n ret i32 7\n}", "7"},
		{"@n = internal global i32 4", "4"},
		{"@n = internal thread_local global i32 5", "5"},
		{"@n = internal global [9 x i32] zeroinitializer", "0"},
		{"declare i32 @abs(i32)\ndefine internal i32 @leaf(i32 %x) {\n %r = call i32 @abs(i32 -6)\n ret i32 %r\n}", "6"},
		{"define internal i32 @abs(i32) {\n ret i32 8\n}\ndefine internal i32 @leaf(i32 %x) {\n %r = call i32 @abs(i32 -6)\n ret i32 %r\n}", "8"},
		{"define internal fastcc i8 @leaf() {\n ret i8 2\n}\ndefine i32 @main() {\n %b = call fastcc i8 @leaf()\n %r = zext i8 %b to i32\n ret i32 %r\n}", "2"},
		{"define internal i32 @leaf(i32 %x) {\n unreachable\n}", "the program crashed with SIG"},
		{"define internal i32 @leaf(i32 %x) {\n br label %a\na:\n unreachable\n}", "the program crashed with SIG"},
		{"define internal i32 @leaf(i32 %x) {\n store i32 1, ptr @fixed\n ret i32 1\n}", "the program crashed with SIGSEGV"},
		{"declare i32 @absent()\ndefine internal i32 @leaf(i32 %x) {\n %r = call i32 @absent()\n ret i32 %r\n}", "unresolved symbol @absent"},
		{"@gone = external global i32\n@n = internal global ptr @gone", "unresolved symbol @gone"},
		{"define internal i32 @leaf(i32 %x) {\n call void asm \"no such instruction\", \"\"()\n ret i32 1\n}", "the native engine cannot run @leaf, which the clang"},
		{"declare i32 @main()", "the module defines no @main"},
		{"", "3"},
	}
	var modules []*ir.Module
	for _, c := range cases {
		modules = append(modules, edited(t, m, c.edit))
	}
	e := open(t, "22", engine.Options{})
	for i, got := range statuses(enginetest.Results(t, e, modules...)) {
		if !strings.HasPrefix(got, cases[i].want) {
			t.Errorf("%s\ngot %s, want %s", cases[i].edit, got, cases[i].want)
		}
	}
	e.Retain(modules[1])
	if got := statuses(enginetest.Results(t, e, modules[0], modules[1])); !slices.Equal(got, []string{"7", "4"}) {
		t.Errorf("after Retain: got %v, want 7 and 4", got)
	}
}

func TestBuildsOnlyWhatIsNew(t *testing.T) {
	e, m := open(t, "22", engine.Options{Jobs: 1}), testkit.Parse(t, base)
	var versions []*ir.Module
	for i := range 50 {
		versions = append(versions, edited(t, m, fmt.Sprintf("define internal i32 @leaf(i32 %%x) {\n ret i32 %d\n}", i)))
	}
	for i, r := range enginetest.Results(t, e, versions...) {
		if r.Behavior.Status != i || r.Counts["leaf"].Entry() != 1 {
			t.Errorf("version %d: %+v", i, r)
		}
	}
	if made := e.builder.files.Load(); made != 2 {
		t.Errorf("made %d files, want one object and one executable", made)
	}
	hinted := edited(t, m, "define internal noundef i32 @leaf(i32 noundef %x) nounwind {\n ret i32 5, !hint !{}\n}")
	if got := statuses(enginetest.Results(t, e, versions[9], hinted)); !slices.Equal(got, []string{"9", "5"}) || e.builder.files.Load() != 2 {
		t.Errorf("got %v and %d files, want 9, 5 and no new file", got, e.builder.files.Load())
	}
	other := edited(t, versions[4], "@n = internal global i32 8")
	for range 3 {
		enginetest.Results(t, e, other)
		enginetest.Results(t, e, edited(t, versions[7], "@n = internal constant i32 3, align 16"))
	}
	if made := e.builder.files.Load(); made != 3 {
		t.Errorf("made %d files, want just one more executable for the other initialiser", made)
	}
}

func TestAddressesStay(t *testing.T) {
	m := edited(t, testkit.Parse(t, base), `
@last = global i64 0
@format = constant [10 x i8] c"%p %p %p\0A\00"
define i32 @main() {
  call i32 (ptr, ...) @printf(ptr @format, ptr @last, ptr @format, ptr @main)
  ret i32 0
}`)
	grown := edited(t, m, "@n = internal global i1 false\n@more = internal constant [9000 x i8] zeroinitializer\n"+
		"define internal i32 @leaf(i32 %x) {\n"+strings.Repeat("call i32 (ptr, ...) @printf(ptr @more)\n", 2000)+"ret i32 0\n}")
	grown.RemoveGlobal("fixed")
	e := open(t, "22", engine.Options{})
	if a, b := enginetest.Results(t, e, m)[0], enginetest.Results(t, e, grown)[0]; len(a.Output) == 0 || a.Behavior != b.Behavior {
		t.Errorf("addresses moved from %s to %s (%v, %v)", a.Output, b.Output, a.Err, b.Err)
	}
}

func TestThreadsCountExactly(t *testing.T) {
	got := enginetest.Results(t, open(t, "22", engine.Options{}), testkit.Parse(t, `
declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_join(i64, ptr)
declare void @_exit(i32)
define ptr @spin(ptr) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 5000000
  br i1 %more, label %loop, label %done
done:
  ret ptr null
}
define i32 @main() {
  %id = alloca i64
  call i32 @pthread_create(ptr %id, ptr null, ptr @spin, ptr null)
  call ptr @spin(ptr null)
  %thread = load i64, ptr %id
  call i32 @pthread_join(i64 %thread, ptr null)
  call void @_exit(i32 4)
  unreachable
}`))[0]
	if want := (profile.Counts{2, 9999998, 2}); got.Err != nil || got.Behavior.Status != 4 || !slices.Equal(got.Counts["spin"], want) {
		t.Errorf("got %+v, want status 4 and %v", got, want)
	}
}

func forever(t *testing.T, body string) *ir.Module {
	return testkit.Parse(t, `
@block = global [65536 x i8] zeroinitializer
declare ptr @malloc(i64)
declare ptr @memset(ptr, i32, i64)
declare i64 @write(i32, ptr, i64)
declare i32 @creat(ptr, i32)
declare i32 @pause()
define i32 @main(i32 %argc, ptr %argv) {
entry:
  br label %loop
loop:
`+body+`
  br label %loop
}`)
}

func TestLimits(t *testing.T) {
	for _, c := range []struct {
		body    string
		options engine.Options
		want    error
	}{
		{"", engine.Options{Timeout: 50 * time.Millisecond}, engine.ErrTimeout},
		{"%p = call ptr @malloc(i64 65536)\ncall ptr @memset(ptr %p, i32 1, i64 65536)", engine.Options{MemoryLimit: 32 << 20}, engine.ErrMemoryLimit},
		{"call i64 @write(i32 1, ptr @block, i64 65536)", engine.Options{}, engine.ErrOutputLimit},
	} {
		if got := enginetest.Results(t, open(t, "22", c.options), forever(t, c.body))[0]; !errors.Is(got.Err, c.want) {
			t.Errorf("got %v, want %v", got.Err, c.want)
		}
	}
}

func TestCancelLeavesNothing(t *testing.T) {
	marker, temporary := filepath.Join(t.TempDir(), "running"), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	e := open(t, "22", engine.Options{Args: []string{marker}})
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for _, err := os.Stat(marker); err != nil && ctx.Err() == nil; _, err = os.Stat(marker) {
			time.Sleep(time.Millisecond)
		}
		cancel()
	}()
	m := forever(t, "%at = getelementptr ptr, ptr %argv, i64 1\n%path = load ptr, ptr %at\ncall i32 @creat(ptr %path, i32 384)\ncall i32 @pause()")
	if _, err := e.Run(ctx, []*ir.Module{m}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the cancellation", err)
	}
	if got := statuses(enginetest.Results(t, e, testkit.Parse(t, base))); got[0] != "3" {
		t.Errorf("after the cancellation: got %v, want 3", got)
	}
	e.Close()
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

// These machines are not at hand, but clang can tell whether their assembly is sound.
func TestOtherMachinesAssemble(t *testing.T) {
	for triple, machine := range map[string]target{
		"aarch64-linux-gnu":    {os: "linux", arch: "arm64", pageSize: 65536},
		"arm64-apple-macos13":  {os: "darwin", arch: "arm64", pageSize: 16384},
		"x86_64-apple-macos13": {os: "darwin", arch: "amd64", pageSize: 4096},
	} {
		m := edited(t, testkit.Parse(t, base), "declare i64 @time(ptr)\n@clock = global ptr @time\n@other = weak alias i32 (i32), ptr @leaf\n@own = thread_local global i32 1")
		planner := newPlanner(machine, engine.Options{Jobs: 1})
		jobs, err := planner.plan(t.Context(), []*ir.Module{m})
		if err != nil {
			t.Fatal(err)
		}
		all := &object{bodies: slices.Collect(maps.Values(planner.bodies))}
		program := newProgram(jobs[0].world, []*object{all}, planner.symbols)
		for _, text := range []string{unitText(program.bodies), newImage(machine, planner.symbols, program).text()} {
			flags := append(machine.compileFlags(), "--target="+triple, "-c", "-o", os.DevNull, testkit.WriteFile(t, "unit.ll", text))
			testkit.Run(t, testkit.Tool(t, "clang"), flags...)
		}
	}
}

func TestReadsEachLinkersComplaint(t *testing.T) {
	for _, c := range []struct{ os, message string }{
		{"linux", "x.o: in function `f':\n(.text+0x5): undefined reference to `absent'\n"},
		{"linux", "x.o:-:function f: error: undefined reference to 'absent'\n"},
		{"linux", "ld.lld: error: undefined symbol: absent\n>>> referenced by x.o\n"},
		{"darwin", "Undefined symbols for architecture arm64:\n  \"_absent\", referenced from:\n      _f in x.o\n"},
	} {
		b := builder{target: target{os: c.os}, symbols: newSymbolTable()}
		if got := b.undefinedIn(c.message); !slices.Equal(got, []string{"absent"}) {
			t.Errorf("%q: got %q", c.message, got)
		}
	}
}
