package fold

import (
	"math"
	"strings"

	"weighbridge/internal/ir"
)

// compareFloats returns the result of an fcmp of two constants of type float or double.
func compareFloats(pred ir.Pred, a, b ir.Value) (result, known bool) {
	x, ok := floatOf(a)
	y, ok2 := floatOf(b)
	if !ok || !ok2 {
		return false, false
	}
	unordered := math.IsNaN(x) || math.IsNaN(y)
	switch {
	case pred == "true" || pred == "false":
		return pred == "true", true
	case unordered:
		return pred[0] == 'u', true
	case pred == "ord" || pred == "uno":
		return pred == "ord", true
	case x == y:
		return strings.Contains("eq ge le", string(pred[1:])), true
	case x < y:
		return strings.Contains("ne lt le", string(pred[1:])), true
	}
	return strings.Contains("ne gt ge", string(pred[1:])), true
}

// floatOf leaves out denormal numbers, which a function may be set to read as zero.
func floatOf(v ir.Value) (x float64, ok bool) {
	c, ok := v.(*ir.Const)
	switch {
	case !ok || c.Kind != ir.FloatConst:
		return 0, false
	case c.Typ.Keyword == "double":
		x = math.Float64frombits(c.Bits)
		return x, !(x != 0 && math.Abs(x) < 0x1p-1022)
	case c.Typ.Keyword == "float":
		x = float64(math.Float32frombits(uint32(c.Bits)))
		return x, !(x != 0 && math.Abs(x) < 0x1p-126)
	}
	return 0, false
}
