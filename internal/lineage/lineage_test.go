package lineage_test

import (
	"slices"
	"testing"

	"weighbridge/internal/lineage"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
	"weighbridge/internal/testkit"
)

func TestSitesAreTracedWithNamesAndWithout(t *testing.T) {
	// Each site of @main after the pass, as the function and the position among its sites that it came from.
	type from struct {
		function string
		site     int
	}
	for _, c := range []struct {
		path, pass string
		want       []from
	}{
		{"examples/drain.ll", "loop-rotate", []from{{"main", 1}, {"main", 2}, {"main", 1}, {"main", 3}}},
		{"testdata/cases/inline-two-call-sites.ll", "inline", []from{{"sign", 1}, {"sign", 1}, {"main", 1}}},
	} {
		named := testkit.Path(t, c.path)
		stripped := testkit.WriteFile(t, "stripped.ll", testkit.Run(t, testkit.Tool(t, "opt"), "-S", "-discard-value-names",
			testkit.WriteFile(t, "named.bc", testkit.Run(t, testkit.Tool(t, "llvm-as"), "-o", "-", named))))
		for _, path := range []string{named, stripped} {
			s := &step.Step{Before: testkit.Module(t, path), After: testkit.Parse(t, testkit.Opt(t, path, c.pass))}
			after := s.After.Func("main")
			origins := lineage.Origins(s, step.Change{Before: s.Before.Func("main"), After: after})
			var got []from
			for _, site := range profile.Sites(after)[1:] {
				origin := origins[site.Instr.Index]
				if origin.Func == "" {
					t.Fatalf("%s: %s has no origin", path, site.Instr)
				}
				got = append(got, from{origin.Func, slices.IndexFunc(profile.Sites(s.Before.Func(origin.Func)), func(old profile.Site) bool {
					return old.Instr != nil && old.Instr.Index == int(origin.Index)
				})})
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("%s: the sites came from %v, want %v", path, got, c.want)
			}
		}
	}
}
