package check

import (
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/finding"
	"weighbridge/internal/profile"
)

// recountedAt returns, for an audit, the functions that got a new state at each time of the window.
func (c *checker) recountedAt() map[int][]string {
	if !c.Audit {
		return nil
	}
	names := make(map[int][]string)
	for name, entries := range c.ledger.history {
		for _, entry := range entries {
			names[entry.since] = append(names[entry.since], name)
		}
	}
	return names
}

// audit tests every site of the functions that were counted again, or that the derivation says may have changed.
func (c *checker) audit(h *hearing, t *trial, result *derive.Result, recounted []string) {
	names := slices.Concat(result.Functions(), recounted)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		state := c.ledger.at(name, t.time)
		if !state.known() {
			continue
		}
		for i, site := range state.sites {
			if state.standings[i].unstable {
				continue
			}
			measured, bounds := state.counts.Of(site), result.Bounds(site)
			if outside := c.test(t, site, measured, bounds); outside != nil {
				h.outside = append(h.outside, *outside)
			}
			if profile.Sum(measured) == 0 {
				continue
			}
			h.reach.Tested++
			if _, unchanged := result.Source(site); !unchanged {
				h.reach.Changed++
				if bounds.Runs() && bounds.Narrow(c.Tolerance) {
					h.reach.Narrow++
				}
			}
		}
		if result.Limit(name) != "" {
			h.reach.Unsolved++
		}
	}
}

func (c *checker) enterAudit(t *trial, h hearing) {
	if !c.Audit {
		return
	}
	if c.report.Audit == nil {
		c.report.Audit = &finding.Audit{Passes: map[string]finding.Reach{}, Outside: []finding.Outside{}}
	}
	audit := c.report.Audit
	audit.Outside = append(audit.Outside, h.outside...)
	audit.Passes[t.step.Pass] = audit.Passes[t.step.Pass].Plus(h.reach)
}
