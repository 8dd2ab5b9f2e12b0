package profile

import (
	"math"
	"strconv"
	"strings"

	"weighbridge/internal/ir"
)

// ScaledCall returns the !prof of a call with its counts multiplied, or nil if it has none.
func ScaledCall(in *ir.Instr, factor float64) *ir.Node {
	if in.Call == nil && in.Op != ir.OpLoad {
		return nil
	}
	operands := in.Meta.Get("prof").Operands()
	if len(operands) < 2 {
		return nil
	}
	// A value profile is its kind, its total, and then pairs of a value and a count.
	isValues := operands[0].String() == "VP"
	if !isValues && (operands[0].String() != "branch_weights" || len(operands) != 2) {
		return nil
	}
	texts := make([]string, len(operands))
	for i, operand := range operands {
		texts[i] = operand.Text
		count, isNumber := operand.Uint()
		switch scaled := Whole(float64(count) * factor); {
		case !isNumber || count == math.MaxUint64: // which marks a target that was promoted
		case !isValues:
			texts[i] = "i32 " + strconv.Itoa(int(int32(min(scaled, math.MaxUint32))))
		case i%2 == 0:
			texts[i] = "i64 " + strconv.FormatUint(scaled, 10)
		}
	}
	return ir.NewNode("!{" + strings.Join(texts, ", ") + "}")
}

// RecountedCall returns the !prof of a call that is made count times. A value profile keeps its shares.
func RecountedCall(in *ir.Instr, count uint64) *ir.Node {
	if operands := in.Meta.Get("prof").Operands(); len(operands) > 2 && operands[0].String() == "VP" {
		total, _ := operands[2].Uint()
		return ScaledCall(in, float64(count)/float64(max(total, 1)))
	}
	return ir.NewNode(`!{!"branch_weights", i32 ` + strconv.Itoa(int(int32(min(count, math.MaxUint32)))) + "}")
}
