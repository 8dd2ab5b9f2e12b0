package explain

import (
	"fmt"
	"slices"
	"strings"

	"weighbridge/internal/derive/bound"
	"weighbridge/internal/derive/linear"
	"weighbridge/internal/profile"
)

// amount is some counts in words. It is empty if too little is known of them to be worth a word.
type amount string

// vague reports whether an argument of a clause is a count that tells the reader nothing.
func vague(arg any) bool {
	switch arg := arg.(type) {
	case amount:
		return arg == ""
	case bound.Interval:
		return arg.High == bound.Unbounded
	}
	return false
}

// mostSpelled is how many arms of a site a reason gives counts for.
const mostSpelled = 8

// joined spells the counts of a site's arms.
func joined(counts []bound.Interval) amount {
	var arms []string
	for _, count := range counts[:min(len(counts), mostSpelled)] {
		if vague(count) {
			return ""
		}
		arms = append(arms, count.String())
	}
	if len(counts) > mostSpelled {
		arms = append(arms, "...")
	}
	return amount(strings.Join(arms, ":"))
}

// went spells the premises of a site of Before.
func (e *explanation) went(site profile.Site) amount {
	known := e.eq.Sides.Known(site.Func.Name)
	counts, open := make([]bound.Interval, site.Arms), 0
	for arm := range counts {
		if counts[arm] = known.At(site.Slot + arm); known.RatioAt(site.Slot) != nil {
			counts[arm] = bound.Exactly(known.RatioAt(site.Slot)[arm])
		}
		if counts[arm].High > 0 {
			open++
		}
	}
	if only := slices.IndexFunc(counts, func(count bound.Interval) bool { return vague(count) }); only >= 0 && open == 1 && site.Arms > 1 {
		counts[only] = bound.Exactly(1) // as a ratio
	}
	return joined(counts)
}

// whichWent is a clause to follow the name of a site of Before.
func (e *explanation) whichWent(site profile.Site) string {
	if went := e.went(site); went != "" {
		return "which went " + string(went)
	}
	return "whose counts are not known"
}

// times spells how often something happens.
func times(i bound.Interval) amount {
	switch {
	case i == bound.Exactly(1):
		return "once"
	case i.High != bound.Unbounded:
		return amount(fmt.Sprint(i, " times"))
	case i.Low > 0:
		return "at least " + times(bound.Exactly(i.Low))
	}
	return ""
}

// runs spells how often the site runs.
func (e *explanation) runs() amount { return times(e.bounds.Total) }

// itRunsAnd begins a clause about the site with how often it runs, if that is known.
func (e *explanation) itRunsAnd(otherwise string) string {
	if runs := e.runs(); runs != "" {
		return "it runs " + string(runs) + ", and "
	}
	return otherwise
}

// count bounds a sum of variables.
func (e *explanation) count(parts ...linear.Var) bound.Interval {
	return e.solution.Count(e.site, parts...)
}

// spell gives the counts of the arms of a site, added up over some of its copies.
func (e *explanation) spell(copies ...[]linear.Var) amount {
	counts := make([]bound.Interval, min(len(copies[0]), mostSpelled+1))
	for arm := range min(len(counts), mostSpelled) {
		var column []linear.Var
		for _, copied := range copies {
			column = append(column, copied[arm])
		}
		counts[arm] = e.count(column...)
	}
	return joined(counts)
}

// some is an amount that a clause cannot do without.
func some(a amount) string {
	if a == "" {
		return "some"
	}
	return string(a)
}

// some spells a sum of variables that a clause cannot do without.
func (e *explanation) some(parts ...linear.Var) string {
	return some(joined([]bound.Interval{e.count(parts...)}))
}
