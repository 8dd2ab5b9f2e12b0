package interp

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"weighbridge/internal/engine"
	"weighbridge/internal/engine/enginetest"
	"weighbridge/internal/ir"
	"weighbridge/internal/testkit"
)

func TestSuite(t *testing.T) {
	enginetest.Run(t, func(_ *testing.T, options engine.Options) engine.Engine { return New(options) })
}

func TestStrictRunsCountTheSame(t *testing.T) {
	for _, path := range []string{testkit.Csmith(t, 2), testkit.Csmith(t, 7), testkit.Program(t, "images.c")} {
		enginetest.AgreesWithClaims(t, New(engine.Options{Strict: true}), testkit.Module(t, path))
	}
}

func TestRareForms(t *testing.T) {
	enginetest.AgreesWithTruth(t, New(engine.Options{}), testkit.Path(t, "internal/engine/interp/testdata/forms.ll"))
	result := runText(t, engine.Options{}, testkit.ReadFile(t, "internal/engine/interp/testdata/typed.ll"))
	if result.Err != nil || result.Behavior.Status != 42 {
		t.Errorf("typed.ll: status %d, %v", result.Behavior.Status, result.Err)
	}
}

func TestAddressesHoldAcrossVersions(t *testing.T) {
	const version = `
@format = constant [6 x i8] c"%%p %%p\00"
%s
@g = global i32 0
declare ptr @malloc(i64)
declare i32 @printf(ptr, ...)
define i32 @main() {
  %s
  %%p = call ptr @malloc(i64 8)
  %%n = call i32 (ptr, ...) @printf(ptr @format, ptr @g, ptr %%p)
  ret i32 0
}`
	before := testkit.Parse(t, fmt.Sprintf(version, "", ""))
	after := testkit.Parse(t, fmt.Sprintf(version, "@added = global i8 0", "%a = alloca [9 x i8]"))
	results := enginetest.Results(t, New(engine.Options{}), before, after)
	if x, y := string(results[0].Output), string(results[1].Output); x != y || !strings.HasPrefix(x, "0x") {
		t.Errorf("the addresses are %q, then %q", x, y)
	}
}

func TestForksShareCodeUntilItIsReleased(t *testing.T) {
	base := testkit.Parse(t, mainWith("%r = call i32 @same(i32 1)"))
	fork := base.Fork()
	fork.SetFunc(base.Func("main").Clone())
	e := New(engine.Options{}).(*interpreter)
	if enginetest.Results(t, e, base, fork, base); len(e.linker.cache.functions) != 2 {
		t.Errorf("kept %d functions, though only a module in the middle of the batch has the third", len(e.linker.cache.functions))
	}
	enginetest.Results(t, e, base, fork)
	if n := len(e.linker.cache.functions); n != 3 {
		t.Errorf("lowered %d functions, want @same and two of @main", n)
	}
	e.Retain(fork)
	if kept := e.linker.cache.functions; len(kept) != 2 || kept[base.Func("main")] != nil {
		t.Errorf("kept %d functions, want the fork's two", len(kept))
	}
}

func TestAllocationsDependOnNeitherStepsNorModuleSize(t *testing.T) {
	allocations := func(turns, unused int) float64 {
		text := mainWith(fmt.Sprintf("br label %%loop; loop:; %%i = phi i32 [0, %%entry], [%%n, %%loop]; %%p = call ptr @dangling(); "+
			"%%x = call i32 @same(i32 %%i); store i32 %%x, ptr @array; %%n = add i32 %%x, 1; "+
			"%%c = icmp ult i32 %%n, %d; br i1 %%c, label %%loop, label %%end; end:", turns))
		for i := range unused {
			text += fmt.Sprintf("@g%d = global i32 1\n", i)
		}
		m, e := testkit.Parse(t, text), New(engine.Options{Jobs: 1})
		return testing.AllocsPerRun(20, func() { enginetest.Results(t, e, m) })
	}
	if small, large := allocations(1, 0), allocations(10000, 2000); large > 2*small {
		t.Errorf("a long run of a large module allocates %v times, a short run of a small one %v", large, small)
	}
}

func TestLargeFunction(t *testing.T) {
	const cases = 50_000
	var table, blocks, incoming strings.Builder
	for i := range cases {
		fmt.Fprintf(&table, "i32 %d, label %%a%d\n", 7*i, i)
		fmt.Fprintf(&blocks, "a%d:\n br label %%b%[1]d\nb%[1]d:\n br label %%end\n", i)
		fmt.Fprintf(&incoming, ", [%d, %%b%d]", i%200, i)
	}
	m := testkit.Parse(t, fmt.Sprintf("define i32 @main() {\nentry:\n switch i32 %d, label %%end [\n%s]\n%send:\n"+
		" %%r = phi i32 [255, %%entry]%s\n ret i32 %%r\n}", 7*43_210, &table, &blocks, &incoming))
	result := enginetest.Results(t, New(engine.Options{}), m)[0]
	if arm := slices.Index(result.Counts["main"][1:], 1); result.Err != nil || result.Behavior.Status != 10 || arm != 43_211 {
		t.Errorf("status %d by arm %d, %v", result.Behavior.Status, arm, result.Err)
	}
}

func BenchmarkStart(b *testing.B) {
	modules, e := []*ir.Module{testkit.Parse(b, mainWith("%r = load i32, ptr @array"))}, New(engine.Options{})
	for b.Loop() {
		if _, err := e.Run(b.Context(), modules); err != nil {
			b.Fatal(err)
		}
	}
}
