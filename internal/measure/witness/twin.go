package witness

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/derive/linear"
	"weighbridge/internal/engine/interp"
	"weighbridge/internal/engine/search"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// Twin is two runs that have the same profile before a step, and differ at a site after it.
//
//	head: br %more, %body, %exit          One run makes 0 and 2 trips, the other 1 and 1.
//	=>                                    Both give head 2:2,
//	guard: br %more, %body, %exit         and the guard 1:1 in one and 2:0 in the other.
type Twin [2]Mix

// distance is the error that the counts of one run have as a claim for the other; 0 unless both run the site.
func (t Twin) distance(site profile.Site) float64 {
	return distance(site, t[0].After(site), t[1].After(site))
}

func distance(site profile.Site, a, b []uint64) float64 {
	if site.Kind != profile.Entry && min(profile.Sum(a), profile.Sum(b)) == 0 {
		return 0
	}
	return profile.Error(profile.Claim{Weights: a}, b)
}

// Apart reports whether no claim for a site is within the tolerance of both counts.
func Apart(site profile.Site, a, b []uint64, tolerance float64) bool {
	return profile.Exceeds(distance(site, a, b), 2*tolerance)
}

// TwinOfCalls is Step.Twin for two modules, whose runs are calls of one function that find memory as the modules have it.
func TwinOfCalls(ctx context.Context, before, after *ir.Module, root string, site profile.Site, tolerance float64) (Twin, bool) {
	const effort = 8
	w := newWorld(before, after, interp.NoGlobals)
	w.search(ctx, root, search.Options{Globals: w.globals, Budget: effort * rootBudget, Patience: effort * quietCalls, Targets: around(site)})
	// These runs are to be read, so the shortest will do.
	return w.bestTwin(site, derive.AnyCounts(nil), tolerance, func(t Twin) (merit float64) {
		for _, part := range slices.Concat(t[0], t[1]) {
			merit -= float64(part.Times) * float64(1+len(part.Input.Choices))
		}
		return merit + t.distance(site)
	})
}

func (w *world) widestTwin(site profile.Site, premises derive.Premises, tolerance float64) (Twin, bool) {
	return w.bestTwin(site, premises, tolerance, func(t Twin) float64 { return t.distance(site) })
}

func (w *world) bestTwin(site profile.Site, premises derive.Premises, tolerance float64, merit func(Twin) float64) (Twin, bool) {
	if w.paired != len(w.calls) {
		w.paired, w.twins = len(w.calls), equalMixes(w.calls, premises)
	}
	var reaching []*Call
	for _, call := range w.calls {
		if !call.Input.Throws() && call.reaches(site) {
			reaching = append(reaching, call)
		}
	}
	for _, twins := range w.twins {
		var best Twin
		most := math.Inf(-1)
		for _, t := range twins {
			if t = t.reaching(site, reaching); profile.Exceeds(t.distance(site), 2*tolerance) && profile.Exceeds(merit(t), most) {
				best, most = t, merit(t)
			}
		}
		if best[0] != nil {
			return best, true
		}
	}
	return Twin{}, false
}

// reaching adds a call to both runs where only one runs a site: the call that sets them furthest apart.
func (t Twin) reaching(site profile.Site, calls []*Call) Twin {
	const mostTried = 16
	if a, b := profile.Sum(t[0].After(site)), profile.Sum(t[1].After(site)); (a == 0) == (b == 0) || site.Kind == profile.Entry {
		return t
	}
	best := t
	for _, call := range calls[:min(len(calls), mostTried)] {
		with := Twin{append(slices.Clip(t[0]), Repeated{call, 1}), append(slices.Clip(t[1]), Repeated{call, 1})}
		if with.distance(site) > best.distance(site) {
			best = with
		}
	}
	return best
}

// equalMixes returns pairs of mixes with the same counts before the step: first those of calls that fit the premises, then the others.
// Each pair is a linear dependency among the calls' counts. Short calls come first, since a long one hides a difference.
func equalMixes(all []*Call, premises derive.Premises) (twins [2][]Twin) {
	const mostWork = 3_000_000
	var groups [2][]*Call
	for _, call := range all {
		switch {
		case call.Input.Throws(): // the weights of an invoke may tell such calls from others
		case call.fits(premises):
			groups[0] = append(groups[0], call)
		default:
			groups[1] = append(groups[1], call)
		}
	}
	var basis linear.Basis
	var added []*Call
	columns := map[slot]linear.Var{}
	for g, calls := range groups {
		slices.SortStableFunc(calls, func(a, b *Call) int { return cmp.Compare(a.steps, b.steps) })
		for _, call := range calls {
			if basis.Work > mostWork {
				break
			}
			added = append(added, call)
			var t Twin
			for _, part := range basis.Add(vectorOf(call.Before, columns)) {
				if part.Coef > 0 {
					t[0] = append(t[0], Repeated{added[part.Var], uint64(part.Coef)})
				} else {
					t[1] = append(t[1], Repeated{added[part.Var], uint64(-part.Coef)})
				}
			}
			if t[0] != nil {
				twins[g] = append(twins[g], t)
			}
		}
	}
	return twins
}

type slot struct {
	function string
	index    int
}

// vectorOf gives later slots lower columns, so that a call which takes a new arm is found independent at once.
func vectorOf(counts profile.ModuleCounts, columns map[slot]linear.Var) (vector []linear.Term) {
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		for index, n := range counts[name] {
			if n == 0 {
				continue
			}
			column, found := columns[slot{name, index}]
			if !found {
				column = -linear.Var(len(columns))
				columns[slot{name, index}] = column
			}
			vector = append(vector, linear.Term{Coef: int64(n), Var: column})
		}
	}
	return vector
}
