package check

import (
	"context"

	"weighbridge/internal/bug"
	"weighbridge/internal/finding"
	"weighbridge/internal/measure/witness"
	"weighbridge/internal/profile"
)

// twinSearches run while later steps are judged, since one step's may take as long as a thousand other steps. No verdict rests on a twin.
type twinSearches struct {
	group bug.Group
	run   func(*witness.TwinSearch)
	stop  context.CancelFunc
	alone bool // there is one job, so the follower searches itself
}

func startTwinSearches(ctx context.Context, jobs int, tolerance float64) *twinSearches {
	ctx, stop := context.WithCancel(ctx)
	t := &twinSearches{run: func(search *witness.TwinSearch) { search.Run(ctx, tolerance) }, stop: stop, alone: jobs == 1}
	t.group.SetLimit(jobs)
	return t
}

func (f *follower) searchForTwins(b *blamedStep) {
	if b.witnesses == nil {
		return
	}
	for _, search := range b.witnesses.TwinSearches() {
		if f.twins.alone {
			f.twins.run(search)
		} else {
			f.twins.group.Go(func() error { f.twins.run(search); return nil })
		}
	}
}

func (t *twinSearches) wait() { _ = t.group.Wait() } // none fails

// abandon ends the searches that are still under way.
func (t *twinSearches) abandon() {
	t.stop()
	t.wait()
}

// spendOnTwins reports whether a step is one in which twins are looked for. It is asked in the order of the steps.
func (f *follower) spendOnTwins(b *blamedStep) bool {
	if f.NoTwins || f.input.Guessed || len(b.suspects) == 0 {
		return false
	}
	f.twinSteps[b.step.Pass]++
	return f.TwinSteps == 0 || f.twinSteps[b.step.Pass] <= f.TwinSteps
}

func setTwin(found *finding.Finding, site profile.Site, twin witness.Twin) {
	found.Twin, found.TwinCounts = true, [][]uint64{twin[0].After(site), twin[1].After(site)}
}
