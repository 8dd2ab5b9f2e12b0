package step_test

import (
	"slices"
	"testing"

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
			s.Changes = []step.Change{{Before: s.Before.Func("main"), After: after}}
			var got []from
			for _, site := range profile.Sites(after)[1:] {
				for _, source := range s.Lineage().Sources(site) {
					got = append(got, from{source.Site.Func.Name, slices.Index(profile.Sites(source.Site.Func), source.Site)})
				}
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("%s: the sites came from %v, want %v", path, got, c.want)
			}
		}
	}
}
