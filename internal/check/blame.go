package check

import (
	"fmt"
	"slices"

	"weighbridge/internal/finding"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// trial is a step with the findings against it, which await their verdicts.
type trial struct {
	step    *step.Step
	time    int // the ledger holds the states before the step at time-1, and those after it at time
	summary finding.StepSummary
	charges []charge
}

// charge is a finding with its site.
type charge struct {
	finding *finding.Finding
	site    profile.Site // of the step's After; zero for a change of behaviour
}

func (t *trial) findings() []*finding.Finding {
	findings := make([]*finding.Finding, len(t.charges))
	for i, charge := range t.charges {
		findings[i] = charge.finding
	}
	return findings
}

func (c *checker) newTrial(s *analysedStep) *trial {
	summary := finding.StepSummary{Step: s.Index, Pass: s.Pass, Pipeline: s.Pipeline, Function: s.Function, Off: c.ledger.off}
	return &trial{step: s.Step, time: c.ledger.now, summary: summary}
}

// blame enters a step into the ledger and finds the sites that it put off.
func (c *checker) blame(s *analysedStep, updates []update) *trial {
	for _, u := range updates {
		if u.refresh {
			c.ledger.set(u.name, c.newState(u.version, u.counts), c.Watches(u.name))
		}
	}
	c.ledger.now++
	edits := make(map[string]*edit, len(s.edits))
	for i, e := range s.edits {
		edits[e.name] = &s.edits[i]
	}
	var charges []charge
	relevant := c.relevant(s)
	for _, u := range updates {
		var state *funcState
		switch {
		case u.refresh:
			continue
		case u.stale:
			state = &funcState{version: u.version}
		case u.version != nil:
			state = c.newState(u.version, u.counts)
			tracer := c.newTracer(s, edits[u.name], state)
			if c.input.unstable() {
				tracer.spreadInstability(u.again)
			}
			if relevant && c.Watches(u.name) && state.off > 0 && (tracer.before == nil || tracer.before.known()) {
				charges = append(charges, c.charges(s, tracer)...)
			}
		}
		c.ledger.set(u.name, state, c.Watches(u.name))
	}
	t := c.newTrial(s)
	t.charges = charges
	return t
}

// charges returns a finding for each site that is off and is not a mere copy of one that was.
func (c *checker) charges(s *analysedStep, tracer *tracer) []charge {
	var charges []charge
	state := tracer.after
	for i, standing := range state.standings {
		// Before LLVM 19, the weights that stand for llvm.expect are not marked as hints.
		if !standing.off || profile.LooksExpected(state.claims[i].Weights) && tracer.before != nil && callsExpect(tracer.before.fn) {
			continue
		}
		sources := tracer.sources(i)
		excuses := func(source source) bool { return c.excuses(source, state, i) }
		if slices.ContainsFunc(sources, excuses) || slices.ContainsFunc(tracer.vanishedTwins(i), excuses) {
			continue
		}
		found := c.newFinding(s.Index, s.Pass, state, i)
		if at := slices.IndexFunc(sources, func(source source) bool { return source.standing().suspect }); at >= 0 {
			found.Verdict = finding.Inherited
			found.Because = fmt.Sprintf("it came from %s, which was already off", finding.Describe(sources[at].site()))
		}
		if c.admit(found, tracer.before, state, i) {
			charges = append(charges, charge{found, state.sites[i]})
		}
	}
	return charges
}

// excuses reports whether the i'th site is no further off than a site that it came from.
func (c *checker) excuses(source source, state *funcState, i int) bool {
	was, claimed := source.standing(), source.state.claims[source.index].Kind
	switch {
	case claimed == profile.Expected:
		return true
	case !was.suspect, claimed != profile.Weights && state.claims[i].Kind == profile.Weights:
		return false
	}
	return !profile.Exceeds(state.standings[i].err, was.err+c.Tolerance)
}

func (c *checker) blameBehavior(change *behaviorChange) *trial {
	s, result := change.step, change.result
	found := &finding.Finding{
		Step: s.Index, Pass: s.Pass, Function: s.Function, Kind: finding.Behavior, Verdict: finding.Undetermined, Arms: []string{},
		Because: "the program's output changed",
	}
	switch {
	case result.Err != nil:
		found.Because = result.Err.Error()
	case result.Behavior.Status != c.input.behavior.Status:
		found.Because = fmt.Sprintf("the program's exit status changed from %d to %d", c.input.behavior.Status, result.Behavior.Status)
	}
	found.ID = c.ids.Next(found)
	t := c.newTrial(s)
	t.charges = []charge{{finding: found}}
	return t
}
