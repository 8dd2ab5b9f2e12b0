package auto

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/profile"
	"weighbridge/internal/testkit"
)

func findNewest(ctx context.Context) (*toolchain.Toolchain, error) { return toolchain.Find(ctx, "") }

func findNone(context.Context) (*toolchain.Toolchain, error) {
	return nil, &toolchain.MissingError{What: "LLVM", Remedy: "install it"}
}

func loop(trips int) string {
	return fmt.Sprintf(`define i32 @main() {
entry:
  br label %%loop
loop:
  %%i = phi i32 [ 0, %%entry ], [ %%next, %%loop ]
  %%next = add i32 %%i, 1
  %%more = icmp ult i32 %%next, %d
  br i1 %%more, label %%loop, label %%done
done:
  ret i32 0
}`, trips)
}

const (
	assembly  = "define i32 @main() {\n call void asm sideeffect \"nop; nop\", \"\"()\n ret i32 0\n}"
	sine      = "declare double @sin(double)\ndefine i32 @main() {\n call double @sin(double 1.0)\n ret i32 0\n}"
	power     = "define i32 @main() {\n call float @llvm.pow.f32(float 2.0, float 0.5)\n ret i32 0\n}"
	root      = "define i32 @main() {\n call double @llvm.sqrt.f64(double 2.0)\n ret i32 0\n}"
	unlinked  = "declare void @absent()\ndefine void @never() {\n call void @absent()\n ret void\n}\n"
	overrun   = "define i32 @main() {\n %a = alloca i8\n %p = getelementptr i8, ptr %a, i64 1\n load volatile i8, ptr %p\n ret i32 0\n}"
	nullStore = "define i32 @main() {\n store volatile i8 0, ptr null\n ret i32 0\n}"
	division  = "@zero = global i32 0\ndefine i32 @main() {\n %z = load i32, ptr @zero\n %q = udiv i32 1, %z\n ret i32 %q\n}"
)

func TestTakesTheEngineThatWillDo(t *testing.T) {
	unwanted := func(context.Context) (*toolchain.Toolchain, error) {
		t.Error("looked for LLVM")
		return nil, errors.New("unwanted")
	}
	for name, c := range map[string]struct {
		text          string
		find          Finder
		maxSteps      int64
		engine, error string
	}{
		"short":                     {loop(10), unwanted, 0, "interp", ""},
		"trap, without LLVM":        {division, findNone, 0, "interp", "division by zero"},
		"trap on both":              {nullStore, findNewest, 0, "interp", "null pointer access"},
		"trap that does no harm":    {overrun, findNewest, 0, "native", ""},
		"the caller's step limit":   {loop(1e6), unwanted, 1000, "interp", "step limit"},
		"long":                      {loop(6e7), findNewest, 0, "native", ""},
		"long, without LLVM":        {loop(6e7), findNone, 0, "interp", ""},
		"libm":                      {sine, findNewest, 0, "native", ""},
		"libm's intrinsic":          {power, findNewest, 0, "native", ""},
		"libm, exact":               {root, unwanted, 0, "interp", ""},
		"libm, without LLVM":        {sine, findNone, 0, "interp", ""},
		"libm, and no link":         {unlinked + sine, findNewest, 0, "interp", ""},
		"unsupported":               {assembly, findNewest, 0, "native", ""},
		"unsupported, without LLVM": {assembly, findNone, 0, "interp", "to get it: install it"},
	} {
		e := New(c.find, engine.Options{MaxSteps: c.maxSteps})
		results, err := e.Run(t.Context(), []*ir.Module{testkit.Parse(t, c.text)})
		if err != nil {
			t.Fatal(err)
		}
		got := results[0]
		if e.Name() != c.engine || (got.Err == nil) != (c.error == "") || !strings.Contains(fmt.Sprint(got.Err), c.error) {
			t.Errorf("%s: ran on %s with %v; want %s and %q", name, e.Name(), got.Err, c.engine, c.error)
		}
		if got.Err == nil && got.Counts["main"].Entry() != 1 {
			t.Errorf("%s: counted %v", name, got.Counts)
		}
		e.Close()
	}
}

// scripted is an engine whose runs take no time, but say that they did.
type scripted struct {
	engine.Engine
	name    string
	count   uint64
	elapsed time.Duration
	refuses *ir.Module
	runs    int
}

func (s *scripted) Name() string { return s.name }

func (s *scripted) Run(_ context.Context, modules []*ir.Module) (results []engine.Result, _ error) {
	for _, m := range modules {
		s.runs++
		r := engine.Result{Counts: profile.ModuleCounts{"main": {s.count}}, Elapsed: s.elapsed}
		if m == s.refuses {
			r = engine.Result{Err: &engine.Unsupported{Engine: s.name, What: "this"}}
		}
		results = append(results, r)
	}
	return results, nil
}

func TestWeighsLaterBatches(t *testing.T) {
	m, odd := testkit.Parse(t, loop(1)), testkit.Parse(t, loop(2))
	for name, c := range map[string]struct {
		interpRun   time.Duration
		nativeCount uint64
		last        *ir.Module
		runs        [2]int // of the interpreter, and native
		error       string
	}{
		"fast runs stay":              {time.Microsecond, 1, m, [2]int{100, 0}, ""},
		"slow runs move":              {50 * time.Millisecond, 1, m, [2]int{1, 100}, ""},
		"not if the counts differ":    {50 * time.Millisecond, 2, m, [2]int{100, 1}, ""},
		"one unsupported module":      {time.Microsecond, 1, odd, [2]int{100, 2}, ""},
		"unsupported, and they clash": {time.Microsecond, 2, odd, [2]int{100, 1}, "use --engine native"},
	} {
		interp := &scripted{name: "interp", count: 1, elapsed: c.interpRun, refuses: odd}
		native := &scripted{name: "native", count: c.nativeCount, elapsed: time.Millisecond}
		e := New(findNone, engine.Options{Jobs: 2})
		e.newInterp = func(engine.Options) engine.Engine { return interp }
		e.newNative = func(context.Context) (engine.Engine, error) { return native, nil }
		results, err := e.Run(t.Context(), append(slices.Repeat([]*ir.Module{m}, 99), c.last))
		if err != nil {
			t.Fatal(err)
		}
		last := results[99]
		if runs := [2]int{interp.runs, native.runs}; runs != c.runs || (last.Err == nil) != (c.error == "") || !strings.Contains(fmt.Sprint(last.Err), c.error) {
			t.Errorf("%s: runs %v with %v; want %v and %q", name, runs, last.Err, c.runs, c.error)
		}
		if slices.ContainsFunc(results, func(r engine.Result) bool { return r.Err == nil && r.Counts["main"].Entry() != 1 }) {
			t.Errorf("%s: mixed the counts of engines that differ", name)
		}
	}
}

func TestOpen(t *testing.T) {
	for name, want := range map[string]string{"auto": "<nil>", "interp": "<nil>", "native": "needs LLVM", "jit": `unknown engine "jit"`} {
		if _, err := Open(t.Context(), name, findNone, engine.Options{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}
}
