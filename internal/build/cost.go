package build

import (
	"cmp"
	"slices"

	"weighbridge/internal/finding"
)

// addCosts charges each site that is off in the shipped code to its finding, pass, function and line.
func (j *joining) addCosts() {
	b := j.report.Build
	var passes, functions, lines parts
	j.missed = map[*finding.Finding]bool{}
	for _, m := range j.checked {
		for _, miss := range m.misses {
			found := j.resolve(miss.finding)
			j.missed[found] = true
			found.Shipped, found.ClaimedCold = found.Shipped+miss.misplaced, found.ClaimedCold || miss.claimedCold
			if found.Effect != finding.ChangesCode && miss.effect != finding.NoEffect {
				found.Effect = miss.effect
			}
			if b.Misplaced += miss.misplaced; miss.misplaced == 0 {
				continue
			}
			passes.add(finding.Part{Pass: found.Pass}, miss.misplaced)
			functions.add(finding.Part{File: cmp.Or(m.fileOf[miss.function], m.File), Function: miss.function}, miss.misplaced)
			if source := cmp.Or(miss.source, found.Source); source != nil {
				lines.add(finding.Part{File: source.File, Line: source.Line}, miss.misplaced)
			}
		}
	}
	executed := float64(max(b.Executed, 1))
	b.Share = b.Misplaced / executed
	b.ByPass, b.ByFunction, b.ByLine = passes.ranked(executed), functions.ranked(executed), lines.ranked(executed)
}

// parts adds up costs by a key, which is a Part without one.
type parts struct {
	index map[finding.Part]int
	all   []finding.Part
}

func (p *parts) add(key finding.Part, misplaced float64) {
	if p.index == nil {
		p.index = map[finding.Part]int{}
	}
	if _, found := p.index[key]; !found {
		p.index[key], p.all = len(p.all), append(p.all, key)
	}
	p.all[p.index[key]].Misplaced += misplaced
}

func (p *parts) ranked(executed float64) []finding.Part {
	for i := range p.all {
		p.all[i].Share = p.all[i].Misplaced / executed
	}
	slices.SortStableFunc(p.all, func(a, b finding.Part) int { return cmp.Compare(b.Misplaced, a.Misplaced) })
	return append([]finding.Part{}, p.all...)
}

// advice says what the user can do about a finding.
func (j *joining) advice(found *finding.Finding) string {
	const feed = "Rebuild with `wrap --feed`, which gives code generation the true weights."
	switch {
	case found.Effect == finding.Gone:
		return "Nothing: no code is made of it."
	case found.Effect == finding.NoEffect && !j.missed[found]:
		return "Nothing: a later step, or --feed, has replaced its weights."
	case found.Effect == finding.NoEffect:
		return "Nothing: the true weights give the same machine code."
	case found.Measured == nil && found.Step == 0:
		return "Profile the program again: a profile contradicts itself if threads or a crash lost some of its counts."
	case found.Measured == nil && found.Accuses():
		return "Rebuild with `wrap --feed`, which repairs it. `wrap --count` and a run would show what it costs."
	case found.Measured == nil:
		return "Build with `wrap --count` and run the workload: only counts can tell the true weights."
	case found.Step == 0 && !j.shared[found]:
		return "If this workload matters, profile it too, and merge that into the profile."
	case found.IsBug():
		return feed + " The pass could have known them, so LLVM would want a report."
	}
	return feed
}
