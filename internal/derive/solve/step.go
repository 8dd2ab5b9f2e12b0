package solve

import (
	"maps"
	"sort"

	"weighbridge/internal/derive/bound"
	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/equate"
	"weighbridge/internal/derive/global"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// Step solves the equations of a step. It fails only if a function cannot be parsed.
func Step(s *step.Step, premises code.Premises) (*Solution, error) {
	sides := code.NewSides(s, premises)
	solution := Propagate(equate.Write(sides, equate.Options{}))
	if !solution.solved {
		solution = distrust(sides, solution.eq.Walked)
	}
	if sides.Err != nil {
		return nil, sides.Err
	}
	return solution, nil
}

// Probe holds premises against the code of f, a loaded definition of m, by solving a step that leaves it as it is.
// The function's Limit is Contradictory if they do not fit.
func Probe(m *ir.Module, f *ir.Function, premises code.Premises) (*Solution, error) {
	sides := code.NewSides(&step.Step{Function: f.Name, Before: m, After: m, Changes: []step.Change{step.Identity(f, f)}}, premises)
	solution := Propagate(equate.Write(sides, equate.Options{Exhaustive: true}))
	if sides.Err != nil {
		return nil, sides.Err
	}
	return solution, nil
}

// Propagate narrows the intervals of all variables. The edges that this closes may tell what loads see, which narrows them further.
func Propagate(eq *equate.Equations) *Solution {
	s := &Solution{eq: eq, refuted: map[string]bool{}, bounds: map[siteKey]bound.Bounds{}, alone: map[string]*Solution{}}
	s.solved = eq.Sides.Err == nil && eq.System.Propagate()
	counts := func(site profile.Site) []bound.Interval {
		counts, _, _ := s.intervals(site)
		return counts
	}
	if s.solved && global.BoundLoads(eq, counts) {
		s.solved = eq.System.Propagate()
	}
	return s
}

// distrust deals with equations that have no solution. Some assumed rule is false for some function,
// and nothing says which, so that function is found by halving and nothing about it is believed.
func distrust(sides *code.Sides, suspects []string) *Solution {
	const mostSought = 4
	culprits := map[string]bool{}
	trusting := func(n int) *Solution {
		distrusted := maps.Clone(culprits)
		for _, name := range suspects[n:] {
			distrusted[name] = true
		}
		return Propagate(equate.Write(sides, equate.Options{Distrusted: distrusted}))
	}
	if none := trusting(0); !none.solved || len(suspects) == 1 {
		return none
	}
	for len(suspects) > 1 && len(culprits) < mostSought {
		first := sort.Search(len(suspects)-1, func(i int) bool { return !trusting(i + 1).solved })
		culprits[suspects[first]], suspects = true, suspects[first+1:]
		if rest := trusting(len(suspects)); rest.solved {
			return rest
		}
	}
	return trusting(0)
}
