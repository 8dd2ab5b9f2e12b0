package profile

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"weighbridge/internal/ir"
)

// ClaimKind says what sort of thing a site's !prof is.
type ClaimKind uint8

// The kinds of claim.
const (
	NoClaim  ClaimKind = iota // no !prof, or one that does not describe the site's arms
	Unknown                   // !{!"unknown", ...}, or an entry count of -1
	Expected                  // weights from __builtin_expect, or a synthetic entry count: a hint, not a measurement
	Weights                   // branch weights, or an entry count
)

// Claim is what a site's !prof says.
type Claim struct {
	Kind    ClaimKind
	Weights []uint64 // one for each arm, if Kind is Expected or Weights
}

// Equal reports whether two claims say the same, in the same numbers.
func (c Claim) Equal(other Claim) bool {
	return c.Kind == other.Kind && slices.Equal(c.Weights, other.Weights)
}

// ClaimOf reads a site's claim. For an entry, the function need not be loaded.
func ClaimOf(s Site) Claim {
	if s.Instr == nil {
		return EntryClaim(s.Func)
	}
	operands := s.Instr.Meta.Get("prof").Operands()
	if len(operands) == 0 {
		return Claim{}
	}
	switch operands[0].String() {
	case "unknown":
		return Claim{Kind: Unknown}
	case "branch_weights":
		return weightsClaim(operands[1:], s.Arms)
	}
	return Claim{}
}

func weightsClaim(operands []ir.Operand, arms int) Claim {
	claim := Claim{Kind: Weights, Weights: make([]uint64, 0, arms)}
	for _, operand := range operands {
		if weight, isNumber := operand.Uint(); isNumber {
			claim.Weights = append(claim.Weights, weight)
		} else if operand.String() == "expected" {
			claim.Kind = Expected
		}
	}
	if len(claim.Weights) != arms {
		return Claim{}
	}
	return claim
}

// EntryClaim reads a function's entry count.
func EntryClaim(f *ir.Function) Claim {
	operands := f.Meta.Get("prof").Operands()
	switch {
	case len(operands) == 0:
		return Claim{}
	case operands[0].String() == "unknown":
		return Claim{Kind: Unknown}
	case len(operands) < 2 || !strings.HasSuffix(operands[0].String(), "function_entry_count"):
		return Claim{}
	}
	count, isNumber := operands[1].Uint()
	if !isNumber || count == math.MaxUint64 {
		return Claim{Kind: Unknown}
	}
	if operands[0].String() == "synthetic_function_entry_count" {
		return Claim{Kind: Expected, Weights: []uint64{count}}
	}
	return Claim{Kind: Weights, Weights: []uint64{count}}
}

// Idle reports whether a function's profile does not claim that it ran.
func Idle(f *ir.Function) bool {
	claim := EntryClaim(f)
	return claim.Kind != Weights || claim.Weights[0] == 0
}

// SetClaim writes a site's claim, into a function that no other module may share.
// Weights are scaled down to 32 bits if they need more.
func SetClaim(s Site, claim Claim) { s.Func.SetMeta(s.Instr, "prof", ClaimNode(s, claim)) }

// ClaimNode returns the !prof that says claim of a site; nil for NoClaim.
func ClaimNode(s Site, claim Claim) *ir.Node {
	switch {
	case claim.Kind == NoClaim:
		return nil
	case claim.Kind == Unknown && s.Instr != nil:
		return ir.NewNode(`!{!"unknown", !"weighbridge"}`)
	case claim.Kind == Unknown:
		return entryNode(s.Func, math.MaxUint64)
	case s.Instr == nil:
		return entryNode(s.Func, claim.Weights[0])
	}
	text := []byte(`!{!"branch_weights"`)
	if claim.Kind == Expected {
		text = append(text, `, !"expected"`...)
	}
	for _, weight := range Fit(claim.Weights) {
		text = strconv.AppendInt(append(text, ", i32 "...), int64(int32(weight)), 10)
	}
	return ir.NewNode(string(text) + "}")
}

// entryNode keeps the GUIDs that may follow the count that f has now.
func entryNode(f *ir.Function, count uint64) *ir.Node {
	text := `!{!"function_entry_count", i64 ` + strconv.FormatInt(int64(count), 10)
	if old := f.Meta.Get("prof").Operands(); len(old) > 2 && old[0].String() == "function_entry_count" {
		for _, guid := range old[2:] {
			text += ", " + guid.Text
		}
	}
	return ir.NewNode(text + "}")
}

// Fit scales weights down to the 32 bits that LLVM has for them. An arm that ran keeps at least 1.
func Fit(weights []uint64) []uint64 {
	var largest uint64
	for _, weight := range weights {
		largest = max(largest, weight)
	}
	scale := largest>>32 + 1
	fitted := make([]uint64, len(weights))
	for i, weight := range weights {
		fitted[i] = max(weight/scale, min(weight, 1))
	}
	return fitted
}

// Error returns the share of a site's executions that a claim with weights puts
// on the wrong arm. With one arm, which is an entry, it is the difference over
// the larger count; scale the count to the claim's number of runs first.
func Error(claim Claim, counts []uint64) float64 {
	if len(counts) == 1 {
		claimed, measured := claim.Weights[0], counts[0]
		return float64(max(claimed, measured)-min(claimed, measured)) / float64(max(claimed, measured, 1))
	}
	if Sum(counts) == 0 {
		return 0
	}
	claimed, measured := Shares(claim.Weights), Shares(counts)
	distance := 0.0
	for i := range claimed {
		distance += math.Abs(claimed[i] - measured[i])
	}
	return distance / 2
}

// Exceeds reports whether an error is above a tolerance by more than rounding could explain.
func Exceeds(err, tolerance float64) bool { return err > tolerance+1e-12 }
