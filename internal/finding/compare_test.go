package finding

import "testing"

func TestNotSeenIn(t *testing.T) {
	derived := Finding{Pass: "gvn", Function: "f", Block: "loop", Verdict: Derivable, Derived: []uint64{1, 9}}
	for name, c := range map[string]struct {
		change func(*Report, *Finding)
		unseen int
	}{
		"the same":                            {func(*Report, *Finding) {}, 0},
		"another pass":                        {func(_ *Report, f *Finding) { f.Pass = "licm" }, 1},
		"another block":                       {func(_ *Report, f *Finding) { f.Block = "exit" }, 1},
		"other counts":                        {func(_ *Report, f *Finding) { f.Measured = []uint64{20, 80} }, 1},
		"inherited":                           {func(_ *Report, f *Finding) { f.Verdict = Inherited }, 1},
		"inherited from an input that is off": {func(r *Report, f *Finding) { f.Verdict, r.Input.Off = Inherited, 1 }, 0},
	} {
		measured := derived
		measured.Measured = []uint64{12, 88}
		run := &Report{Tolerance: 0.05, Findings: []*Finding{&measured}}
		c.change(run, &measured)
		if got := (&Report{Findings: []*Finding{&derived}}).NotSeenIn(run); len(got) != c.unseen {
			t.Errorf("%s: %d findings are not seen, want %d", name, len(got), c.unseen)
		}
	}
}
