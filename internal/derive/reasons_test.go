package derive_test

import (
	"regexp"
	"testing"

	"weighbridge/internal/derive"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
	"weighbridge/internal/testkit"
)

// nonsense matches a count that says nothing, a gap where one was left out, and a fault in a format.
var nonsense = regexp.MustCompile(`^$|or more\)|\d{18}|%!|  | [,;]|\(\)|\b(went|runs|takes|take|with|inlined|added|were|for) ?($|[,;]| of | together)|^ | $`)

func TestNoReasonIsNonsense(t *testing.T) {
	for _, c := range testkit.Cases(t) {
		eachStep(t, testkit.Module(t, c.Path), c.Passes, func(s *step.Step, before, _ profile.ModuleCounts) {
			for _, known := range []func(string) *derive.Known{
				func(name string) *derive.Known { return derive.KnownOf(before[name], 1) },
				func(name string) *derive.Known { return onlyZeros(derive.KnownOf(before[name], 1)) },
				func(string) *derive.Known { return &derive.Known{} },
			} {
				result := mustDerive(t, s, derive.Lookup(known, nil))
				for _, name := range result.Functions() {
					for _, site := range profile.Sites(s.After.Func(name)) {
						if reason := result.Explain(site); nonsense.MatchString(aboutRuns.ReplaceAllString(reason, "")) {
							t.Fatalf("%s, after %s: %q", c.Name, s.Pass, reason)
						}
					}
				}
			}
		})
	}
}

// aboutRuns matches the phrases in which "runs" is a noun.
var aboutRuns = regexp.MustCompile(` (its|the) runs`)

// onlyZeros keeps which arms ran, and forgets how often.
func onlyZeros(known *derive.Known) *derive.Known {
	if known != nil {
		for slot, count := range known.Counts {
			if count.High > 0 {
				known.Counts[slot] = derive.Interval{Low: 1, High: derive.Unbounded}
			}
		}
	}
	return known
}
