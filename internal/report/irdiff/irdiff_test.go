package irdiff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/testkit"
)

func function(t *testing.T, body, weights string) *ir.Function {
	f := testkit.Parse(t, "define void @f(i32 %x) {\n"+body+"}\n!0 = !{!\"branch_weights\", "+weights+"}\n").Func("f")
	if err := f.Load(); err != nil {
		t.Fatal(err)
	}
	return f
}

func changes(d Diff) (lines []string) {
	for _, l := range d {
		if l.Op != Kept {
			lines = append(lines, strings.TrimSuffix(Diff{l}.String(), "\n"))
		}
	}
	return lines
}

func TestRenumberingIsNoChangeButAClaimIs(t *testing.T) {
	before := function(t, "%1 = add i32 %x, 7\n%2 = icmp eq i32 %x, 0\nbr i1 %2, label %3, label %4, !prof !0\n3:\nbr label %4\n4:\nret void\n", "i32 1, i32 2")
	after := function(t, "%1 = icmp eq i32 %x, 0\nbr i1 %1, label %2, label %3, !prof !0\n2:\nbr label %3\n3:\nret void\n", "i32 2, i32 1")
	d := Compare(before, after)
	want := []string{"-  %1 = add i32 %x, 7", "-  br i1 %2, label %3, label %4  ; weights 1:2", "+  br i1 %1, label %2, label %3  ; weights 2:1"}
	if got := changes(d); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if b := d.Counterpart(d.Find(profile.Sites(after)[1])); b != before.Blocks[0] {
		t.Errorf("the counterpart is %v", b)
	}
	if Compare(after, after).Changed() {
		t.Error("a function differs from itself")
	}
}

func TestManyChangesStayApart(t *testing.T) {
	var before, after strings.Builder
	for i := range 3000 {
		line := fmt.Sprintf("%%v%d = add i32 %%x, 1\n", i)
		if before.WriteString(line); i%10 != 0 {
			after.WriteString(line)
		}
	}
	d := Compare(function(t, before.String()+"ret void\n", "i32 1"), function(t, after.String()+"ret void\n", "i32 1"))
	if n := len(changes(d)); n != 300 {
		t.Errorf("%d lines changed, want 300", n)
	}
	if lines := d.Excerpt(1500, 20); len(lines) != 20 || !slices.Contains(lines, 1500) || lines[0] < 1480 {
		t.Errorf("the excerpt is %v", lines)
	}
}

func TestEditsTurnOneIntoTheOther(t *testing.T) {
	lines := rapid.SliceOfN(rapid.StringMatching(`[a-f]{1,2}`), 0, 300)
	rapid.Check(t, func(t *rapid.T) {
		a, b := lines.Draw(t, "a"), lines.Draw(t, "b")
		got := slices.Clone(a)
		for _, e := range slices.Backward(edits(a, b)) {
			got = slices.Replace(got, e.Start, e.End, b[e.ReplStart:e.ReplEnd]...)
		}
		if !slices.Equal(got, b) {
			t.Fatalf("got %q", got)
		}
	})
}
