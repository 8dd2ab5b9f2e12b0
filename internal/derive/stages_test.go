package derive_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/derivetest"
	"weighbridge/internal/derive/equate"
	"weighbridge/internal/derive/match"
	"weighbridge/internal/derive/walk"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// A branch is inverted, and one of its arms gains a select on a condition that it implies.
const inverted = `
; counts: @f 100 30 70
 define void @f(i32 %x) {
 entry:
-  %small = icmp ult i32 %x, 5           ; #compare
-  br i1 %small, label %a, label %b      ; #test
+  %large = icmp uge i32 %x, 5           ; was #compare
+  br i1 %large, label %b, label %a      ; was #test
 a:
+  %fits = icmp ult i32 %x, 9
+  %new = select i1 %fits, i32 1, i32 2
   ret void
 b:
   ret void
 }`

func matchOf(c derivetest.Case) *match.Match {
	sides := code.NewSides(c.Step, c.Premises)
	m := match.New(sides, sides.Before("f"), sides.After("f"), sides.Lineage.Origins("f"), false)
	m.PairSites()
	return m
}

func expectText(t *testing.T, got fmt.Stringer, want string) {
	t.Helper()
	if got.String() != strings.TrimPrefix(want, "\n") {
		t.Errorf("got\n%swant%s", got, want)
	}
}

func TestMatchPairsAnInvertedBranch(t *testing.T) {
	expectText(t, matchOf(derivetest.Parse(t, inverted)), `
f.entry.br' pairs with f.entry.br [{0 1} {1 0}] [same-condition]
f.a.select' has no pair []
`)
}

func TestWalkSettlesASelectOnItsPath(t *testing.T) {
	graph, _ := walk.Together(matchOf(derivetest.Parse(t, inverted)))
	expectText(t, graph, `
0 -> 1 []
1 -> 2 [f.entry.br:0 f.entry.br':1]
1 -> 3 [f.entry.br:1 f.entry.br':0]
2 -> -1 [f.a.select':0]
3 -> -1 []
`)
}

func TestEquationsTieBothSidesToThePaths(t *testing.T) {
	c := derivetest.Parse(t, inverted)
	expectText(t, equate.Write(code.NewSides(c.Step, c.Premises), equate.Options{}), `
@f: [1 4 3 3 0]
v1 = v2 [flow same-condition]
v2 = v3 + v4 [flow same-condition]
v5 = v3 + v4 []
v1 = v5 [flow same-condition]
100 = v1 [flow]
30 = v3 [flow same-condition]
70 = v4 [flow same-condition]
`)
}

func TestSupportNamesTheSitesWhoseCountsWereUsed(t *testing.T) {
	c := derivetest.Parse(t, strings.Replace(inverted, "%x, 9", "%x, 3", 1))
	support, branch := mustDerive(t, c.Step, c.Premises).Support(c.Site(t, "@f %new")), profile.Sites(c.Step.Before.Func("f"))[1]
	if !slices.Contains(support.Sites, branch) {
		t.Errorf("the select rests on %v, want the branch before the step", support.Sites)
	}
}

// A guess lets the calls of every deleted function be lost, which in a large cycle of calls leaves no count known.
func TestStubWithoutOriginsIsNoGuess(t *testing.T) {
	for body, want := range map[string]bool{"unreachable": false, "ret void": true} {
		c := derivetest.Parse(t, inverted+"\n define void @idle() {\n entry:\n   "+body+"\n }")
		c.Step.Changes = append(c.Step.Changes, step.Change{Before: c.Step.Before.Func("idle"), After: c.Step.After.Func("idle")})
		if got := code.NewSides(c.Step, c.Premises).Guessing; got != want {
			t.Errorf("%s: guessing is %t, want %t", body, got, want)
		}
	}
}
