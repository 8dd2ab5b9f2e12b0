package carve

import (
	"slices"
	"strings"
	"testing"

	"weighbridge/internal/engine"
	"weighbridge/internal/engine/interp"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/verify"
	"weighbridge/internal/profile"
	"weighbridge/internal/testkit"
)

func run(t *testing.T, m *ir.Module, strict bool) profile.ModuleCounts {
	t.Helper()
	results, err := interp.New(engine.Options{Strict: strict}).Run(t.Context(), []*ir.Module{m})
	if err != nil || results[0].Err != nil {
		t.Fatal(err, results, m)
	}
	return results[0].Counts
}

func TestPiecesOfARandomProgramAreValidAndRun(t *testing.T) {
	m := testkit.Module(t, testkit.Csmith(t, 3))
	counts := run(t, m, false)
	tried, carved := 0, 0
	for _, f := range m.Funcs() {
		if counts[f.Name] == nil {
			continue
		}
		for i, ran := range profile.BlocksRun(f, counts[f.Name]) {
			if !ran || i%4 != 0 {
				continue
			}
			tried++
			part := Part{Func: f, Counts: counts[f.Name], Seeds: f.Blocks[i : i+1], Called: tried%5 == 0 && f.Name != "main"}
			if programs := Programs(t.Context(), m, []Part{part}, Options{Blocks: tried % 7, Memory: Memory(tried % 3)}); len(programs) > 0 {
				carved++
				if err := verify.Module(testkit.Parse(t, programs[0].String())); err != nil {
					t.Fatal(err, programs[0])
				}
				run(t, programs[0], true)
			}
		}
	}
	if tried < 10 || 3*carved < 2*tried {
		t.Errorf("%d of %d seeds were reached", carved, tried)
	}
}

// The function cannot run as it is: it follows pointers, calls what is not there, and handles exceptions.
const listWalk = `
declare void @visit(ptr)
declare i32 @personality(...)

define i32 @walk(ptr %head) personality ptr @personality {
entry:
  br label %loop
loop:
  %node = phi ptr [ %head, %entry ], [ %next, %step ]
  %tag = load i32, ptr %node
  %rare = icmp eq i32 %tag, 48879
  br i1 %rare, label %found, label %step
found:
  invoke void @visit(ptr %node) to label %step unwind label %cleanup
step:
  %link = getelementptr inbounds i8, ptr %node, i64 8
  %next = load ptr, ptr %link
  %end = icmp eq ptr %next, null
  br i1 %end, label %exit, label %loop
cleanup:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
exit:
  ret i32 %tag
}
`

func TestALoopOverMemoryGetsATape(t *testing.T) {
	for _, text := range []string{listWalk, strings.NewReplacer("ptr @personality", "i32 (...)* @personality", "i32, ptr", "i32, i32*",
		"inbounds i8, ptr", "inbounds i32, i32*", "ptr, ptr %link", "i32*, i32** undef", "ptr", "i32*").Replace(listWalk)} {
		m := testkit.Parse(t, strings.ReplaceAll(text, "getelementi32*", "getelementptr"))
		f := m.Func("walk")
		programs := Programs(t.Context(), m, []Part{{Func: f, Counts: profile.Counts{1, 1, 2, 1, 2}, Seeds: f.Blocks[2:3]}}, Options{Blocks: 4})
		if len(programs) == 0 {
			t.Fatal("the rare block was not reached")
		}
		path := testkit.WriteFile(t, "carved.ll", programs[0].String())
		if m.Scope.TypedPointers() {
			testkit.Run(t, "opt-14", "-disable-output", "-passes=verify", path)
			continue
		}
		for _, site := range testkit.Truth(t, path).Sites {
			if site.Function == "walk" && site.Site == "branch" && (site.Measured[0] == 0 || site.Measured[1] == 0) {
				t.Errorf("an arm did not run: %+v in\n%s", site, programs[0])
			}
		}
	}
}

// A pass unrolls or vectorises this loop only for some processors and trip counts.
func TestALoopOverArraysRunsAsLongAsItDid(t *testing.T) {
	m := testkit.Parse(t, `
define void @copy(ptr %to, ptr %from, i64 %n) "target-cpu"="x86-64" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr [4 x i32], ptr %from, i64 %i
  %target = getelementptr i32, ptr %to, i64 %i
  %x = load i32, ptr %source
  store i32 %x, ptr %target
  %next = add i64 %i, 1
  %end = icmp eq i64 %next, %n
  br i1 %end, label %exit, label %loop
exit:
  ret void
}`)
	f := m.Func("copy")
	programs := Programs(t.Context(), m, []Part{{Func: f, Counts: profile.Counts{4, 4, 4 * 96}, Seeds: f.Blocks[1:2]}}, Options{Blocks: 2, Memory: Arena})
	mimics := func(p *ir.Module) bool {
		counts := run(t, p, true)["copy"]
		return counts[2] == 96*counts[1] && p.Func("copy").Attrs().Has("target-cpu")
	}
	if !slices.ContainsFunc(programs, mimics) {
		t.Errorf("none of %d programs makes 97 trips for that processor", len(programs))
	}
}
