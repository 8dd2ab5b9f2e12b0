// Package witness tries a step out. It makes the same made-up calls before and after
// the step, which gives true counts on both sides, and any mix of such calls is a possible run.
//
// confirm.go holds those counts against what derive makes of them, and twin_search.go looks for
// two mixes that no pass could tell apart.
package witness

import (
	"weighbridge/internal/engine/interp"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// Call is one made-up call that did the same on both sides of a step.
type Call struct {
	Input         interp.Input
	Before, After profile.ModuleCounts
	calls         callCounts
	steps         int64
	regular       bool // it returned, and nothing was thrown on the way
}

// Step makes the calls of one step, as they are needed. It is not safe for concurrent use.
type Step struct {
	// Brief spares the long searches, where others have already failed.
	Brief bool

	step     *step.Step
	lineage  *step.Lineage
	affected []string
	local    *world // nil until it is needed
	whole    *world // likewise

	searches []*TwinSearch
	searchAt map[string]*TwinSearch       // by their roots
	copies   map[*ir.Instr][]profile.Site // the sites after the step, by the one that they came from
}

// New returns the witnesses of a step that may have changed the code or counts of the named definitions.
func New(s *step.Step, affected []string) *Step {
	return &Step{step: s, lineage: s.Lineage(), affected: affected, searchAt: map[string]*TwinSearch{}}
}
