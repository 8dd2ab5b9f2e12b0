package check

import (
	"errors"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/profile"
)

// tally counts the sites of a module: the basic kinds together, and each other kind by itself.
type tally struct {
	basic  finding.Tally
	others finding.Tallies
}

func (f *follower) newTally() *tally {
	return &tally{basic: finding.Tally{Off: len(f.input.Contradictions)}, others: finding.Tallies{}}
}

func (t *tally) add(kind profile.SiteKind, more finding.Tally) {
	switch {
	case kind.Basic():
		t.basic = t.basic.Plus(more)
	case more != finding.Tally{}:
		t.others[kind] = t.others[kind].Plus(more)
	}
}

func (t *tally) addSites(fn *ir.Function) {
	for _, site := range profile.Sites(fn) {
		t.add(site.Kind, finding.Tally{Sites: 1})
	}
	t.addCalls(fn)
	t.add(profile.Block, finding.Tally{Sites: len(fn.Blocks)})
	t.add(profile.Trips, finding.Tally{Sites: len(profile.TripEstimates(fn))})
}

func (t *tally) addOff(s *state) {
	t.addCallsOff(s)
	for i := range s.records {
		if s.isOff(i) {
			t.add(s.Sites[i].Kind, finding.Tally{Off: 1})
		}
	}
}

// tallyLast counts the sites of the last module, which unlike the steps' modules has no stubs.
func (f *follower) tallyLast(last *ir.Module) (*tally, error) {
	t := f.newTally()
	if err := last.LoadAll(); err != nil {
		return t, err
	}
	for _, fn := range last.Funcs() {
		if !fn.Defined {
			continue
		}
		final := measure.NewVersion(fn)
		t.addSites(fn)
		switch s := f.states.Current(fn.Name); {
		case !s.known():
		case s.idle() && f.input.Measured:
			// Changes to a stub alone may have made no step.
			t.addOff(f.judged(&measure.Function{Version: final, Counts: s.Counts}))
		case s.idle() || len(s.Sites) == 1 || final.SameSites(s.Version): // a stub has only its entry
			t.addOff(s)
			t.addFlowsOff(s, last, f.Tolerance)
		default:
			return t, errors.New("the recorded steps do not add up to the optimiser's output in @" + fn.Name)
		}
	}
	return t, nil
}
