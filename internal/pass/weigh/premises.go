package weigh

import (
	"math/big"
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/premise"
	"weighbridge/internal/profile"
)

// profiled reports whether a loaded definition has an entry count or any measured weights.
func profiled(f *ir.Function) bool {
	_, counted := freq.EntryCount(f)
	return counted || hasWeights(f)
}

func hasWeights(f *ir.Function) bool {
	return slices.ContainsFunc(profile.Sites(f)[1:], func(site profile.Site) bool { return premise.Weights(site) != nil })
}

// premisesOf returns what the claims of a module, whose bodies are loaded, say about its counts.
func premisesOf(m *ir.Module) derive.Premises {
	known := make(map[string]*derive.Known)
	for _, f := range m.Funcs() {
		if f.Defined {
			known[f.Name] = knownOf(f)
		}
	}
	return derive.Premises{Exits: derive.AssumeReturns()}.With(known)
}

// knownOf returns what the claims of a loaded definition say about its counts: nil if it never ran.
func knownOf(f *ir.Function) *derive.Known {
	if entry, counted := freq.EntryCount(f); counted && entry == 0 && !hasWeights(f) {
		return nil
	}
	counts := freq.Claimed(f)
	if counts.Relative {
		return premise.Scaled(f, premise.Weights, counts, nil)
	}
	return premise.Scaled(f, premise.Weights, counts, big.NewRat(1, 1))
}

// Ignorance returns premises that say nothing about any function of m.
func Ignorance(m *ir.Module) derive.Premises {
	known, nothing := make(map[string]*derive.Known), &derive.Known{}
	for _, f := range m.Funcs() {
		if f.Defined {
			known[f.Name] = nothing
		}
	}
	return derive.Premises{Exits: derive.AssumeReturns()}.With(known)
}
