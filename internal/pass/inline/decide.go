package inline

import (
	"fmt"

	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// verdict is the decision about one call: a reason, or else a cost and a threshold.
type verdict struct {
	inline          bool
	reason          string
	cost, threshold int
}

func (v verdict) String() string {
	switch {
	case v.reason == "":
		return fmt.Sprintf("(cost=%d, threshold=%d)", v.cost, v.threshold)
	case v.inline:
		return "(cost=always): " + v.reason
	}
	return "(cost=never): " + v.reason
}

// allowance is what one call may cost.
type allowance struct {
	threshold int
	// Added to the threshold if the callee comes down to one block, and if it is dense with vectors.
	oneBlockBonus, vectorBonus int
	// Taken from the cost of the last call of a local function, which then goes away.
	lastCallBonus int
}

func (c *caller) decide(site callSite, callee *body) verdict {
	if v, decided := c.byAttributes(site.call, callee); decided {
		return v
	}
	byBenefit := c.judgesByBenefit(site, callee)
	a := newAnalysis(c, site.call, callee, c.allowance(site, callee))
	if reason := a.run(byBenefit || c.Missed != nil); reason != "" {
		return verdict{reason: reason}
	}
	a.cost *= c.multiplier(site.call)
	if byBenefit && a.threshold != 0 {
		if a.worthwhile(site.count) {
			return verdict{inline: true, reason: "benefit over cost"}
		}
		return verdict{reason: "cost over benefit"}
	}
	return verdict{inline: a.cost < a.threshold, cost: a.cost, threshold: a.threshold}
}

func (c *caller) allowance(site callSite, callee *body) allowance {
	if site.deadEnd {
		return allowance{} // code on the way to a crash may not grow
	}
	threshold, bonuses := or(c.Threshold, 225), true
	minSize := c.attrs.Has("minsize")
	forSize := minSize || c.attrs.Has("optsize")
	// An explicit -inline-threshold overrules the lower defaults.
	coldCallee := or(c.ColdCallee, or(c.Threshold, 45))
	if c.Threshold == nil && minSize {
		threshold = 5
	} else if c.Threshold == nil && forSize {
		threshold = 50
	}
	if !minSize {
		if callee.attrs.Has("inlinehint") {
			threshold = max(threshold, or(c.Hint, 325))
		}
		var entry uint64
		var counted bool
		if c.summary != nil {
			entry, counted = callee.entries()
		}
		switch hot := c.hotThreshold(site); {
		case hot != nil && !forSize:
			threshold = *hot
		case c.isCold(site):
			threshold, bonuses = min(threshold, or(c.ColdCallSite, 45)), false
		case counted && entry >= c.summary.HotCount():
			threshold = max(threshold, or(c.Hint, 325))
		case callee.attrs.Has("cold") || counted && entry <= c.summary.ColdCount():
			if bonuses = false; c.Threshold == nil || c.ColdCallee != nil {
				threshold = min(threshold, coldCallee)
			}
		}
	}
	a := allowance{threshold: threshold}
	if bonuses && !minSize {
		a.oneBlockBonus, a.vectorBonus = threshold/2, threshold*3/2
	}
	if bonuses && c.isLastCall(callee.f) {
		a.lastCallBonus = 15000
	}
	return a
}

func (c *caller) isLastCall(callee *ir.Function) bool {
	return ir.IsLocal(callee.Linkage()) && c.symbols.uses[callee.Name]+c.gained[callee.Name] == 1
}

func (c *caller) entryFrequency() uint64 {
	return c.original.blocks().Frequency(c.original.f.Blocks[0])
}

func (c *caller) isHot(site callSite) bool {
	return c.summary != nil && site.count >= 0 && profile.Whole(site.count) >= c.summary.HotCount()
}

// hotThreshold returns the threshold for a hot call site, and nil for any other.
func (c *caller) hotThreshold(site callSite) *int {
	if c.isHot(site) {
		return new(or(c.HotCallSite, 3000))
	}
	if site.frequency >= profile.MulDiv(c.entryFrequency(), uint64(max(0, or(c.HotMultiple, 60))), 1) {
		return c.LocallyHotCallSite
	}
	return nil
}

// isCold goes by the count if there is a summary, and otherwise by the frequency.
func (c *caller) isCold(site callSite) bool {
	if c.summary != nil {
		return site.count >= 0 && profile.Whole(site.count) <= c.summary.ColdCount()
	}
	percent := uint64(max(0, min(or(c.ColdPercent, 2), 100)))
	return site.frequency < freq.Ratio(percent, 100).Of(c.entryFrequency())
}

// judgesByBenefit reports whether the profile is good enough to weigh the cycles saved against the size.
func (c *caller) judgesByBenefit(site callSite, callee *body) bool {
	if !c.isHot(site) {
		return false
	}
	// That reads the whole callee for each call. Past a budget the threshold decides, which reads only its start.
	const mostInstrsRead = 1 << 22
	callee.read += callee.f.NumInstrs()
	entry, _ := callee.entries()
	return entry > 0 && callee.read <= mostInstrsRead && or(c.CostBenefit, c.summary.Format == "InstrProf")
}

// worthwhile reports whether the cycles that a hot call would save pay for the size of the part of the callee that runs.
func (a *analysis) worthwhile(count float64) bool {
	const freeSize, generosity = 100, 8
	flow := a.callee.flow()
	saved, size := 0.0, a.cost
	for v, b := range a.callee.f.Blocks {
		if profile.Whole(flow[v]) == 0 {
			size -= a.blockCosts[v]
		}
		for _, in := range b.Instrs {
			if a.constants[in.Index] != nil || in.Op.IsTerminator() && a.taken[v] != nil {
				saved += float64(a.instrCost) * flow[v]
			}
		}
	}
	perCall := profile.Whole(saved/flow[0]) + uint64(max(0, a.callCost()))
	return float64(perCall)*float64(profile.Whole(count))*generosity >= float64(a.summary.HotCount())*float64(max(1, size-freeSize))
}
