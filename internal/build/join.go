package build

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"weighbridge/internal/check"
	"weighbridge/internal/finding"
	"weighbridge/internal/measure/counted"
	"weighbridge/internal/runlog"
)

// importPass answers for a site that was right before the link, and is off in one back end's copy of its function.
const importPass = "function-import"

// joining makes one report of the modules'.
type joining struct {
	*checker
	checked []*module
	report  *finding.Report

	standsFor map[*finding.Finding]*finding.Finding // a finding that is left out, to the one that takes its cost
	parents   map[*finding.Finding]*finding.Finding // by InheritedFrom
	shared    map[*finding.Finding]bool             // see sharedProfile
	missed    map[*finding.Finding]bool             // it answers for a site that is off in the shipped code
}

const sharedProfile = "its profile adds up the copies of this function in several modules, and does not describe this one"

func (c *checker) join() *Result {
	j := &joining{
		checker: c, standsFor: map[*finding.Finding]*finding.Finding{}, parents: map[*finding.Finding]*finding.Finding{}, shared: map[*finding.Finding]bool{},
		report: &finding.Report{Tolerance: c.Tolerance, Steps: []finding.StepSummary{}, Build: &finding.Build{}, Files: &finding.Files{}},
	}
	result := &Result{Report: j.report, Blamed: map[*finding.Finding]Place{}}
	var versions []string
	for _, m := range c.modules {
		if result.LostCounts += m.lostCounts; errors.Is(m.err, ErrNoFunction) && m.Stage == runlog.BackEnd {
			continue // its source has said so
		} else if m.err != nil {
			result.Failures = append(result.Failures, Failure{m.File, m.err})
		} else {
			j.checked, result.Checked, versions = append(j.checked, m), append(result.Checked, m.File), append(versions, m.LLVM)
		}
	}
	slices.Sort(versions)
	slices.Sort(result.Checked)
	j.report.Optimizer, result.Checked = strings.Join(slices.Compact(versions), ", "), slices.Compact(result.Checked)
	if c.hasCounts {
		j.report.Engine, j.report.Build.WorkloadDistance = counted.Engine, c.workload.distance()
	}
	j.relateFindings()
	for _, m := range j.checked {
		for _, found := range m.report.Findings {
			result.Blamed[found] = Place{m.Unit, found.Step}
		}
		j.addTallies(m)
	}
	j.addNotes()
	j.addFindings()
	j.addCosts()
	for _, found := range j.report.Findings {
		found.Advice = j.advice(found)
	}
	j.report.Findings = append([]*finding.Finding{}, finding.WorstFirst(j.report.Findings)...)
	return result
}

// relateFindings finds those that only repeat another.
func (j *joining) relateFindings() {
	for _, found := range j.workload.inSharedFunctions() {
		found.Because, j.shared[found] = sharedProfile, true
	}
	for _, m := range j.checked {
		maps.Copy(j.standsFor, m.earlier)
		byID := map[string]*finding.Finding{}
		for _, found := range m.report.Findings {
			byID[found.ID] = found
			if parent := byID[found.InheritedFrom]; parent != nil {
				j.parents[found] = parent
			}
		}
	}
	for _, m := range j.checked {
		for _, found := range m.report.Findings {
			if found.Step == 0 && m.Stage == runlog.BackEnd && j.standsFor[found] == nil && m.fileOf[found.Function] != "" {
				found.Pass, found.Because, j.shared[found] = importPass, sharedProfile, true
			}
		}
	}
	// No pass answers for what follows from a profile that does not describe the workload.
	for found := range j.parents {
		if root := j.rootOf(found); root.Step == 0 && !j.shared[root] {
			j.standsFor[found] = root
		}
	}
}

func (j *joining) rootOf(found *finding.Finding) *finding.Finding {
	for {
		next := cmp.Or(j.standsFor[found], j.parents[found])
		if next == nil {
			return found
		}
		found = next
	}
}

func (j *joining) resolve(found *finding.Finding) *finding.Finding {
	for j.standsFor[found] != nil {
		found = j.standsFor[found]
	}
	return found
}

// addTallies adds a module's steps, which are numbered through, and its sums.
func (j *joining) addTallies(m *module) {
	r, b, offset := j.report, j.report.Build, len(j.report.Steps)
	for _, summary := range m.report.Steps {
		summary.Step, summary.File = summary.Step+offset, m.File
		r.Steps = append(r.Steps, summary)
	}
	for _, found := range m.report.Findings {
		if found.Step > 0 {
			found.Step += offset
		}
	}
	if m.Stage != runlog.BackEnd {
		r.Input = r.Input.Plus(m.report.Input)
	}
	b.Replayed, b.Repaired = b.Replayed+one(m.Replayed), b.Repaired+one(m.Repaired)
	if m.Stage == runlog.PreLink && j.hasBackEnds {
		return
	}
	b.Modules, b.Counted, b.Fed, b.Executed = b.Modules+1, b.Counted+one(m.hasCounts), b.Fed+one(m.fed), b.Executed+m.executed
	if m.hasCounts == j.hasCounts {
		r.Result = r.Result.Plus(m.report.Result)
	}
}

// addNotes says once what holds for every module. That a scope is empty is of interest only then.
func (j *joining) addNotes() {
	modules := map[string]int{}
	for _, m := range j.checked {
		for _, note := range m.report.Notes {
			if modules[note]++; modules[note] == len(j.checked) {
				j.report.Notes = append(j.report.Notes, note)
			}
		}
	}
	for _, m := range j.checked {
		for _, note := range m.report.Notes {
			if modules[note] < len(j.checked) && (j.Function == nil || note != check.NoFunctionNote(j.Function.String())) {
				j.report.Files.Notes = append(j.report.Files.Notes, m.File+": "+note)
			}
		}
	}
}

func one(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// addFindings adds those that say something of the build, with their effects as far as the trails show them.
func (j *joining) addFindings() {
	emitted := map[*finding.Finding]bool{}
	for _, m := range j.checked {
		for found := range m.emitted {
			emitted[j.resolve(found)] = true
		}
	}
	ids := finding.NewIDMaker()
	for _, m := range j.checked {
		for _, found := range m.report.Findings {
			// Without counts, a back end's input contradicts itself wherever a pass before the link put it off.
			repeats := j.standsFor[found] != nil || found.Step == 0 && m.Stage == runlog.BackEnd && !m.hasCounts
			if repeats || !emitted[found] && (m.imported[found.Function] || found.Step == 0) {
				continue
			}
			if !emitted[found] {
				found.Effect = finding.Gone
			} else if m.hasCounts {
				found.Effect = finding.NoEffect
			}
			found.File = cmp.Or(m.fileOf[found.Function], m.File)
			found.ID = ids.Next(found)
			j.report.Findings = append(j.report.Findings, found)
		}
	}
	listed := map[*finding.Finding]bool{}
	for _, found := range j.report.Findings {
		listed[found] = true
	}
	for found, parent := range j.parents {
		if found.InheritedFrom = ""; listed[j.resolve(parent)] {
			found.InheritedFrom = j.resolve(parent).ID
		}
	}
}
