package derive_test

import (
	"math/big"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"weighbridge/internal/derive"
	"weighbridge/internal/derive/derivetest"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/record"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
	"weighbridge/internal/testkit"
)

// The grammar of docs/evidence.md.
var (
	quotient    = regexp.MustCompile(`^\((.*)\)/(\d+)$`)
	formulaTerm = regexp.MustCompile(`^(?: ([+-]) )?(?:(\d+)\*)?(entry|true|false|default|case|arm|runs)\((?:%([^ ,)]+))?(?: in )?(?:@([^ ,)]+))?(?:, (-?\d+))?\)`)
)

// evaluate reads an expression as the manual says, for a site of the function home.
func evaluate(t *testing.T, expression, home string, m *ir.Module, counts profile.ModuleCounts) *big.Rat {
	t.Helper()
	if n, err := strconv.ParseInt(expression, 10, 64); err == nil {
		return big.NewRat(n, 1)
	}
	number := func(text string) int64 {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return 1
		}
		return n
	}
	sum, over := int64(0), int64(1)
	if parts := quotient.FindStringSubmatch(expression); parts != nil {
		expression, over = parts[1], number(parts[2])
	}
	for expression != "" {
		term := formulaTerm.FindStringSubmatch(expression)
		if term == nil {
			t.Fatalf("%q is not in the grammar", expression)
		}
		expression = expression[len(term[0]):]
		sign, times, which, local, function, operand := term[1], number(term[2]), term[3], term[4], term[5], term[6]
		if function == "" {
			function = home
		}
		site := derivetest.SiteNamed(t, m.Func(function), local)
		arms := counts[function].Of(site)
		switch which {
		case "false":
			arms = arms[1:2]
		case "case":
			arms = arms[1+slices.IndexFunc(site.Instr.Args[1:], func(v ir.Value) bool { return ir.Ref(v) == operand }):][:1]
		case "arm":
			arms = arms[number(operand):][:1]
		case "true", "default":
			arms = arms[:1]
		}
		if sign == "-" {
			times = -times
		}
		sum += times * int64(profile.Sum(arms))
	}
	return big.NewRat(sum, over)
}

// expectValues fails unless a formula gives a site's counts after a step or, if it is all numbers, their ratio.
func expectValues(t *testing.T, formula []string, site profile.Site, s *step.Step, before, after profile.ModuleCounts) {
	t.Helper()
	want, values, total := after[site.Func.Name].Of(site), make([]*big.Rat, len(formula)), new(big.Rat)
	for arm, expression := range formula {
		values[arm] = evaluate(t, expression, site.Func.Name, s.Before, before)
		total.Add(total, values[arm])
	}
	for arm, value := range values {
		if isRatio := !strings.Contains(strings.Join(formula, ""), "("); isRatio && total.Sign() > 0 {
			value.Mul(value.Quo(value, total), new(big.Rat).SetUint64(profile.Sum(want)))
		}
		if len(values) != len(want) || value.Cmp(new(big.Rat).SetUint64(want[arm])) != 0 {
			t.Errorf("after %s, slot %d of @%s ran %v, but %q gives %v", s.Pass, site.Slot, site.Func.Name, want, formula, values)
			return
		}
	}
}

// eachStep visits the steps of a pipeline with the counts on both sides.
func eachStep(t *testing.T, m *ir.Module, pipeline string, visit func(s *step.Step, before, after profile.ModuleCounts)) {
	t.Helper()
	before := measure(t, m)
	follow(t, m, pipeline, record.Plugin, func(s *step.Step) {
		after := measure(t, s.After)
		if err := s.After.LoadAll(); err != nil {
			t.Fatal(err)
		}
		visit(s, before, after)
		before = after
	})
}

