package derive_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"weighbridge/internal/derive"
	"weighbridge/internal/derive/copies"
	"weighbridge/internal/derive/derivetest"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/testkit"
)

func spell(b derive.Bounds) string {
	var arms []string
	for _, count := range b.Counts {
		arms = append(arms, count.String())
	}
	return strings.Join(arms, ":") + " of " + b.Total.String()
}

// checkCase compares the bounds of a case's site with those that it expects, and returns their rules.
func checkCase(t *testing.T, text string) rule.Set {
	t.Helper()
	c := derivetest.Parse(t, text)
	result, site := mustDerive(t, c.Step, c.Premises), c.Site(t, c.Settings["site"])
	if want, given := c.Settings["copies"]; given {
		return checkCopies(t, c, site.Func, want)
	}
	if want, given := c.Settings["sizes"]; given {
		return checkSizes(t, result, site.Func, want)
	}
	rules := result.Support(site).Rules
	if got := spell(result.Bounds(site)); got != c.Settings["bounds"] || result.Limit(site.Func.Name) != "" {
		t.Errorf("the bounds are %s by [%s], want %s: %s", got, rules, c.Settings["bounds"], result.Explain(site))
	}
	if want, given := c.Settings["proved"]; given && want != strconv.FormatBool(rules.Proved()) {
		t.Errorf("[%s] is proved: %v", rules, rules.Proved())
	}
	return rules
}

// checkSizes compares the bounds of a function's last memory operation, for the sizes 8, 4 and others.
func checkSizes(t *testing.T, result *derive.Result, f *ir.Function, want string) rule.Set {
	t.Helper()
	var last *ir.Instr
	for in := range f.Instrs() {
		if profile.Length(in) != nil {
			last = in
		}
	}
	if got := spell(result.Call(last, profile.SizeValues).Over([]uint64{8, 4})); got != want {
		t.Errorf("the sizes are %s, want %s", got, want)
	}
	return result.CallSupport(last).Rules
}

// checkCopies compares the bodies that a case copied in a function with those that it expects.
func checkCopies(t *testing.T, c derivetest.Case, f *ir.Function, want string) (rules rule.Set) {
	t.Helper()
	got := "none"
	for _, body := range copies.Find(c.Step.Lineage(), c.Step.Before.Func(f.Name), f) {
		if len(body.Copies) > 1 && !copies.Widens(c.Step.Lineage(), f) {
			got, rules = body.Was.Ref()+" as", copies.Rule
			for _, block := range body.Copies {
				got += " " + block.Ref()
			}
		}
	}
	if got != want {
		t.Errorf("the copies are %s, want %s", got, want)
	}
	return rules
}

func TestEachRuleFiresAndHasANearMiss(t *testing.T) {
	for _, r := range rule.All() {
		archive := txtar.Parse([]byte(testkit.ReadFile(t, "internal/derive/testdata/rules/"+r.Name+".txtar")))
		for _, name := range []string{"fires", "near miss"} {
			t.Run(r.Name+"/"+name, func(t *testing.T) {
				i := slices.IndexFunc(archive.Files, func(f txtar.File) bool { return f.Name == name })
				if i < 0 {
					t.Fatal("there is no such case")
				}
				if rules := checkCase(t, string(archive.Files[i].Data)); rules.Has(r.ID) != (name == "fires") {
					t.Errorf("the rules are [%s]", rules)
				}
			})
		}
	}
}

func TestTheManualListsTheRules(t *testing.T) {
	var want []string
	for _, r := range rule.All() {
		if !regexp.MustCompile(`^[a-z]+(-[a-z]+)*$`).MatchString(r.Name) || r.Example == "" || !slices.Equal(r.ID.Names(), []string{r.Name}) {
			t.Errorf("the row %q needs a name in kebab case, an example and a constant of its own", r.Name)
		}
		want = append(want, fmt.Sprintf("| `%s` | %s | %s |", r.Name, map[bool]string{true: "proved", false: "assumed"}[r.Proved], r.Statement))
	}
	got := regexp.MustCompile("(?m)^\\| `[a-z-]+` \\| (proved|assumed) \\|.*$").FindAllString(testkit.ReadFile(t, "docs/verdicts.md"), -1)
	if !slices.Equal(got, want) {
		t.Errorf("docs/verdicts.md should list:\n%s", strings.Join(want, "\n"))
	}
}

// Only the second branch of @f is matched by its successors, and the call of @g depends on it.
const twoBranches = `
; exits: assumed
; counts: @f 100 60 40 20 40
; counts: @g 50 45 5
; counts: @h 10 3 7
 define void @g(i1 %k) {
 entry:
   br i1 %k, label %yes, label %no
 yes:
   store volatile i32 1, ptr null    ; #store
   ret void
 no:
   ret void
 }
 define void @h(i1 %c) {
 entry:
   br i1 %c, label %a, label %b
 a:
+  %new = select i1 %c, i32 1, i32 2
   ret void
 b:
   ret void
 }
 define void @f(i1 %c, i1 %d, i1 %e) {
 entry:
   br i1 %c, label %second, label %exit
 second:
-  br i1 %d, label %call, label %exit    ; #test
+  br i1 %e, label %call, label %exit    ; was #test
 call:
-  call void @g(i1 true)                 ; #call
+  store volatile i32 1, ptr null        ; copy of #store via #call
   br label %exit
 exit:
   ret void
 }`

func TestRulesFollowTheEquationsFromSiteToSite(t *testing.T) {
	for _, c := range []struct {
		site, bounds string
		rests        bool
	}{
		{"@f %entry", "60:40 of 100", false},
		{"@f %second", "20:40 of 60", true},
		{"@g %entry", "25:5 of 30", true},
		{"@h %entry", "3:7 of 10", false},
	} {
		rules := checkCase(t, twoBranches+"\n; site: "+c.site+"\n; bounds: "+c.bounds)
		if rules.Has(rule.SameSuccessors) != c.rests {
			t.Errorf("%s rests on [%s]", c.site, rules)
		}
	}
}

func TestSharesAreProvedOnlyIfTheCodeAloneGivesThem(t *testing.T) {
	const loop = `
; counts: @f 10
; site: @f %loop
; bounds: 30:10 of 40
 declare i32 @puts(ptr) ATTRIBUTES
 define void @f(ptr %p) {
 entry:
+  br label %loop
+loop:
+  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
+  %n = call i32 @puts(ptr %p)
+  %next = add i32 %i, 1
+  %more = icmp ult i32 %next, 4
+  br i1 %more, label %loop, label %exit
+exit:
   ret void
 }`
	checkCase(t, strings.Replace(loop, "ATTRIBUTES", "willreturn nounwind", 1)+"\n; proved: true")
	checkCase(t, strings.Replace(loop, "ATTRIBUTES", "", 1)+"\n; proved: false")
	// The select takes one arm only because of the counts.
	checkCase(t, strings.NewReplacer("30 70", "0 100", "%x, 9", "%x, 3").Replace(inverted)+"\n; site: @f %entry\n; bounds: 100:0 of 100\n; proved: false")
	// Whether a call on the way returns has no bearing on an implied condition.
	withCall := strings.Replace(inverted, " a:\n", " a:\n   %n = call i32 @puts(ptr null)\n", 1) + "\n declare i32 @puts(ptr)"
	checkCase(t, withCall+"\n; site: @f %new\n; bounds: 30:0 of 30\n; proved: true")
}
