package search

import (
	"math"

	"weighbridge/internal/engine/interp"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/profile"
)

// far is the distance of a block that leads to no target.
const far = math.MaxInt32

// aim knows how far each block is from a target.
type aim struct {
	distances map[*ir.Block]int
	functions map[*ir.Function]bool
	ran       map[*ir.Block]bool // of the targets, in a valid call
	missing   int
}

func newAim(targets []*ir.Block) aim {
	a := aim{distances: map[*ir.Block]int{}, functions: map[*ir.Function]bool{}, ran: map[*ir.Block]bool{}}
	graphs := map[*ir.Function]*cfg.Graph{}
	var work []*ir.Block
	for _, b := range targets {
		if graphs[b.Func] == nil {
			graphs[b.Func] = cfg.New(b.Func)
		}
		a.distances[b], a.functions[b.Func], a.ran[b], work = 0, true, false, append(work, b)
	}
	for a.missing = len(a.ran); len(work) > 0; work = work[1:] {
		for _, pred := range graphs[work[0].Func].Preds(work[0]) {
			if _, found := a.distances[pred]; !found {
				a.distances[pred], work = a.distances[work[0]]+1, append(work, pred)
			}
		}
	}
	return a
}

func (a *aim) distance(b *ir.Block) int {
	if d, found := a.distances[b]; found {
		return d
	}
	return far
}

// note returns how near a call came to a target.
func (a *aim) note(outcome interp.Outcome, c *coverage) int {
	nearest := far
	for f := range a.functions {
		if outcome.Counts[f.Name] == nil {
			continue
		}
		for i, ran := range profile.BlocksRunAt(c.of(f.Name).sites, outcome.Counts[f.Name]) {
			if !ran {
				continue
			}
			nearest = min(nearest, a.distance(f.Blocks[i]))
			if before, isTarget := a.ran[f.Blocks[i]]; isTarget && !before && outcome.Valid() {
				a.ran[f.Blocks[i]] = true
				a.missing--
			}
		}
	}
	return nearest
}
