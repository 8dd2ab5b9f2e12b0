package interp

import (
	"strings"

	"weighbridge/internal/ir"
)

// x86Intrinsic lowers the integer operations of SSE2 that clang does not turn into plain IR.
func (l *lowerer) x86Intrinsic(name string, a arguments, result *ir.Type) (value, bool) {
	name, ok := strings.CutPrefix(name, "x86.sse2.")
	if !ok {
		return value{}, false
	}
	switch operation, _, _ := strings.Cut(name, "."); operation {
	case "pause", "lfence", "mfence":
		return value{}, true
	case "pmadd":
		products := l.binary(ir.OpMul, l.resize(a.at(0), 32, true), l.resize(a.at(1), 32, true))
		return byLane(result, func(i int) value { return l.binary(ir.OpAdd, products.lane(2*i), products.lane(2*i+1)) }), true
	case "pmulh", "pmulhu":
		signed := operation == "pmulh"
		products := l.binary(ir.OpMul, l.resize(a.at(0), 32, signed), l.resize(a.at(1), 32, signed))
		return l.resize(l.binary(ir.OpLShr, products, splat(products.typ, 16)), 16, false), true
	case "pavg":
		sum := l.binary(ir.OpAdd, l.resize(a.at(0), 32, false), l.resize(a.at(1), 32, false))
		one := splat(sum.typ, 1)
		return l.resize(l.binary(ir.OpLShr, l.binary(ir.OpAdd, sum, one), one), a.at(0).width(), false), true
	case "psad":
		distances := l.resize(l.binary(ir.OpSub, l.extreme(ir.UGT, a.at(0), a.at(1)), l.extreme(ir.ULT, a.at(0), a.at(1))), 64, false)
		return byLane(result, func(i int) value {
			sum := distances.lane(8 * i)
			for j := 1; j < 8; j++ {
				sum = l.binary(ir.OpAdd, sum, distances.lane(8*i+j))
			}
			return sum
		}), true
	case "pmovmskb":
		return l.reinterpret(l.compare(ir.SLT, a.at(0), splat(a.at(0).typ, 0)), ir.I32, 0), true
	case "packssdw", "packsswb":
		require(isWord(result.Scalar()))
		high := int64(mask(widthOf(result.Scalar()) - 1))
		return l.pack(a.at(0), a.at(1), result, -high-1, high), true
	case "packuswb":
		return l.pack(a.at(0), a.at(1), result, 0, 255), true
	case "pslli", "psll":
		return l.shiftLanes(ir.OpShl, a.at(0), a.at(1)), true
	case "psrli", "psrl":
		return l.shiftLanes(ir.OpLShr, a.at(0), a.at(1)), true
	case "psrai", "psra":
		return l.shiftLanes(ir.OpAShr, a.at(0), a.at(1)), true
	}
	return value{}, false
}

// pack narrows the lanes of x and then y, clamping each.
func (l *lowerer) pack(x, y value, result *ir.Type, low, high int64) value {
	lanes := lanesOf(x.typ)
	return byLane(result, func(i int) value {
		lane := x.lane(i % lanes)
		if i >= lanes {
			lane = y.lane(i - lanes)
		}
		lane = l.extreme(ir.SLT, l.extreme(ir.SGT, lane, splat(lane.typ, low)), splat(lane.typ, high))
		return l.cast(ir.OpTrunc, lane, result.Scalar())
	})
}

// shiftLanes shifts all lanes by one count. Unlike in IR, a large count shifts every bit out.
func (l *lowerer) shiftLanes(code ir.Op, x, count value) value {
	require(x.width() > 0 && count.width() > 0)
	count = l.reinterpret(count, ir.I64, 0)
	last := splat(ir.I64, int64(x.width()-1))
	amount := l.resize(l.extreme(ir.ULT, count, last), x.width(), false)
	shifted := l.binary(code, x, byLane(x.typ, func(int) value { return amount }))
	if code == ir.OpAShr {
		return shifted
	}
	return l.choose(l.compare(ir.UGT, count, last), splat(x.typ, 0), shifted)
}
