package thread

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/pass/edit"
)

// An edit of one edge costs as much as its target has ways in, so editing most of the edges into a very
// wide block would be quadratic. While the pass runs, they go through funnels: blocks that only jump on.

// insertFunnels divides the edges into each block that has more than maxWaysIn among funnels.
func (t *threader) insertFunnels() {
	t.frozen = make(map[*ir.Block]bool)
	for _, b := range t.Blocks() {
		ways := edit.Distinct(t.Preds(b))
		if len(ways) <= maxWaysIn || !edit.CanSplitPreds(b, ways) {
			continue
		}
		t.frozen[b] = true
		for some := range slices.Chunk(ways, maxWaysIn) {
			funnel := t.SplitPreds(b, some, "", nil)
			t.funnels, t.frozen[funnel] = append(t.funnels, funnel), true
		}
	}
}

func (t *threader) removeFunnels() {
	for _, funnel := range t.funnels {
		if !edit.Removed(funnel) {
			t.Bypass(funnel)
		}
	}
}
