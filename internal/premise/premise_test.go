package premise_test

import (
	"fmt"
	"strings"
	"testing"

	"weighbridge/internal/derive"
	"weighbridge/internal/premise"
	"weighbridge/internal/testkit"
)

func read(t *testing.T, text string) *premise.Profile {
	t.Helper()
	p, err := premise.Read(testkit.Parse(t, text), premise.Options{Tolerance: 0.05})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func entry(count int) string { return fmt.Sprintf(`!prof !{!"function_entry_count", i64 %d}`, count) }

func weights(a, b int) string {
	return fmt.Sprintf(`, !prof !{!"branch_weights", i32 %d, i32 %d}`, a, b)
}

// loop returns a function whose one branch goes round again while %i.next is below bound.
func loop(header, work, bound, prof string) string {
	return `define void @f(i32 %n) ` + header + ` {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  ` + work + `
  %i.next = add i32 %i, 1
  %more = icmp slt i32 %i.next, ` + bound + `
  br i1 %more, label %loop, label %end` + prof + `
end:
  ret void
}
declare void @other()
declare void @exit(i32) noreturn
`
}

func mayExit(calls, exits int) string {
	return `define void @mayExit(i1 %c) ` + entry(calls) + ` {
  br i1 %c, label %out, label %on` + weights(exits, calls-exits) + `
out:
  call void @exit(i32 0)
  unreachable
on:
  ret void
}
`
}

func callee(linkage string, calls int) string {
	return "define " + linkage + " void @g() " + entry(calls) + " {\n ret void\n}\n"
}

func spell(known *derive.Known) string {
	var counts []string
	for _, count := range known.Counts {
		if count.Exact() {
			counts = append(counts, fmt.Sprint(count.Low))
		} else {
			counts = append(counts, "?")
		}
	}
	return strings.Join(counts, " ")
}

func TestReadings(t *testing.T) {
	const callsOther, callsMayExit = "call void @other()", "%c = icmp eq i32 %i, %n\n call void @mayExit(i1 %c)"
	for name, c := range map[string]struct {
		text, known, own string
		plusOne          bool
	}{
		"counts":                      {text: loop(entry(10), "", "%n", weights(90, 10)), known: "10 90 10"},
		"ratios":                      {text: loop(entry(10), "", "%n", weights(9, 1)), known: "10 90 10"},
		"ratios after a call":         {text: loop(entry(10), callsOther, "%n", weights(9, 1)), known: "10 90 10"},
		"counts plus one":             {text: loop(entry(10), "", "%n", weights(91, 11)), known: "10 90 10", plusOne: true},
		"no entry count":              {text: loop("", "", "%n", weights(90, 30)), known: "? ? ?", own: "30 90 30"},
		"ratios that are not whole":   {text: loop(entry(1), "", "%n", weights(7, 3)), known: "1 ? ?", own: "30 70 30"},
		"an exit in a callee":         {text: loop(entry(10), callsMayExit, "%n", weights(90, 9)) + mayExit(100, 1), known: "10 90 9"},
		"an exit that is not in view": {text: loop(entry(1), callsOther, "%n", weights(90, 0)), known: "1 90 0"},
		"a hint":                      {text: loop(entry(10), "", "%n", weights(2000, 1)), known: "10 ? ?"},
		"counts that look like one":   {text: loop(entry(1), "", "%n", weights(2000, 1)) + mayExit(100, 1), known: "1 2000 1"},
		"a rounded trip count":        {text: loop(entry(10), "", "3", weights(667, 333)), known: "10 20 10"},
		"calls from other modules":    {text: loop(entry(10), "call void @g()", "%n", weights(90, 10)) + callee("", 500), known: "10 90 10"},
	} {
		t.Run(name, func(t *testing.T) {
			p := read(t, c.text)
			if len(p.Contradictions) > 0 {
				t.Fatal(p.Contradictions[0].Because)
			}
			reading, own := p.Functions["f"], ""
			if reading.Own != nil {
				own = spell(reading.Own)
			}
			if known := spell(reading.Known); known != c.known || own != c.own || p.PlusOne != c.plusOne {
				t.Errorf("known %q, own %q, plus one %v", known, own, p.PlusOne)
			}
		})
	}
}

func TestContradictions(t *testing.T) {
	calls := loop(entry(10), "call void @g()", "%n", weights(90, 10))
	branch := func(condition, first string) string {
		return "define void @f(i32 %x) {\n br i1 " + condition + ", label %a, label %b" + weights(50, 50) + "\na:\n " + first + "\nb:\n ret void\n}\n"
	}
	implied := `define void @f(i32 %x) {
  %big = icmp sgt i32 %x, 10
  br i1 %big, label %a, label %b` + weights(50, 50) + `
a:
  %positive = icmp sgt i32 %x, 0
  br i1 %positive, label %c, label %b` + weights(1, 3) + `
c:
  ret void
b:
  ret void
}`
	for name, c := range map[string]struct{ text, function, block string }{
		"a loop that is never left": {loop(entry(10), "", "%n", weights(90, 0)), "f", "loop"},
		"a constant trip count":     {loop(entry(10), "", "4", weights(990, 10)), "f", "loop"},
		"a constant condition":      {branch("true", "ret void"), "f", "0"},
		"an implied condition":      {implied, "f", "a"},
		"too few entries":           {calls + callee("", 10), "g", "0"},
		"too many entries":          {calls + callee("internal", 500), "g", "0"},
	} {
		t.Run(name, func(t *testing.T) {
			p := read(t, c.text)
			if len(p.Contradictions) != 1 {
				t.Fatalf("%d contradictions", len(p.Contradictions))
			}
			site := p.Contradictions[0].Site
			if site.Func.Name != c.function || site.Block().Name != c.block || p.Functions[c.function] != nil {
				t.Errorf("blamed %%%s of @%s: %s", site.Block().Name, site.Func.Name, p.Contradictions[0].Because)
			}
		})
	}
}
