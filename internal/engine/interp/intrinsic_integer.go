package interp

import (
	"math/big"
	"math/bits"
	"slices"
	"strings"

	"weighbridge/internal/ir"
)

func (l *lowerer) integerIntrinsic(name string, a arguments, result *ir.Type) (value, bool) {
	signed := strings.HasPrefix(name, "s")
	switch name {
	case "smax", "smin", "umax", "umin":
		pred := name[:1] + map[string]string{"max": "gt", "min": "lt"}[name[1:]]
		return l.extreme(ir.Pred(pred), a.at(0), a.at(1)), true
	case "abs":
		x := a.at(0)
		return l.extreme(ir.SGT, x, l.binary(ir.OpSub, splat(x.typ, 0), x)), true
	case "scmp", "ucmp":
		above := l.cast(ir.OpZExt, l.compare(ir.Pred(name[:1]+"gt"), a.at(0), a.at(1)), result)
		below := l.cast(ir.OpZExt, l.compare(ir.Pred(name[:1]+"lt"), a.at(0), a.at(1)), result)
		return l.binary(ir.OpSub, above, below), true
	case "fshl", "fshr":
		return l.funnelShift(name == "fshl", a.at(0), a.at(1), a.at(2)), true
	case "ctpop", "ctlz", "cttz", "bswap", "bitreverse":
		return byLane(result, func(i int) value { return l.onBits(name, a.at(0).lane(i)) }), true
	case "sadd.with.overflow", "uadd.with.overflow", "ssub.with.overflow", "usub.with.overflow", "smul.with.overflow", "umul.with.overflow":
		return pair(l.overflowing(arithmeticOf(name), signed, a.at(0), a.at(1))), true
	case "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat", "sshl.sat", "ushl.sat":
		return l.saturating(arithmeticOf(name), signed, a.at(0), a.at(1)), true
	case "smul.fix", "umul.fix", "smul.fix.sat", "umul.fix.sat":
		return l.fixedProduct(a.at(0), a.at(1), a.immediate(2), signed, strings.HasSuffix(name, ".sat")), true
	}
	return value{}, false
}

func arithmeticOf(name string) ir.Op {
	return map[string]ir.Op{"add": ir.OpAdd, "sub": ir.OpSub, "mul": ir.OpMul, "shl": ir.OpShl}[name[1:4]]
}

// extreme returns x where it stands in a relation to y, and else y.
func (l *lowerer) extreme(pred ir.Pred, x, y value) value {
	return l.choose(l.compare(pred, x, y), x, y)
}

func (l *lowerer) funnelShift(left bool, high, low, amount value) value {
	t, width := high.typ, int64(high.width())
	if n := amount.words; len(n) == 1 && n[0].isConstant() && width > 0 && n[0].imm%uint64(width) != 0 {
		by := int64(n[0].imm % uint64(width))
		if !left {
			by = width - by
		}
		return l.binary(ir.OpOr, l.binary(ir.OpShl, high, splat(t, by)), l.binary(ir.OpLShr, low, splat(t, width-by)))
	}
	// The other half moves in two steps, since a shift by the whole width is poison.
	amount = l.binary(ir.OpURem, amount, splat(t, width))
	rest := l.binary(ir.OpSub, splat(t, width-1), amount)
	if left {
		low, high = l.binary(ir.OpLShr, l.binary(ir.OpLShr, low, splat(t, 1)), rest), l.binary(ir.OpShl, high, amount)
	} else {
		low, high = l.binary(ir.OpLShr, low, amount), l.binary(ir.OpShl, l.binary(ir.OpShl, high, splat(t, 1)), rest)
	}
	return l.binary(ir.OpOr, high, low)
}

