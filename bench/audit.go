package main

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"weighbridge/internal/finding"
)

// auditTally adds up the audits of some programs.
type auditTally struct {
	inlining, rest     finding.Reach
	outside            int
	unrun, unconfirmed int // findings of --no-run
}

// verdictTally counts findings by pass and verdict.
type verdictTally map[string]map[finding.Verdict]int

// twinned counts those of the undetermined findings that have a twin.
const twinned finding.Verdict = "twin"

func auditHeader() {
	header("input", "sites tested", "calls tested", "outside their bounds", "narrow, outside inlining", "narrow, in inlining", "unsolved", "findings of --no-run", "not confirmed")
}

func auditCsmith(l *lab) error {
	random, err := l.corpus(100)
	if err != nil {
		return err
	}
	auditHeader()
	return l.auditRow(fmt.Sprint(len(random), " csmith programs"), random, verdictTally{})
}

func auditPrograms(l *lab) error {
	auditHeader()
	verdicts := verdictTally{}
	for _, name := range programNames() {
		input, err := l.measured(name)
		if err != nil {
			return err
		}
		if err := l.auditRow(name, []string{input}, verdicts); err != nil {
			return err
		}
	}
	fmt.Print("\nThe verdicts on the real programs:\n\n")
	verdicts.print()
	return nil
}

func (l *lab) auditRow(title string, inputs []string, verdicts verdictTally) error {
	var sum auditTally
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for _, input := range inputs {
		group.Go(func() error {
			run, _, err := l.check(input, "--audit")
			if err != nil {
				return err
			}
			unrun, _, err := l.check(input, "--no-run")
			if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			sum.add(run, unrun)
			verdicts.add(run.Findings)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	all := sum.inlining.Plus(sum.rest)
	row(title, all.Tested, all.Calls, sum.outside, narrowOf(sum.rest), narrowOf(sum.inlining), all.Unsolved, sum.unrun, sum.unconfirmed)
	return nil
}

func (t *auditTally) add(run, unrun *finding.Report) {
	for pass, reach := range run.Audit.Passes {
		if strings.HasSuffix(pass, "inline") {
			t.inlining = t.inlining.Plus(reach)
		} else {
			t.rest = t.rest.Plus(reach)
		}
	}
	t.outside, t.unrun = t.outside+run.Unsound, t.unrun+len(unrun.Findings)
	t.unconfirmed += len(unrun.NotSeenIn(run))
}

func narrowOf(r finding.Reach) string {
	return fmt.Sprintf("%d of %d (%s)", r.Narrow, r.Changed, percent(r.Narrow, r.Changed))
}

func percent(part, whole int) string {
	return fmt.Sprintf("%.0f%%", 100*float64(part)/float64(max(whole, 1)))
}

func (t verdictTally) add(findings []*finding.Finding) {
	for _, f := range findings {
		if t[f.Pass] == nil {
			t[f.Pass] = map[finding.Verdict]int{}
		}
		if t[f.Pass][f.Verdict]++; f.Twin {
			t[f.Pass][twinned]++
		}
	}
}

func (t verdictTally) total(pass string) (findings int) {
	for _, n := range t[pass] {
		findings += n
	}
	return findings - t[pass][twinned]
}

func (t verdictTally) print() {
	header("pass", "findings", finding.Derivable, finding.Impossible, finding.Inherited, finding.Undetermined, "of those, with a twin")
	for _, pass := range slices.SortedFunc(maps.Keys(t), func(a, b string) int { return cmp.Or(t.total(b)-t.total(a), cmp.Compare(a, b)) }) {
		share := func(verdict finding.Verdict) string { return percent(t[pass][verdict], t.total(pass)) }
		row("`"+pass+"`", t.total(pass), share(finding.Derivable), share(finding.Impossible), share(finding.Inherited), share(finding.Undetermined),
			fmt.Sprintf("%d of %d", t[pass][twinned], t[pass][finding.Undetermined]))
	}
}
