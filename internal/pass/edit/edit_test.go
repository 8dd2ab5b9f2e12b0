package edit_test

import (
	"strings"
	"testing"

	"weighbridge/internal/ir/verify"
	"weighbridge/internal/pass/edit"
	"weighbridge/internal/testkit"
)

// edited returns @f after an edit, verified, on one line.
func edited(t *testing.T, text string, change func(*edit.Editor)) string {
	t.Helper()
	m := testkit.Parse(t, text)
	e := edit.New(m.Func("f"), edit.AddressedBlocks(m)["f"])
	change(e)
	after := m.Fork()
	after.SetFunc(e.Finish().After)
	if err := verify.Module(after); err != nil {
		t.Fatalf("%v in\n%s", err, after)
	}
	_, body, _ := strings.Cut(after.Func("f").String(), "{")
	return strings.Join(strings.Fields(strings.TrimSuffix(strings.TrimSpace(body), "}")), " ")
}

func TestTidy(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"constants fold through branches and phis": {`define i32 @f(i32 %x) {
			a: %n = add i32 1, 2   %unused = mul i32 %x, %x   switch i32 %n, label %b [ i32 3, label %c  i32 4, label %c ]
			b: br label %c
			c: %p = phi i32 [ %x, %a ], [ %x, %a ], [ 0, %b ]   %r = add i32 %p, 0   ret i32 %r }`,
			"a: ret i32 %x"},
		"a division by zero and a volatile load stay": {`define i32 @f(ptr %p) {
			a: %v = load volatile i32, ptr %p   %q = udiv i32 1, 0   ret i32 %q }`,
			"a: %v = load volatile i32, ptr %p %q = udiv i32 1, 0 ret i32 %q"},
		"an unreachable cycle goes": {`define void @f() {
			a: br i1 false, label %b, label %c
			b: %i = phi i32 [ 0, %a ], [ %j, %b ]   %j = add i32 %i, 1   br label %b
			c: ret void }`,
			"a: ret void"},
		"a block whose address is taken stays": {`define ptr @f() {
			a: ret ptr blockaddress(@f, %b)
			b: store i32 0, ptr null   br label %c
			c: ret ptr null }`,
			"a: ret ptr blockaddress(@f, %b) b: unreachable"},
	} {
		if got := edited(t, c.text, (*edit.Editor).Tidy); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

const diamond = `define i32 @f(i1 %c, i32 %x) {
	a: br i1 %c, label %b, label %join
	b: br label %join
	join: %p = phi i32 [ 1, %b ], [ %x, %a ]   %sum = add i32 %p, %x   br label %end
	end: ret i32 %sum }`

func TestBypassKeepsEdgesApartThatAPhiTellsApart(t *testing.T) {
	edited(t, diamond, func(e *edit.Editor) {
		if e.Bypass(e.Func.Blocks[1]) {
			t.Error("two edges with different values became one")
		}
	})
}

func TestACopiedBlockIsJoinedByAPhi(t *testing.T) {
	got := edited(t, diamond, func(e *edit.Editor) {
		b, join := e.Func.Blocks[1], e.Func.Blocks[2]
		copied := e.SplitEdge(b, join, "join.c")
		values := edit.PhisFrom(join, copied)
		e.CopyBefore(copied, join.Instrs[1], values, ".c")
		if origin := e.Origin(copied.Instrs[0]); origin.Same || origin.Func != "f" || origin.Index != 3 {
			t.Errorf("the copy of %%sum comes from %+v", origin)
		}
		e.SetTerminator(copied, edit.Jump(join.Succs()[0]))
		e.JoinCopies(join, copied, values, nil)
		e.Tidy()
	})
	want := "a: br i1 %c, label %b, label %join b: %sum.c = add i32 1, %x br label %end join: %sum = add i32 %x, %x br label %end " +
		"end: %sum.merge = phi i32 [ %sum, %join ], [ %sum.c, %b ] ret i32 %sum.merge"
	if got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}