// overflowing returns the wrapped result of add, sub, mul or shl, and whether that differs from the true one.
func (l *lowerer) overflowing(code ir.Op, signed bool, x, y value) (result, overflow value) {
	result = l.binary(code, x, y)
	switch {
	case code == ir.OpShl:
		back := map[bool]ir.Op{true: ir.OpAShr, false: ir.OpLShr}[signed]
		return result, l.compare(ir.NE, l.binary(back, result, y), x)
	case code == ir.OpMul:
		wide := 2 * x.width()
		product := l.binary(code, l.resize(x, wide, signed), l.resize(y, wide, signed))
		return result, l.compare(ir.NE, product, l.resize(result, wide, signed))
	case signed:
		moved := map[ir.Op]ir.Pred{ir.OpAdd: ir.SLT, ir.OpSub: ir.SGT}[code]
		return result, l.compare(ir.NE, l.compare(moved, result, x), l.compare(ir.SLT, y, splat(y.typ, 0)))
	case code == ir.OpAdd:
		return result, l.compare(ir.ULT, result, x)
	}
	return result, l.compare(ir.ULT, x, y)
}

func (l *lowerer) saturating(code ir.Op, signed bool, x, y value) value {
	result, overflow := l.overflowing(code, signed, x, y)
	limit := splat(x.typ, -int64(bit(code != ir.OpSub)))
	if signed { // the true result has the sign of x
		lowest := powerOfTwo(x.width() - 1)
		limit = l.choose(l.compare(ir.SLT, x, splat(x.typ, 0)), splatBig(x.typ, lowest), splatBig(x.typ, new(big.Int).Not(lowest)))
	}
	return l.choose(overflow, limit, result)
}

// onBits counts or reorders the bits of a scalar.
func (l *lowerer) onBits(name string, x value) value {
	width := x.width()
	require(width > 0)
	if width > 64 {
		return l.exactly(total(func(a []*big.Int) *big.Int { return onWideBits(name, a[0], width) }), x.typ, x)
	}
	word := x.word()
	run := map[string]func(*machine) uint64{
		"ctpop":      func(m *machine) uint64 { return uint64(bits.OnesCount64(m.get(word))) },
		"ctlz":       func(m *machine) uint64 { return uint64(width - bits.Len64(m.get(word))) },
		"cttz":       func(m *machine) uint64 { return uint64(min(bits.TrailingZeros64(m.get(word)), width)) },
		"bswap":      func(m *machine) uint64 { return bits.ReverseBytes64(m.get(word)) >> (64 - width) },
		"bitreverse": func(m *machine) uint64 { return bits.Reverse64(m.get(word)) >> (64 - width) },
	}[name]
	return scalar(x.typ, l.produceBy(run))
}

func onWideBits(name string, x *big.Int, width int) *big.Int {
	count := 0
	switch name {
	case "ctpop":
		for _, word := range x.Bits() {
			count += bits.OnesCount(uint(word))
		}
	case "ctlz":
		count = width - x.BitLen()
	case "cttz":
		count = int(new(big.Int).SetBit(x, width, 1).TrailingZeroBits())
	default:
		data := truncate(x, width).FillBytes(make([]byte, (width+7)/8))
		slices.Reverse(data)
		if name == "bitreverse" {
			for i, b := range data {
				data[i] = bits.Reverse8(b)
			}
		}
		z := new(big.Int).SetBytes(data)
		return z.Rsh(z, uint(8*len(data)-width))
	}
	return big.NewInt(int64(count))
}

// fixedProduct multiplies two numbers that have some bits after the point, and rounds down.
func (l *lowerer) fixedProduct(x, y value, point uint64, signed, saturates bool) value {
	width := x.width()
	require(point <= uint64(width))
	whole := l.binary(ir.OpMul, l.resize(x, 2*width+1, signed), l.resize(y, 2*width+1, signed))
	whole = l.binary(ir.OpAShr, whole, splat(whole.typ, int64(point)))
	if saturates {
		bound := powerOfTwo(width - int(bit(signed)))
		whole = l.extreme(ir.SLT, whole, splatBig(whole.typ, new(big.Int).Sub(bound, big.NewInt(1))))
		whole = l.extreme(ir.SGT, whole, splatBig(whole.typ, new(big.Int).Neg(bound)))
	}
	return l.resize(whole, width, false)
}
