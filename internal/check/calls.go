package check

import (
	"cmp"
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/measure/placeholder"
	"weighbridge/internal/profile"
)

// This file judges and blames the sites that are calls. A call is a site while it has a claim, and once it has lost one.

// callRecord is how such a site stands.
type callRecord struct {
	record
	site   profile.Site
	claim  *profile.CallClaim // with its values as counts have them; nil if it was lost
	named  []uint64           // the values of the claim, or of the one that was lost
	counts *derive.CallBounds // nil if they are not known
	// miscounts is set on an invoke whose weights do not add up to its runs. They need not, until it becomes a call.
	miscounts bool
}

// callSuspect is a call that is not right after a step.
type callSuspect struct {
	*suspect
	*callRecord
	source *callRecord // may be nil
}

func (r *callRecord) kind() profile.ValueKind { return profile.ValuesAt(r.site) }

// isOff reports whether any run would find the call off.
func (r *callRecord) isOff() bool { return r.standing == off }

// sharesAreRight reports whether a value profile gives each value its share, whatever its total. A promoted call's guard needs no more.
func (r *callRecord) sharesAreRight(tolerance float64) bool {
	if r.standing == right || r.claim == nil || r.counts == nil {
		return r.standing == right
	}
	bounds := r.counts.Over(r.named)
	return bounds.Narrow(tolerance) && len(r.named) > 0 && !profile.Exceeds(profile.Error(profile.Claim{Weights: r.claim.Arms(r.named)}, bounds.Ratio()), tolerance/2)
}

// callAt returns the record of the call with an Index, or nil. s may be nil.
func (s *state) callAt(index int) *callRecord {
	if s == nil {
		return nil
	}
	if i, found := slices.BinarySearchFunc(s.calls, index, func(r *callRecord, index int) int { return r.site.Instr.Index - index }); found {
		return s.calls[i]
	}
	return nil
}

func (f *follower) judgeClaim(m *ir.Module, fn *measure.Function, written *profile.CallClaim) *callRecord {
	claim := f.symbols.Read(m, written, f.input.Measured && !f.input.MadeUp)
	r := &callRecord{site: claim.Site(), claim: claim, named: claim.Named(), counts: fn.Calls(claim.Instr, claim.Kind)}
	if f.claimsCalls = true; r.counts == nil {
		r.standing = unsure
		return r
	}
	bounds, arms := r.counts.Over(r.named), claim.Arms(r.named)
	totalErr := derive.EntryBounds(r.counts.Runs).WithSlack().Distance([]uint64{claim.Total})
	if claim.Kind != profile.EdgeValues {
		r.err = max(bounds.WithSlack().Distance(arms), totalErr)
	} else if r.miscounts = profile.Exceeds(totalErr, f.Tolerance); bounds.Total.High > 0 {
		r.err = bounds.Distance(arms)
	}
	width, _ := bounds.Width().Float64()
	switch {
	case bounds.Total.High == 0 && r.err == 0:
	case profile.Exceeds(r.err, f.Tolerance+f.noise(profile.Claim{Weights: arms})) && (bounds.Runs() || claim.Kind != profile.EdgeValues):
		r.standing = off
	case profile.Exceeds(r.err+width, f.Tolerance):
		r.standing = unsure
	}
	return r
}

// judgeLoss returns the record of a call that has lost its claim, or nil if it has no need of one.
// A pass that takes every value which a profile names away from a call cannot know the others.
func (f *follower) judgeLoss(fn *measure.Function, in *ir.Instr, source *callRecord) *callRecord {
	kind := source.kind()
	r := &callRecord{record: record{standing: unsure, err: 1}, site: profile.CallSite(in, kind), named: source.named, counts: fn.Calls(in, kind)}
	if r.counts == nil {
		return r
	}
	bounds := r.counts.Over(r.named)
	named := bounds.Total
	if kind != profile.NoValues && kind != profile.EdgeValues {
		named = derive.Interval{}
		for _, count := range bounds.Counts[:len(r.named)] {
			named = named.Plus(count)
		}
	}
	if float64(named.High) <= f.Tolerance*float64(bounds.Total.Low) {
		return nil
	}
	if named.Low > 0 && (f.input.Measured || bounds.Narrow(f.Tolerance)) {
		r.standing = off
	}
	return r
}

func (s *state) judgesCalls() bool { return s.known() && !s.idle() && s.Calls != nil }

// firstCalls judges the calls of a function of the input. Only a run can show that their claims are wrong, and not if those are samples.
func (f *follower) firstCalls(s *state, input *culprit) (records []*callRecord) {
	for i := 0; s.judgesCalls() && i < len(s.CallClaims); i++ {
		r := f.judgeClaim(f.input.Module, s.Function, s.CallClaims[i])
		if r.blamed = input; !f.input.Measured || f.input.MadeUp || f.sampled {
			r.standing = min(r.standing, unsure)
		}
		records = append(records, r)
	}
	return records
}

// inputCalls returns the findings on the calls of a function of the input.
func (f *follower) inputCalls(s *state) (suspects []*suspect) {
	for _, r := range s.calls {
		if r.isOff() && f.scope.Watches(s.IR.Name) {
			r.found = f.describeCall(r, r.named)
			r.found.Verdict, r.found.Because = finding.Undetermined, "the input's profile does not describe this run"
			if !f.tooRareCall(r) {
				suspects = append(suspects, &suspect{state: s, site: -1, finding: r.found})
			}
		}
	}
	return suspects
}

