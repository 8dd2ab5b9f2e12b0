package profile

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"weighbridge/internal/ir"
)

// promoted stands in place of a count, and tells LLVM not to promote that target again.
const promoted = math.MaxUint64

// valueProfileKinds are the kinds of value by their numbers in a value profile.
var valueProfileKinds = []ValueKind{TargetValues, SizeValues, VTableValues}

// ValueCount is how often a call ran with one value.
type ValueCount struct{ Value, Count uint64 }

// CallClaim is what the !prof of a call, or of a vtable load, says.
//
//	!{!"branch_weights", i32 100}                       NoValues, Total 100
//	!{!"branch_weights", i32 99, i32 1}                 EdgeValues, Total 100, Values {0 99} {1 1}
//	!{!"VP", i32 1, i64 100, i64 8, i64 70}             SizeValues, Total 100, Values {8 70}
//
// The runs that Total has beyond those of Values had other values.
type CallClaim struct {
	Instr    *ir.Instr
	Kind     ValueKind
	Total    uint64
	Values   []ValueCount
	Promoted []uint64 // the targets that are marked as promoted already
}

// CallClaims returns the claims on the calls of a loaded definition, in order.
func CallClaims(f *ir.Function) (claims []*CallClaim) {
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			if len(in.Meta) > 0 {
				if claim := CallClaimOf(in); claim != nil {
					claims = append(claims, claim)
				}
			}
		}
	}
	return claims
}

// CallClaimOf returns nil unless an instruction has a measured claim that can describe it.
func CallClaimOf(in *ir.Instr) *CallClaim {
	if in.Call == nil && in.Op != ir.OpLoad {
		return nil
	}
	operands := in.Meta.Get("prof").Operands()
	if len(operands) < 2 {
		return nil
	}
	numbers := make([]uint64, len(operands)-1)
	for i, operand := range operands[1:] {
		var isNumber bool
		if numbers[i], isNumber = operand.Uint(); !isNumber {
			return nil
		}
	}
	var claim *CallClaim
	switch operands[0].String() {
	case "VP":
		claim = valueProfileOf(numbers)
	case "branch_weights":
		claim = weightsOnCall(in, numbers)
	}
	if claim == nil || !CanHave(in, claim.Kind) {
		return nil
	}
	claim.Instr = in
	return claim
}

func weightsOnCall(in *ir.Instr, weights []uint64) *CallClaim {
	if len(weights) == 1 {
		return &CallClaim{Total: weights[0]}
	}
	if len(weights) != len(in.Blocks) {
		return nil
	}
	claim := &CallClaim{Kind: EdgeValues, Total: Sum(weights), Values: make([]ValueCount, len(weights))}
	for edge, weight := range weights {
		claim.Values[edge] = ValueCount{uint64(edge), weight}
	}
	return claim
}

func valueProfileOf(numbers []uint64) *CallClaim {
	if len(numbers)%2 != 0 || numbers[0] >= uint64(len(valueProfileKinds)) {
		return nil
	}
	claim := &CallClaim{Kind: valueProfileKinds[numbers[0]], Total: numbers[1]}
	for pair := range slices.Chunk(numbers[2:], 2) {
		if pair[1] == promoted {
			claim.Promoted = append(claim.Promoted, pair[0])
		} else {
			claim.Values = append(claim.Values, ValueCount{pair[0], pair[1]})
		}
	}
	return claim
}

// Site returns the site that the claim makes of its instruction.
func (c *CallClaim) Site() Site { return CallSite(c.Instr, c.Kind) }

// Counts returns the count of each value.
func (c *CallClaim) Counts() []uint64 {
	counts := make([]uint64, len(c.Values))
	for i, v := range c.Values {
		counts[i] = v.Count
	}
	return counts
}

// Named returns the values that the claim gives counts.
func (c *CallClaim) Named() []uint64 {
	values := make([]uint64, len(c.Values))
	for i, v := range c.Values {
		values[i] = v.Value
	}
	return values
}

// Arms returns the claimed count of each of some values. Except for edges, that of all the other runs follows.
func (c *CallClaim) Arms(values []uint64) []uint64 {
	arms := make([]uint64, len(values), len(values)+1)
	for _, v := range c.Values {
		if i := slices.Index(values, v.Value); i >= 0 {
			arms[i] = v.Count
		}
	}
	if c.Kind == EdgeValues {
		return arms
	}
	return append(arms, c.Total-min(Sum(arms), c.Total))
}

// ClaimWithArms is the inverse of Arms. It returns nil for a value profile that would name nothing.
func ClaimWithArms(in *ir.Instr, kind ValueKind, values, arms []uint64) *CallClaim {
	claim := &CallClaim{Instr: in, Kind: kind, Total: Sum(arms)}
	for i, value := range values {
		if arms[i] > 0 || kind == EdgeValues {
			claim.Values = append(claim.Values, ValueCount{value, arms[i]})
		}
	}
	if kind != NoValues && claim.Values == nil {
		return nil
	}
	return claim
}

// Node returns the !prof that says the claim. Promotion takes the values in order, so the most frequent comes first.
// It is nil if the claim is.
func (c *CallClaim) Node() *ir.Node {
	if c == nil {
		return nil
	}
	switch c.Kind {
	case NoValues:
		return ir.NewNode(fmt.Sprintf(`!{!"branch_weights", i32 %d}`, int32(min(c.Total, math.MaxUint32))))
	case EdgeValues:
		return ClaimNode(c.Site(), Claim{Kind: Weights, Weights: c.Counts()})
	}
	var text strings.Builder
	fmt.Fprintf(&text, `!{!"VP", i32 %d, i64 %d`, slices.Index(valueProfileKinds, c.Kind), int64(c.Total))
	for _, target := range c.Promoted {
		fmt.Fprintf(&text, ", i64 %d, i64 -1", int64(target))
	}
	for _, v := range MostFrequentFirst(c.Values) {
		fmt.Fprintf(&text, ", i64 %d, i64 %d", int64(v.Value), int64(v.Count))
	}
	return ir.NewNode(text.String() + "}")
}

// MostFrequentFirst returns the values by their counts. Equal ones keep their order.
func MostFrequentFirst(values []ValueCount) []ValueCount {
	return slices.SortedStableFunc(slices.Values(values), func(a, b ValueCount) int { return cmp.Compare(b.Count, a.Count) })
}

// MostValues returns how many values of a kind LLVM's instrumentation writes on one instruction.
func MostValues(kind ValueKind) int {
	switch kind {
	case TargetValues:
		return 3
	case SizeValues:
		return 4
	}
	return 6
}
