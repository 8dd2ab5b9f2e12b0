package derive_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"weighbridge/internal/derive"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/record"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
	"weighbridge/internal/testkit"
)

// eachSite runs a pipeline, and visits each site that ran in a function whose counts a step may have changed.
// It fails the test if the site's counts lie outside its bounds.
func eachSite(t *testing.T, m *ir.Module, pipeline string, recorder record.Recorder, visit func(*derive.Result, profile.Site)) {
	t.Helper()
	before := measure(t, m)
	exits, err := derive.FindExits(m, derive.Measured(before, nil))
	if err != nil {
		t.Fatal(err)
	}
	steps := 0
	follow(t, m, pipeline, recorder, func(s *step.Step) {
		result, after := mustDerive(t, s, derive.Measured(before, exits)), measure(t, s.After)
		for _, name := range result.Functions() {
			if after[name] == nil || s.After.Func(name).Load() != nil {
				continue
			}
			for _, site := range profile.Sites(s.After.Func(name)) {
				counts, bounds := after[name][site.Slot:][:site.Arms], result.Bounds(site)
				if !bounds.Contains(counts) {
					t.Errorf("after %s, slot %d of @%s ran %v, not %s", s.Pass, site.Slot, name, counts, spell(bounds))
				}
				if profile.Sum(counts) > 0 {
					visit(result, site)
				}
			}
		}
		before = after
		steps++
	})
	if steps == 0 {
		t.Fatal("the pipeline changed nothing")
	}
}

// Each file names its passes, and how many of the sites that they change have wide bounds.
func TestBoundsOfEachKindOfRewrite(t *testing.T) {
	paths, _ := filepath.Glob(testkit.Path(t, "internal/derive/testdata/rewrites/*.ll"))
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	header := regexp.MustCompile(`^; passes: (.*)\n; wide: (\d+)\n`)
	for i, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			fields, wide := header.FindStringSubmatch(testkit.ReadFile(t, path)), 0
			eachSite(t, testkit.Module(t, path), fields[1], record.Plugin, func(result *derive.Result, site profile.Site) {
				if limit := result.Limit(site.Func.Name); limit != "" {
					t.Errorf("@%s is %s", site.Func.Name, limit)
				}
				_, kept := result.Source(site)
				if bounds := result.Bounds(site); !kept && (!bounds.Runs() || !bounds.Narrow(0.05)) {
					wide++
				}
			})
			if strconv.Itoa(wide) != fields[2] {
				t.Errorf("%d sites are wide, want %s", wide, fields[2])
			}
			if i%2 == 0 || strings.Contains(path, "unroll") {
				eachSite(t, testkit.Module(t, path), fields[1], record.Dumps, func(*derive.Result, profile.Site) {})
			}
		})
	}
}

func TestReasonsCanBeCheckedAgainstTheIR(t *testing.T) {
	for _, c := range []struct{ file, pass, block, because string }{
		{"rotate-guard-known-on-edge", "loop-rotate", "round", "the condition is false whenever %round is reached from %next, 700 of 800 times; " +
			"it is a copy of the branch in %header, which went 200:700; the copy in %latch takes 100:0"},
		{"rotate-guard-known-on-edge", "loop-rotate", "latch", "it is a copy of the branch in %header, which went 200:700; the copy in %round takes 100:700"},
		{"global-stored-on-edges-that-ran", "globalopt", "join", "@level is true whenever %v.b loads it: " +
			"on the edges that ran, the load always comes after a store of that value, with no other in between"},
	} {
		var reasons []string
		m := testkit.Module(t, "internal/derive/testdata/rewrites/"+c.file+".ll")
		eachSite(t, m, c.pass, record.Plugin, func(result *derive.Result, site profile.Site) {
			if site.Instr != nil && site.Block().Name == c.block {
				reasons = append(reasons, result.Explain(site))
			}
		})
		if !slices.Contains(reasons, c.because) {
			t.Errorf("%s: the reasons in %%%s are %q, want %q", c.file, c.block, reasons, c.because)
		}
	}
}

func TestWhatLLVMLeavesToTheCodeIsProved(t *testing.T) {
	proved := func(file, pipeline string) (rules rule.Set) {
		m := testkit.Module(t, "internal/derive/testdata/rewrites/"+file+".ll")
		eachSite(t, m, pipeline, record.Plugin, func(result *derive.Result, site profile.Site) {
			if _, kept := result.Source(site); !kept && result.Support(site).Rules.Proved() {
				rules |= result.Support(site).Rules
			}
		})
		return rules
	}
	if rules := proved("vectorize-constant-trips", "loop-vectorize"); !rules.Has(rule.ConstantTripCount) {
		t.Errorf("the vector loop is proved by [%s]", rules)
	}
	if rules := proved("chain-to-switch", "simplifycfg"); rules != 0 {
		t.Errorf("a switch whose counts come from branches is proved by [%s]", rules)
	}
}
