package interp

import (
	"math/big"
	"strings"

	"weighbridge/internal/ir"
)

func (l *lowerer) floatIntrinsic(name string, a arguments, result *ir.Type) (value, bool) {
	if len(a) == 0 || a[0].typ.Scalar().Kind != ir.FloatKind {
		return value{}, false
	}
	x := a[0]
	switch name {
	case "fabs":
		return l.magnitude(x), true
	case "copysign":
		return l.binary(ir.OpOr, l.magnitude(x), l.withSignBit(ir.OpAnd, a.at(1))), true
	case "fmuladd", "fma":
		if name == "fmuladd" && l.arch != aarch64 { // baseline x86-64 cannot fuse them
			return l.binary(ir.OpFAdd, l.binary(ir.OpFMul, x, a.at(1)), a.at(2)), true
		}
		return byLane(result, func(i int) value { return l.fusedMultiplyAdd(x.lane(i), a.at(1).lane(i), a.at(2).lane(i)) }), true
	case "minnum", "maxnum", "minimumnum", "maximumnum":
		pred := map[string]ir.Pred{"min": "olt", "max": "ogt"}[name[:3]]
		return l.choose(l.compare("uno", x, x), a.at(1), l.extreme(pred, a.at(1), x)), true
	case "minimum":
		return l.mathFunction(func(x, y float64) float64 { return min(x, y) }, x, a.at(1)), true
	case "maximum":
		return l.mathFunction(func(x, y float64) float64 { return max(x, y) }, x, a.at(1)), true
	case "is.fpclass":
		format, classes := formatOf(x.typ.Scalar()), a.at(1).word().imm
		return byLane(result, func(i int) value { return l.isClass(format, x.lane(i), classes) }), true
	case "lround", "llround", "lrint", "llrint":
		rounded, _ := l.floatIntrinsic(strings.TrimLeft(name, "l"), a, x.typ)
		return l.cast(ir.OpFPToSI, rounded, result), true
	case "fptosi.sat", "fptoui.sat":
		return byLane(result, func(i int) value { return l.saturatingConvert(x.lane(i), result.Scalar(), name == "fptosi.sat") }), true
	case "powi":
		return byLane(result, func(i int) value { return l.integerPower(x.lane(i), a.at(1).lane(i)) }), true
	case "ldexp":
		a = arguments{x, l.cast(ir.OpSIToFP, a.at(1), x.typ)}
	case "sincos":
		sin, _ := l.floatIntrinsic("sin", a, x.typ)
		cos, _ := l.floatIntrinsic("cos", a, x.typ)
		return pair(sin, cos), true
	case "modf":
		whole, _ := l.floatIntrinsic("trunc", a, x.typ)
		return pair(l.mathFunction(fractionalPart, x, x), whole), true
	case "frexp":
		exponent := l.cast(ir.OpFPToSI, l.mathFunction(binaryExponent, x, x), withScalar(x.typ, ir.I32))
		return pair(l.mathFunction(binaryFraction, x, x), exponent), true
	}
	if f := exactFunction(name); f != nil && !isHardwareFloat(x.typ.Scalar()) {
		format := formatOf(x.typ.Scalar())
		evaluate := total(func(a []*big.Int) *big.Int { return format.encode(f(format.decode(a[0]))) })
		return byLane(result, func(i int) value { return l.exactly(evaluate, x.typ.Scalar(), x.lane(i)) }), true
	}
	if f := mathFunction(name); f != nil && (isHardwareFloat(x.typ.Scalar()) || !l.madeUp) {
		if isApproximate(name) {
			l.helper(func(m *machine) { m.process.approximate = true })
		}
		return l.mathFunction(f, x, a[len(a)-1]), true
	}
	return value{}, false
}

func (l *lowerer) magnitude(x value) value {
	return l.binary(ir.OpAnd, x, splatBig(x.typ, new(big.Int).Not(powerOfTwo(x.width()-1))))
}

func (l *lowerer) mathFunction(f func(x, y float64) float64, x, y value) value {
	t := x.typ.Scalar()
	if !isHardwareFloat(t) {
		unsupported("@%s on %s", l.current.CalleeName(), t)
	}
	return byLane(x.typ, func(i int) value { return scalar(t, l.floatFunction(t, f, x.lane(i).word(), y.lane(i).word())) })
}

