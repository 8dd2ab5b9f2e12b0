package witness_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"weighbridge/internal/derive/derivetest"
	"weighbridge/internal/measure/witness"
	"weighbridge/internal/profile"
)

// siteOf returns the witnesses of a case, and the branch that ends a block of @f after the step.
func siteOf(t *testing.T, c derivetest.Case, block string) (*witness.Step, profile.Site) {
	t.Helper()
	sites := profile.Sites(c.Step.After.Func("f"))
	i := slices.IndexFunc(sites, func(s profile.Site) bool { return s.Kind == profile.Branch && s.Block().Name == block })
	return witness.New(c.Step, []string{"f"}), sites[i]
}

// retested has a branch that keeps its successors and tests something else. Neither arm has an effect, so any TEST is a correct step.
const retested = `; counts: @f 100 30 70
define void @f(i32 %x, i32 %y) {
entry:
- %c = icmp ult i32 %x, 10
- br i1 %c, label %a, label %b    ; #test
+ %d = TEST
+ br i1 %d, label %a, label %b    ; was #test
a:
  ret void
b:
  ret void
}
`

func TestCallsTellARuleThatHeldFromOneThatDidNot(t *testing.T) {
	for test, want := range map[string]witness.Outcome{
		"icmp ule i32 %x, 9":  witness.Confirmed,
		"icmp ult i32 %y, 10": witness.Refuted,
	} {
		c := derivetest.Parse(t, strings.Replace(retested, "TEST", test, 1))
		witnesses, site := siteOf(t, c, "entry")
		if got, err := witnesses.Confirm(t.Context(), site, c.Premises); err != nil || got != want {
			t.Errorf("%s: outcome %v, %v; want %v", test, got, err, want)
		}
	}
}

func TestASiteThatNoCallGetsToIsNotConfirmed(t *testing.T) {
	const endless = "entry:\n  br label %spin\nspin:\n  %i = phi i64 [0, %entry], [%j, %spin]\n  %j = add i64 %i, 1\n" +
		"  %done = icmp eq i64 %j, 1000000000000\n  br i1 %done, label %test, label %spin\ntest:\n"
	text := strings.NewReplacer("TEST", "icmp ule i32 %x, 9", "entry:\n", endless, "100 30 70", "100 100 99999999999900 30 70").Replace(retested)
	c := derivetest.Parse(t, text)
	witnesses, site := siteOf(t, c, "test")
	if got, err := witnesses.Confirm(t.Context(), site, c.Premises); err != nil || got != witness.Unreached {
		t.Errorf("outcome %v, %v; want it unreached", got, err)
	}
}

// rotated is a loop whose header's test was copied to a guard and a latch.
const rotated = `; counts: @f 100 300 100
@sink = global i8 0
define void @f(i8 %n) {
entry:
- br label %head
+ %any = icmp ult i8 0, %n
+ br i1 %any, label %body, label %exit    ; copy of #test
- head:
- %i = phi i8 [0, %entry], [%next, %body]
- %more = icmp ult i8 %i, %n
- br i1 %more, label %body, label %exit    ; #test
body:
+ %i = phi i8 [0, %entry], [%next, %body]
  store volatile i8 1, ptr @sink
- %next = add i8 %i, 1
- br label %head
+ %next = add i8 %i, 1
+ %more = icmp ult i8 %next, %n
+ br i1 %more, label %body, label %exit    ; was #test
exit:
  ret void
}
`

func TestATwinHasOneProfileBeforeAndTwoAfter(t *testing.T) {
	c := derivetest.Parse(t, rotated)
	witnesses, guard := siteOf(t, c, "entry")
	twin, found := witnesses.Twin(t.Context(), guard, c.Premises, 0.05)
	if !found {
		t.Fatal("the guard of a rotated loop has no twin")
	}
	one, _ := twin[0].Counts()
	other, _ := twin[1].Counts()
	if !maps.EqualFunc(one, other, slices.Equal) {
		t.Errorf("the profiles before the step differ: %v and %v", one, other)
	}
	if a, b := twin[0].After(guard), twin[1].After(guard); profile.Error(profile.Claim{Weights: a}, b) <= 0.1 {
		t.Errorf("one claim fits both %v and %v", a, b)
	}
}

func TestASiteThatTheProfileSettlesHasNoTwin(t *testing.T) {
	c := derivetest.Parse(t, strings.Replace(retested, "TEST", "icmp ule i32 %x, 9", 1))
	witnesses, site := siteOf(t, c, "entry")
	if twin, found := witnesses.Twin(t.Context(), site, c.Premises, 0.05); found {
		t.Errorf("a twin of %v and %v", twin[0].After(site), twin[1].After(site))
	}
}