// rereadCalls returns the records of a function's calls for another reading of it.
func rereadCalls(old *state, fn *ir.Function) (records []*callRecord) {
	if len(old.calls) == 0 {
		return nil
	}
	renumber, instrs := profile.Renumbering(old.IR, fn), slices.Collect(fn.Instrs())
	for _, r := range old.calls {
		if index := renumber(r.site.Instr.Index); index >= 0 && profile.CanHave(instrs[index], r.kind()) {
			moved := *r
			moved.site.Func, moved.site.Instr = fn, instrs[index]
			records = append(records, &moved)
		}
	}
	return records
}

// followCalls judges the calls of a function after the step, and finds those that it put off.
func (b *blamedStep) followCalls(s *state) {
	if !s.judgesCalls() || !b.claimsCalls && s.CallClaims == nil {
		return
	}
	claims, origins := s.CallClaims, b.lineage.Origins(s.IR.Name)
	for in := range s.IR.Instrs() {
		claimed := len(claims) > 0 && claims[0].Instr == in
		if !claimed && in.Call == nil {
			continue
		}
		var source *callRecord
		if origins != nil {
			source = b.states.At(origins[in.Index].Func, b.time-1).callAt(int(origins[in.Index].Index))
		} else if b.step.Before.Func(s.IR.Name) == s.IR {
			source = b.states.At(s.IR.Name, b.time-1).callAt(in.Index)
		}
		var r *callRecord
		if claimed {
			r, claims = b.judgeClaim(b.step.After, s.Function, claims[0]), claims[1:]
		} else if source != nil && profile.CanHave(in, source.kind()) && in.Meta.Get("prof") == nil {
			r = b.judgeLoss(s.Function, in, source)
		}
		if r == nil {
			continue
		}
		s.calls, r.blamed = append(s.calls, r), b.culprit
		if r.standing != right {
			b.suspectCall(s, r, source)
		}
	}
}

// suspectCall compares a call with the one that it came from.
func (b *blamedStep) suspectCall(s *state, r, source *callRecord) {
	unjudged := source != nil && source.standing == unsure && b.input.Measured || source == nil && b.hadUnjudgedClaim(r.site.Instr)
	if unjudged {
		r.standing = unsure
		return
	}
	excused := b.step.Pass == placeholder.Pass
	if source != nil && source.standing != right {
		r.blamed, r.found, r.proof = source.blamed, source.found, source.proof
		excused = excused || !profile.Exceeds(r.err, source.err+b.Tolerance)
	}
	c := &callSuspect{suspect: &suspect{before: b.states.At(s.IR.Name, b.time-1), state: s, site: -1}, callRecord: r, source: source}
	reported := r.isOff() && !excused && !b.tooRareCall(r) && b.scope.Covers(b.step.Pass) && b.scope.Watches(s.IR.Name)
	if b.mender == nil && reported {
		c.finding = &finding.Finding{} // described once its bounds are known
		r.found = c.finding
	}
	if c.finding != nil || b.mender != nil && r.counts != nil {
		b.callSuspects = append(b.callSuspects, c)
	}
}

// hadUnjudgedClaim reports whether a call came with a !prof that nothing was known about.
func (b *blamedStep) hadUnjudgedClaim(in *ir.Instr) bool {
	from, _ := b.lineage.Instr(in)
	return from != nil && from.Meta.Get("prof") != nil && (from.Call != nil || from.Op == ir.OpLoad)
}

// executions is how often a call runs at least or, if it claims a count, is claimed to run if that is more.
func (f *follower) executions(r *callRecord) float64 {
	runs := r.counts.Runs.Low
	if r.claim != nil && r.site.Kind.HasCounts() {
		runs = max(runs, r.claim.Total, profile.Sum(r.claim.Counts()))
	}
	return float64(runs) / float64(max(f.input.Scale, 1))
}

func (f *follower) tooRareCall(r *callRecord) bool { return f.executions(r) < float64(f.MinCount) }

// describeCall returns the finding that a call's record amounts to, with an arm for each of some values.
func (f *follower) describeCall(r *callRecord, values []uint64) *finding.Finding {
	var claim profile.Claim
	if r.claim != nil {
		claim = profile.Claim{Kind: profile.Weights, Weights: r.claim.Arms(values)}
	}
	found := finding.New(r.blamed.step, r.blamed.pass, r.site, claim)
	found.Arms, found.Misplaced = finding.CallArms(r.site, values, f.symbols), r.err*f.executions(r)
	if bounds := r.counts.Over(values); f.input.Measured && !slices.ContainsFunc(bounds.Counts, func(count derive.Interval) bool { return !count.Exact() }) {
		for _, count := range bounds.Counts {
			found.Measured = append(found.Measured, count.Low/cmp.Or(f.input.Scale, 1))
		}
	}
	return found
}

func (t *tally) addCalls(fn *ir.Function) {
	for _, claim := range profile.CallClaims(fn) {
		t.add(claim.Site().Kind, finding.Tally{Sites: 1})
	}
}

func (t *tally) addCallsOff(s *state) {
	for _, r := range s.calls {
		if r.claim == nil {
			t.add(r.site.Kind, finding.Tally{Sites: 1})
		}
		if r.isOff() {
			t.add(r.site.Kind, finding.Tally{Off: 1})
		}
	}
}