// exactFunction returns the functions that can be computed exactly in any format.
func exactFunction(name string) func(*big.Float) *big.Float {
	if name == "sqrt" {
		return func(x *big.Float) *big.Float {
			if x == nil || x.Sign() < 0 {
				return nil
			}
			return newFloat().Sqrt(x)
		}
	}
	mode, found := map[string]big.RoundingMode{
		"floor": big.ToNegativeInf, "ceil": big.ToPositiveInf, "trunc": big.ToZero, "round": big.ToNearestAway,
		"rint": big.ToNearestEven, "nearbyint": big.ToNearestEven, "roundeven": big.ToNearestEven,
	}[name]
	if !found {
		return nil
	}
	return func(x *big.Float) *big.Float {
		if x == nil || x.IsInf() {
			return x
		}
		z := newFloat().SetInt(roundFloat(x, mode))
		if z.Signbit() != x.Signbit() {
			z.Neg(z)
		}
		return z
	}
}

func (l *lowerer) fusedMultiplyAdd(x, y, z value) value {
	if x.typ.Bits == 64 {
		a, b, c := x.word(), y.word(), z.word()
		return scalar(x.typ, l.produceBy(func(m *machine) uint64 { return fma(m.get(a), m.get(b), m.get(c)) }))
	}
	format := formatOf(x.typ)
	return l.exactly(total(func(a []*big.Int) *big.Int {
		product := floatBinary(ir.OpFMul, format.decode(a[0]), format.decode(a[1]))
		return format.encode(floatBinary(ir.OpFAdd, product, format.decode(a[2])))
	}), x.typ, x, y, z)
}

// isClass tests the ten classes of llvm.is.fpclass, each of which is a range of bit patterns.
func (l *lowerer) isClass(format floatFormat, x value, classes uint64) value {
	x = value{ir.Int(x.width()), x.words}
	infinity := format.encode(newFloat().SetInf(false))
	starts := []*big.Int{ // zero, subnormal, normal, infinite, signalling, quiet
		new(big.Int), big.NewInt(1), powerOfTwo(format.stored()), infinity, new(big.Int).Add(infinity, big.NewInt(1)), format.encode(nil),
	}
	positive, negative := []int{6, 7, 8, 9, 0, 1}, []int{5, 4, 3, 2, 0, 1}
	size, sign := l.magnitude(x), l.compare(ir.SLT, x, splat(x.typ, 0))
	result := splat(ir.I1, 0)
	for i, start := range starts {
		wanted := l.choose(sign, splat(ir.I1, int64(classes>>negative[i]&1)), splat(ir.I1, int64(classes>>positive[i]&1)))
		result = l.choose(l.compare(ir.UGE, size, splatBig(x.typ, start)), wanted, result)
	}
	return result
}

func (l *lowerer) saturatingConvert(x value, to *ir.Type, signed bool) value {
	require(to.Kind == ir.IntKind)
	format, low, high := formatOf(x.typ), new(big.Int), powerOfTwo(to.Bits-int(bit(signed)))
	if signed {
		low.Neg(high)
	}
	high.Sub(high, big.NewInt(1))
	return l.exactly(total(func(a []*big.Int) *big.Int {
		switch f := format.decode(a[0]); {
		case f == nil:
			return new(big.Int)
		case f.Cmp(new(big.Float).SetInt(low)) < 0:
			return low
		case f.Cmp(new(big.Float).SetInt(high)) > 0:
			return high
		default:
			return roundFloat(f, big.ToZero)
		}
	}), to, x)
}

// integerPower squares and multiplies, rounding each time, as compiled code does.
func (l *lowerer) integerPower(x, n value) value {
	require(isWord(n.typ))
	format := formatOf(x.typ)
	rounded := func(code ir.Op, x, y *big.Float) *big.Float {
		return format.decode(format.encode(floatBinary(code, x, y)))
	}
	return l.exactly(total(func(a []*big.Int) *big.Int {
		base, power, result := format.decode(a[0]), signedBig(a[1], n.width()), big.NewFloat(1)
		for size, i := new(big.Int).Abs(power), 0; i < size.BitLen(); i++ {
			if size.Bit(i) == 1 {
				result = rounded(ir.OpFMul, result, base)
			}
			base = rounded(ir.OpFMul, base, base)
		}
		if power.Sign() < 0 {
			result = rounded(ir.OpFDiv, big.NewFloat(1), result)
		}
		return format.encode(result)
	}), x.typ, x, n)
}
