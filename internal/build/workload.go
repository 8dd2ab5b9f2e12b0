package build

import (
	"maps"
	"slices"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure/counted"
	"weighbridge/internal/profile"
)

// workload gathers the counts at the start of all pipelines, where the claims are still the profile's own.
type workload struct {
	functions  map[copies]*profiled
	shipped    uint64 // executions of shipped branches
	unprofiled uint64 // executions of shipped branches, in functions that the profile says never run
}

// copies names the definitions that share one record of the profile.
type copies struct {
	id   fingerprint
	only *module // nil for an inline function, which any module may define
}

type profiled struct {
	claims   []profile.Claim
	slots    []int
	counts   []counted.Count
	modules  int
	findings []*finding.Finding // of step 0
}

func newWorkload() workload { return workload{functions: map[copies]*profiled{}} }

func (w *workload) add(m *module, f *ir.Function, id fingerprint, counts []counted.Count, findings map[int]*finding.Finding) {
	if counts == nil {
		return
	}
	key := copies{id: id}
	if !isReplaceable(f) {
		key.only = m
	}
	p := w.functions[key]
	if p == nil {
		p = &profiled{}
		for _, site := range profile.Sites(f) {
			p.claims, p.slots = append(p.claims, profile.ClaimOf(site)), append(p.slots, site.Slot)
		}
		w.functions[key], p.slots = p, append(p.slots, len(counts))
	}
	p.counts, p.findings = addCounts(p.counts, counts), slices.AppendSeq(p.findings, maps.Values(findings))
	p.modules++
}

// distance returns the share of the branches' executions that the profile misplaces.
func (w *workload) distance() float64 {
	executed, misplaced := w.unprofiled, w.unprofiled
	for _, p := range w.functions {
		for i := 1; i < len(p.claims); i++ {
			counts, basis := counted.Numbers(p.counts[p.slots[i]:p.slots[i+1]])
			if basis > counted.Profile || p.claims[i].Kind == profile.Expected {
				continue
			}
			ran := profile.Sum(counts)
			if executed += ran; p.claims[i].Weights != nil {
				misplaced += profile.Whole(profile.Error(p.claims[i], counts) * float64(ran))
			} else {
				misplaced += ran
			}
		}
	}
	// The sites whose counts at the start are not known are taken to agree.
	return float64(misplaced) / float64(max(executed, w.shipped, 1))
}

// inSharedFunctions returns the findings of step 0 in the functions that several modules define.
func (w *workload) inSharedFunctions() (findings []*finding.Finding) {
	for _, p := range w.functions {
		if p.modules > 1 {
			findings = append(findings, p.findings...)
		}
	}
	return findings
}
