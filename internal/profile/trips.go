package profile

import (
	"fmt"
	"slices"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
)

const (
	loopID        = "llvm.loop"
	tripsProperty = "llvm.loop.estimated_trip_count"
)

// OfFlow reports whether a kind of site describes what several arms add up to. Such a site has no slots of its own.
func (k SiteKind) OfFlow() bool { return k == Block || k == Trips }

// FlowSite returns the site of a block's frequency, or of the estimate on a latch.
func FlowSite(kind SiteKind, b *ir.Block) Site {
	return Site{Kind: kind, Func: b.Func, Instr: b.Term(), Slot: -1, Arms: 1}
}

// TripEstimate is a loop's claim of how often its header runs for each entry.
type TripEstimate struct {
	Loop  *cfg.Loop
	Latch *ir.Block
	Exit  int // the arm of the latch that leaves the loop
	Trips uint64
}

// TripEstimates returns the estimates of a loaded definition that LLVM reads: those above 0, on a loop's only latch, if that can leave it.
func TripEstimates(f *ir.Function) (estimates []TripEstimate) {
	var loops *cfg.Forest
	for _, b := range f.Blocks {
		trips := TripsOn(b.Term())
		if trips == 0 || b.Term().Op != ir.OpBr {
			continue
		}
		if loops == nil {
			graph := cfg.New(f)
			loops = graph.Loops(graph.Dominators())
		}
		loop := loops.Of(b)
		if loop == nil || !slices.Equal(loop.Latches, []*ir.Block{b}) {
			continue
		}
		if exit := slices.IndexFunc(b.Succs(), func(succ *ir.Block) bool { return !loop.Contains(succ) }); exit >= 0 {
			estimates = append(estimates, TripEstimate{loop, b, exit, trips})
		}
	}
	return estimates
}

// TripsOn returns the estimate in a terminator's loop metadata, or 0.
func TripsOn(term *ir.Instr) uint64 {
	for _, operand := range term.Meta.Get(loopID).Operands() {
		if isTrips(operand) {
			trips, _ := operand.Node.Operands()[1].Uint()
			return trips
		}
	}
	return 0
}

func isTrips(operand ir.Operand) bool {
	if operand.Node == nil || !strings.Contains(operand.Node.Text(), tripsProperty) {
		return false
	}
	property := operand.Node.Operands()
	return len(property) == 2 && property[0].String() == tripsProperty
}

// SetTrips replaces the estimate on a latch that has one, in a function that no other module may share.
func SetTrips(latch *ir.Block, trips uint64) {
	var texts []string
	var refs []*ir.Node
	for i, operand := range latch.Term().Meta.Get(loopID).Operands() {
		node := operand.Node
		switch {
		case node == nil:
			texts = append(texts, operand.Text)
			continue
		case i == 0:
			node = nil // the loop's identity
		case isTrips(operand):
			node = ir.NewNode(fmt.Sprintf(`!{!"%s", i32 %d}`, tripsProperty, int32(min(trips, 1<<32-1))))
		}
		texts, refs = append(texts, ir.NodeHole), append(refs, node)
	}
	latch.Func.SetMeta(latch.Term(), loopID, ir.NewNode("distinct !{"+strings.Join(texts, ", ")+"}", refs...))
}
