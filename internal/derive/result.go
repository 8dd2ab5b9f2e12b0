package derive

import (
	"slices"

	"weighbridge/internal/derive/linear"
	"weighbridge/internal/profile"
)

// Result holds the bounds of the sites of a step's After. It is not safe for
// concurrent use, but the results of different steps are independent.
type Result struct {
	d      *deriver
	solved bool
	bounds map[siteKey]Bounds
}

type siteKey struct {
	function string
	slot     int
}

// Limit says why the bounds in a function are wider than its premises allow.
type Limit string

// The limits.
const (
	TooLarge      Limit = "too large"
	Contradictory Limit = "contradictory"
)

func newResult(d *deriver, solved bool) *Result {
	return &Result{d: d, solved: solved, bounds: map[siteKey]Bounds{}}
}

// Functions returns the names of the definitions of After whose code or counts the step may have changed, in order.
func (r *Result) Functions() []string {
	return slices.DeleteFunc(slices.Clone(r.d.names), func(name string) bool { return !defines(r.d.step.After, name) })
}

// Limit returns what kept the named function from being solved, or "".
func (r *Result) Limit(name string) Limit {
	if r.void(name) {
		return Contradictory
	}
	if a := r.d.accounts[name]; a != nil {
		return a.limit
	}
	return ""
}

// void reports whether the equations of a function have no solution, so that they say nothing.
func (r *Result) void(name string) bool {
	a := r.d.accounts[name]
	return a != nil && (a.void || !r.solved && a.after != nil)
}

// Source returns the site of Before that has exactly the counts of a site of
// After, arm for arm, if there is one: the step neither made nor changed such a site.
func (r *Result) Source(site profile.Site) (source profile.Site, found bool) {
	a := r.d.accounts[site.Func.Name]
	if a == nil {
		return site, true
	}
	if source, found = r.alias(site); !found {
		return source, false
	}
	for arm := range site.Arms {
		if a.sourceOf(site.Slot+arm) != source.Slot+arm {
			return source, false
		}
	}
	return source, true
}

// alias returns the site of Before that has the counts of a site of After, in any order.
func (r *Result) alias(site profile.Site) (source profile.Site, found bool) {
	slot := r.d.accounts[site.Func.Name].sourceOf(site.Slot)
	before := r.d.before(site.Func.Name)
	if slot < 0 || before == nil || r.void(site.Func.Name) {
		return source, false
	}
	return before.siteAtSlot(slot), true
}

// intervals returns what propagation alone says about a site.
func (r *Result) intervals(site profile.Site) (counts []Interval, total Interval, ratio []uint64) {
	counts, total = make([]Interval, site.Arms), Interval{0, Unbounded}
	a := r.d.accounts[site.Func.Name]
	if r.void(site.Func.Name) {
		for arm := range counts {
			counts[arm] = total
		}
		return counts, total, nil
	}
	if a == nil {
		known := r.known(site.Func.Name)
		for arm := range counts {
			counts[arm] = known.At(site.Slot + arm)
		}
		return counts, total, known.ratio(site.Slot)
	}
	if source, found := r.alias(site); found {
		known := r.known(site.Func.Name)
		for arm := range counts {
			slot := a.sourceOf(site.Slot + arm)
			if counts[arm] = known.At(slot); known.ratio(source.Slot) != nil {
				ratio = append(ratio, known.ratio(source.Slot)[slot-source.Slot])
			}
		}
	} else if a.after != nil && site.Instr != nil {
		total = intervalOf(r.d.system.Interval(r.d.sum(a.after[site.Slot:][:site.Arms]...)))
	}
	for arm := range counts {
		if a.after != nil && (!counts[arm].Exact() || a.sourceOf(site.Slot) < 0) {
			counts[arm] = intervalOf(r.d.system.Interval(a.after[site.Slot+arm]))
		}
	}
	return counts, total, ratio
}

func (r *Result) known(name string) *Known {
	if before := r.d.before(name); before != nil {
		return before.known
	}
	return nil
}

func intervalOf(lo, hi int64) Interval {
	if hi == linear.Inf {
		return Interval{uint64(lo), Unbounded}
	}
	return Interval{uint64(lo), uint64(max(lo, hi))}
}

func exact(counts []Interval) bool {
	return !slices.ContainsFunc(counts, func(i Interval) bool { return !i.Exact() })
}

// needsSimplex reports whether the simplex may improve on the intervals of a site.
func (r *Result) needsSimplex(site profile.Site, counts []Interval) bool {
	const mostArms = 32
	a := r.d.accounts[site.Func.Name]
	return a != nil && a.after != nil && !exact(counts) && site.Arms <= mostArms && a.sourceOf(site.Slot) < 0 && !r.void(a.name)
}

// Bounds returns the bounds of a site of the step's After.
func (r *Result) Bounds(site profile.Site) Bounds {
	key := siteKey{site.Func.Name, site.Slot}
	if b, found := r.bounds[key]; found {
		return b
	}
	counts, total, ratio := r.intervals(site)
	if !r.needsSimplex(site, counts) {
		return boundsOf(site.Kind, counts, total, ratio)
	}
	a := r.d.accounts[site.Func.Name]
	arms := a.after[site.Slot:][:site.Arms]
	all := r.d.sum(arms...)
	problem := r.d.system.Around(append([]linear.Var{all}, arms...)...)
	if problem == nil {
		a.void = true
		return r.Bounds(site)
	}
	for arm, v := range arms {
		counts[arm] = intervalOf(problem.Range(v))
	}
	b := boundsOf(site.Kind, counts, intervalOf(problem.Range(all)), nil)
	if !exact(counts) && b.Shares != nil {
		for arm, v := range arms {
			low, high := problem.Share(v, all)
			b.Shares[arm] = b.Shares[arm].within(Share{low, high})
		}
	}
	r.bounds[key] = b
	return b
}

// Next returns the premises of the next step.
func (r *Result) Next() Premises {
	const mostSimplexes = 64 // the other sites pass on their intervals
	simplexes := 0
	next := make(map[string]*Known)
	for _, name := range r.d.names {
		a := r.d.accounts[name]
		if !defines(r.d.step.After, name) || a.after == nil && a.from == nil {
			if r.d.premises.mayRun(name) {
				next[name] = nil
			}
			continue
		}
		after := r.d.after(name)
		known := &Known{Counts: make([]Interval, 0, after.slots())}
		for _, site := range after.sites {
			counts, _, ratio := r.intervals(site)
			if _, found := r.bounds[siteKey{name, site.Slot}]; found || simplexes < mostSimplexes && r.needsSimplex(site, counts) {
				b := r.Bounds(site)
				counts, ratio = b.Counts, b.exactRatio()
				simplexes++
			}
			if known.Counts = append(known.Counts, counts...); ratio != nil && !exact(counts) {
				if known.Ratios == nil {
					known.Ratios = make(map[int][]uint64)
				}
				known.Ratios[site.Slot] = ratio
			}
		}
		next[name] = known
	}
	return r.d.premises.With(next)
}
