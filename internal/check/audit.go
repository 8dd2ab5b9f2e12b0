package check

import (
	"fmt"
	"math/bits"
	"slices"

	"weighbridge/internal/finding"
	"weighbridge/internal/measure"
)

func (f *follower) auditing() bool { return f.Audit && f.input.Measured }

// audit tests every site of the functions that were counted again, or that the derivation says may have changed.
func (b *blamedStep) audit() error {
	names, err := b.step.Affected()
	if err != nil {
		return err
	}
	for _, update := range b.step.Updates {
		names = append(names, update.Name)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if s := b.states.At(name, b.time); s.known() {
			if err := b.auditFunction(s); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *blamedStep) auditFunction(s *state) error {
	if err := b.auditCalls(s); err != nil {
		return err
	}
	for i, site := range s.Sites {
		d, err := b.step.Derive(s.Function, i)
		if err != nil {
			return err
		}
		if i == 0 && d.Result.Limit(s.IR.Name) != "" {
			b.reach.Unsolved++
		}
		if s.Unstable != nil && s.Unstable[i] {
			continue
		}
		if outside := b.test(s, d); outside != nil {
			b.outside = append(b.outside, *outside)
		}
		if s.Counts.Total(i).High == 0 {
			continue
		}
		b.reach.Tested++
		if _, unchanged := d.Result.Source(site); !unchanged {
			b.reach.Changed++
			if d.Bounds.Runs() && d.Bounds.Narrow(b.Tolerance) {
				b.reach.Narrow++
			}
		}
	}
	return nil
}

// test returns a description of a site whose measured counts lie outside its bounds, or nil.
func (b *blamedStep) test(s *state, d measure.Derivation) *finding.Outside {
	counts, measured := s.Counts.Observed()
	if !measured {
		return nil
	}
	scaled := slices.Clone(counts.Of(d.Site))
	for i, n := range scaled {
		var overflow uint64
		if overflow, scaled[i] = bits.Mul64(n, b.input.Scale); overflow > 0 {
			return nil
		}
	}
	if d.Bounds.Contains(scaled) {
		return nil
	}
	return &finding.Outside{
		Step: b.step.Index, Pass: b.step.Pass, Place: finding.PlaceOf(d.Site), Site: d.Site.Kind, Measured: scaled, Bounds: fmt.Sprint(d.Bounds.Counts),
	}
}

func (f *follower) enterAudit(b *blamedStep) {
	if f.report.Audit == nil {
		f.report.Audit = &finding.Audit{Passes: map[string]finding.Reach{}, Outside: []finding.Outside{}}
	}
	audit := f.report.Audit
	audit.Outside = append(audit.Outside, b.outside...)
	audit.Passes[b.step.Pass] = audit.Passes[b.step.Pass].Plus(b.reach)
}
