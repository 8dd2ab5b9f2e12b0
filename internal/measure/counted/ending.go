// Package counted gets the counts of a pipeline from one run of the code that it made.
//
// ending.go holds those counts against the last module. The other files count backwards from there:
// tape.go writes the equations of all steps, solver.go solves them, and source.go tells the follower.
package counted

import (
	"math"
	"slices"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// Layout returns the sites that get counters, function by function. Their arms have the counters in that order.
func Layout(m *ir.Module) (layout [][]profile.Site, counters int, err error) {
	if err := m.LoadAll(); err != nil {
		return nil, 0, err
	}
	resolvers := map[string]bool{} // they run before the dynamic linker has made threads' variables work
	for _, g := range m.Globals() {
		if g.Keyword == "ifunc" {
			resolvers[g.Init.Name] = true
		}
	}
	for _, f := range m.Funcs() {
		unnamed := strings.Trim(f.Name, "0123456789") == ""
		if Emitted(f) && !unnamed && !resolvers[f.Name] && !f.Attrs().Has("naked") {
			sites := profile.Sites(f)
			layout, counters = append(layout, sites), counters+profile.Slots(sites)
		}
	}
	return layout, counters, nil
}

// Emitted reports whether code generation makes code of a function.
func Emitted(f *ir.Function) bool { return f.Defined && f.Linkage() != "available_externally" }

// Ending is the last module of a pipeline with the counts of its code.
type Ending struct {
	Layout [][]profile.Site
	Counts profile.ModuleCounts // of each function of the layout, even one that never ran
	// Scale is how many of the workload's runs the profile amounts to.
	Scale float64
}

// NewEnding gives the counters of a layout their sums.
func NewEnding(layout [][]profile.Site, sums []uint64) *Ending {
	e := &Ending{Layout: layout, Counts: profile.ModuleCounts{}}
	for _, sites := range layout {
		slots := profile.Slots(sites)
		e.Counts[sites[0].Func.Name], sums = sums[:slots:slots], sums[slots:]
	}
	e.Scale = e.commonRatio()
	return e
}

// commonRatio returns the ratio of claim to count that most sites agree on. Passes leave most
// weights as the counts that they were, and those that they scale or spoil agree on nothing.
func (e *Ending) commonRatio() float64 {
	var ratios []float64
	for _, sites := range e.Layout {
		for _, site := range sites {
			claim, ran := profile.ClaimOf(site), profile.Sum(e.Of(site))
			claimed := profile.Sum(claim.Weights)
			if isProbability := site.Instr != nil && claimed >= 1<<31-uint64(site.Arms); claim.Kind != profile.Weights || isProbability || claimed == 0 || ran == 0 {
				continue
			}
			if ratios = append(ratios, float64(claimed)/float64(ran)); site.Instr == nil {
				ratios = append(ratios, ratios[len(ratios)-1]) // an entry's claim is always meant as a count
			}
		}
	}
	slices.Sort(ratios)
	near := func(ratio float64) []float64 {
		const spread = 1.02
		from, _ := slices.BinarySearch(ratios, ratio/spread)
		to, _ := slices.BinarySearch(ratios, ratio*spread)
		return ratios[from:to]
	}
	var most []float64
	for _, ratio := range ratios {
		if agreeing := near(ratio); len(agreeing) > len(most) {
			most = agreeing
		}
	}
	if 2*len(near(1)) >= len(most) {
		return 1
	}
	return most[len(most)/2]
}

// Of returns the counts of a site of the layout, or of its counterpart in a module with the same code.
func (e *Ending) Of(site profile.Site) []uint64 { return e.Counts[site.Func.Name].Of(site) }

// Truth returns the claim that a site should have, or nil for a branch that never ran.
func (e *Ending) Truth(site profile.Site) []uint64 {
	switch counts := e.Of(site); {
	case site.Kind == profile.Entry:
		return []uint64{scaled(counts[0], e.Scale)}
	case profile.Sum(counts) > 0:
		return counts
	}
	return nil
}

func scaled(count uint64, scale float64) uint64 {
	return max(uint64(math.Round(float64(count)*scale)), min(count, 1))
}

// Error returns the error of a site's claim: 1 if it ran and has none.
func (e *Ending) Error(site profile.Site) float64 {
	claim, truth := profile.ClaimOf(site), e.Truth(site)
	switch {
	case claim.Weights != nil && truth != nil:
		return profile.Error(claim, truth)
	case profile.Sum(truth) > 0:
		return 1
	}
	return 0
}

// Corrections returns the true claims for all sites that ran, in each function that has one which is off.
func (e *Ending) Corrections(tolerance float64) (weights []step.Weights) {
	for _, sites := range e.Layout {
		if !slices.ContainsFunc(sites, func(site profile.Site) bool { return profile.Exceeds(e.Error(site), tolerance) }) {
			continue
		}
		for _, site := range sites {
			if truth := e.Truth(site); truth != nil {
				weights = append(weights, step.Weights{Site: site, Claim: profile.Claim{Kind: profile.Weights, Weights: truth}})
			}
		}
	}
	return weights
}