func TestTheFormulaOfARotatedLoopHoldsForOtherProfiles(t *testing.T) {
	text := testkit.ReadFile(t, "internal/derive/testdata/formulas/guard-after-reset.ll")
	want := map[string][]string{
		"round":  {"true(%header) - 3*false(%body)", "false(%header) + 4*false(%body) - true(%header)"},
		"header": {"3*false(%body)", "true(%header) - 4*false(%body)"},
	}
	// A first limit of 0 fails the guard, one of 1 fails the latch, and any other fails neither.
	for _, workload := range [][2]string{{"5", "9"}, {"0", "4"}, {"1", "1"}, {"1", "30"}, {"2", "2"}} {
		m := testkit.Parse(t, strings.NewReplacer("global i32 5", "global i32 "+workload[0], "global i32 9", "global i32 "+workload[1]).Replace(text))
		rotated := false
		eachStep(t, m, "loop-rotate", func(s *step.Step, before, after profile.ModuleCounts) {
			if s.Pass != "loop-rotate" {
				return
			}
			rotated = true
			for block, formula := range want {
				site := derivetest.SiteNamed(t, s.After.Func("main"), block)
				expectValues(t, formula, site, s, before, after)
				if got := mustDerive(t, s, derive.Measured(before, nil)).Formula(site); !slices.Equal(got, formula) {
					t.Errorf("with the workload %v the formula of %%%s is %q", workload, block, got)
				}
			}
		})
		if !rotated {
			t.Fatal("the loop was not rotated")
		}
	}
}

// formulasHold evaluates the formula of each site in the functions that a pipeline changes, and returns how many there were.
func formulasHold(t *testing.T, m *ir.Module, pipeline string) (found int) {
	t.Helper()
	eachStep(t, m, pipeline, func(s *step.Step, before, after profile.ModuleCounts) {
		// Under premises that say nothing, no formula is dropped for disagreeing with the counts.
		result := mustDerive(t, s, derive.AnyCounts(derive.AssumeReturns()))
		for _, name := range result.Functions() {
			for _, site := range profile.Sites(s.After.Func(name)) {
				if after[name] == nil {
					continue
				}
				if formula := result.Formula(site); formula != nil {
					found++
					expectValues(t, formula, site, s, before, after)
				}
			}
		}
	})
	return found
}

func TestFormulasGiveTheTrueCounts(t *testing.T) {
	for _, c := range testkit.Cases(t) {
		t.Run(c.Name, func(t *testing.T) {
			if found := formulasHold(t, testkit.Module(t, c.Path), c.Passes); found == 0 && c.Class == "derivable" {
				t.Error("no site has a formula")
			}
		})
	}
	paths, _ := filepath.Glob(testkit.Path(t, "internal/derive/testdata/rewrites/*.ll"))
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			header, _, _ := strings.Cut(testkit.ReadFile(t, path), "\n")
			formulasHold(t, testkit.Module(t, path), strings.TrimPrefix(header, "; passes: "))
		})
	}
}

func TestAnAccidentOfTheCountsGivesNoFormula(t *testing.T) {
	const copied = `
; counts: @f 100 COUNTS
 define void @f(i1 %c, i1 %d) {
 entry:
   br i1 %c, label %a, label %b
 a:
+  %v.a = select i1 %d, i32 1, i32 2    ; copy of #pick
   br label %join
 b:
+  %v.b = select i1 %d, i32 1, i32 2    ; copy of #pick
   br label %join
 join:
-  %v = select i1 %d, i32 1, i32 2    ; #pick
   ret void
 }`
	for _, counts := range []string{"100 0 30 70", "60 40 100 0", "99 1 30 70"} {
		c := derivetest.Parse(t, strings.Replace(copied, "COUNTS", counts, 1))
		result, site := mustDerive(t, c.Step, c.Premises), c.Site(t, "@f %v.a")
		if formula := result.Formula(site); !result.Bounds(site).Narrow(0.05) || formula != nil {
			t.Errorf("with the counts %s the bounds are %s, and the formula is %q", counts, spell(result.Bounds(site)), formula)
		}
	}
}
