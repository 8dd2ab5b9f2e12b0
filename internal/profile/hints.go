package profile

import (
	"slices"
	"strings"

	"weighbridge/internal/ir"
)

// Compilers write some weights without any profile, and without marking them `expected`:
// one arm gets a fixed weight, and the others 1.
const (
	expectWeight      = 2000      // __builtin_expect, before LLVM 19
	rareWeight        = 1<<20 - 1 // clang, as on the guard of a local static and on a complex product that is NaN
	threadGuardWeight = 1023      // clang, on the guard of a thread_local
)

// Present reports whether a module has a profile: an entry count, or weights that no compiler makes up.
func Present(m *ir.Module) bool {
	funcs := m.Funcs()
	for _, f := range funcs {
		if f.Defined && EntryClaim(f).Kind == Weights {
			return true
		}
	}
	for _, f := range funcs {
		if !f.Defined || f.Load() != nil {
			continue
		}
		for _, site := range Sites(f) {
			if claim := ClaimOf(site); claim.Kind == Weights && !MayBeHint(claim.Weights) {
				return true
			}
		}
	}
	return false
}

// LooksExpected reports whether weights are a compiler's, and unlikely to be counts.
func LooksExpected(weights []uint64) bool {
	return favours(weights, expectWeight) || favours(weights, rareWeight)
}

// MayBeHint is LooksExpected, and also holds for 1023:1, which among counts is more often a loop of 1,024 trips.
func MayBeHint(weights []uint64) bool {
	return LooksExpected(weights) || favours(weights, threadGuardWeight)
}

// favours reports whether one arm has the given weight and the others have 1.
func favours(weights []uint64, likely uint64) bool {
	favoured := 0
	for _, weight := range weights {
		if weight == likely {
			favoured++
		} else if weight != 1 {
			return false
		}
	}
	return favoured == 1
}

// IsExpect reports whether an instruction is a call of llvm.expect, which the lower-expect pass turns into a hint.
func IsExpect(in *ir.Instr) bool {
	return in.Op == ir.OpCall && strings.HasPrefix(in.CalleeName(), "llvm.expect.") && len(in.CallArgs()) > 0
}

// CallsExpect reports whether a loaded definition has such a call.
func CallsExpect(f *ir.Function) bool {
	return slices.ContainsFunc(f.Blocks, func(b *ir.Block) bool { return slices.ContainsFunc(b.Instrs, IsExpect) })
}

// UnlikelyArms returns the arms that a claim, read as a hint, calls unlikely; nil if it favours none.
// Passes drop the `expected` mark and add guesses of their own, so unmarked weights must be further apart.
func UnlikelyArms(claim Claim) (unlikely []bool) {
	if Sum(claim.Weights) == 0 {
		return nil
	}
	factor := uint64(8)
	if claim.Kind == Expected {
		factor = 2
	}
	most := slices.Max(claim.Weights)
	for _, weight := range claim.Weights {
		unlikely = append(unlikely, weight <= most/factor)
	}
	if !slices.Contains(unlikely, true) {
		return nil
	}
	return unlikely
}

// OnlyHints returns a module whose bodies are loaded without its measured profile, and whether it had one.
// Where no function has an entry count, all weights are taken for hints.
func OnlyHints(m *ir.Module) (_ *ir.Module, hadProfile bool) {
	counted := func(f *ir.Function) bool { return f.Defined && EntryClaim(f).Kind == Weights }
	if !slices.ContainsFunc(m.Funcs(), counted) {
		return m, false
	}
	bare := m.Fork()
	bare.SetNamed(moduleFlags, slices.DeleteFunc(slices.Clone(flagsOf(m)), isSummary))
	for _, f := range m.Funcs() {
		if !f.Defined {
			continue
		}
		f = f.Clone()
		for _, site := range Sites(f) {
			if claim := ClaimOf(site); claim.Kind == Weights && !LooksExpected(claim.Weights) {
				SetClaim(site, Claim{})
			}
		}
		bare.SetFunc(f)
	}
	return bare, true
}
