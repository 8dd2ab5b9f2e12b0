package interp

import (
	"math/big"

	"weighbridge/internal/ir"
)

// workingPrecision is more than twice that of any format, so rounding a sum,
// product, quotient or root a second time gives the correctly rounded result.
const workingPrecision = 256

// floatFormat is a binary floating-point format. Its values are decoded to *big.Float, with nil for NaN.
type floatFormat struct {
	exponent, precision int  // bits; the precision includes the leading one
	explicit            bool // the leading one is stored, as x87 does
}

func formatOf(t *ir.Type) floatFormat {
	require(t.Kind == ir.FloatKind)
	switch t.Keyword {
	case "half":
		return floatFormat{exponent: 5, precision: 11}
	case "bfloat":
		return floatFormat{exponent: 8, precision: 8}
	case "float":
		return floatFormat{exponent: 8, precision: 24}
	case "double":
		return floatFormat{exponent: 11, precision: 53}
	case "x86_fp80":
		return floatFormat{exponent: 15, precision: 64, explicit: true}
	case "fp128":
		return floatFormat{exponent: 15, precision: 113}
	}
	unsupported("arithmetic on %s", t)
	return floatFormat{}
}

func (f floatFormat) stored() int { return f.precision - 1 + int(bit(f.explicit)) }

func (f floatFormat) bias() int { return 1<<(f.exponent-1) - 1 }

func (f floatFormat) negative(pattern *big.Int) bool { return pattern.Bit(f.stored()+f.exponent) == 1 }

func newFloat() *big.Float { return new(big.Float).SetPrec(workingPrecision) }

func (f floatFormat) decode(pattern *big.Int) *big.Float {
	fraction := new(big.Int).Set(truncate(pattern, f.precision-1))
	exponent := int(truncate(new(big.Int).Rsh(pattern, uint(f.stored())), f.exponent).Int64())
	x := newFloat()
	switch {
	case exponent == 1<<f.exponent-1 && fraction.Sign() != 0:
		return nil
	case exponent == 1<<f.exponent-1:
		x.SetInf(false)
	default:
		fraction.SetBit(fraction, f.precision-1, uint(bit(exponent > 0)))
		x.SetMantExp(x.SetInt(fraction), max(exponent, 1)-f.bias()-f.precision+1)
	}
	if f.negative(pattern) {
		x.Neg(x)
	}
	return x
}

// encode rounds to nearest, ties to even.
func (f floatFormat) encode(x *big.Float) *big.Int {
	top := 1<<f.exponent - 1
	exponent, significand := top, powerOfTwo(f.precision-1)
	switch {
	case x == nil:
		significand.SetBit(significand, f.precision-2, 1)
	case x.Sign() == 0:
		exponent, significand = 0, new(big.Int)
	case !x.IsInf():
		biased := max(x.MantExp(nil)-1+f.bias(), 1)
		scaled := new(big.Float).SetMantExp(x, f.precision-1-biased+f.bias())
		rounded := roundFloat(scaled.Abs(scaled), big.ToNearestEven)
		if rounded.BitLen() > f.precision {
			rounded.Rsh(rounded, 1)
			biased++
		}
		if biased < top {
			exponent, significand = biased*int(rounded.Bit(f.precision-1)), rounded
		}
	}
	if x != nil && x.Signbit() {
		exponent |= 1 << f.exponent
	}
	pattern := big.NewInt(int64(exponent))
	return pattern.Or(pattern.Lsh(pattern, uint(f.stored())), truncate(significand, f.stored()))
}

// roundFloat rounds a finite number to an integer.
func roundFloat(x *big.Float, mode big.RoundingMode) *big.Int {
	// Adding an even offset of the same sign leaves at least one bit before the point, and changes no tie.
	offset := big.NewInt(2 * int64(x.Sign()))
	sum := new(big.Float).SetPrec(x.MinPrec()+uint(max(x.MantExp(nil), -x.MantExp(nil)))+4).Add(x, new(big.Float).SetInt(offset))
	whole, _ := sum.SetMode(mode).SetPrec(uint(max(sum.MantExp(nil), 1))).Int(nil)
	return whole.Sub(whole, offset)
}

func floatEvaluator(code ir.Op, pred ir.Pred, from, to *ir.Type) func([]*big.Int) *big.Int {
	if code == ir.OpSIToFP || code == ir.OpUIToFP {
		format, width := formatOf(to), widthOf(from)
		return func(a []*big.Int) *big.Int {
			if code == ir.OpSIToFP {
				return format.encode(new(big.Float).SetInt(signedBig(a[0], width)))
			}
			return format.encode(new(big.Float).SetInt(a[0]))
		}
	}
	if from.Kind != ir.FloatKind {
		unsupported("%s on %s", code, from)
	}
	format := formatOf(from)
	switch code {
	case ir.OpFNeg:
		return func(a []*big.Int) *big.Int { return new(big.Int).Xor(a[0], powerOfTwo(from.Bits-1)) }
	case ir.OpFPExt, ir.OpFPTrunc:
		result := formatOf(to)
		return func(a []*big.Int) *big.Int { return result.encode(format.decode(a[0])) }
	case ir.OpFPToSI, ir.OpFPToUI:
		return func(a []*big.Int) *big.Int {
			if x := format.decode(a[0]); x != nil && !x.IsInf() {
				return roundFloat(x, big.ToZero)
			}
			return new(big.Int)
		}
	case ir.OpFCmp:
		accepted := relationOf(pred)
		return func(a []*big.Int) *big.Int {
			x, y := format.decode(a[0]), format.decode(a[1])
			if x == nil || y == nil {
				return bigBit(accepted&unordered != 0)
			}
			return bigBit(accepted&(less<<(x.Cmp(y)+1)) != 0)
		}
	}
	require(code >= ir.OpFAdd && code <= ir.OpFRem)
	return func(a []*big.Int) *big.Int {
		return format.encode(floatBinary(code, format.decode(a[0]), format.decode(a[1])))
	}
}

func floatBinary(code ir.Op, x, y *big.Float) *big.Float {
	if x == nil || y == nil {
		return nil
	}
	infinite := x.IsInf() && y.IsInf()
	switch {
	case code == ir.OpFAdd && (!infinite || x.Sign() == y.Sign()):
		return newFloat().Add(x, y)
	case code == ir.OpFSub && (!infinite || x.Sign() != y.Sign()):
		return newFloat().Sub(x, y)
	case code == ir.OpFMul && (!x.IsInf() && !y.IsInf() || x.Sign()*y.Sign() != 0):
		return newFloat().Mul(x, y)
	case code == ir.OpFDiv && !infinite && (x.Sign() != 0 || y.Sign() != 0):
		return newFloat().Quo(x, y)
	case code != ir.OpFRem || x.IsInf() || y.Sign() == 0:
		return nil
	case y.IsInf() || x.Sign() == 0:
		return x
	}
	scale := workingPrecision - min(x.MantExp(nil), y.MantExp(nil))
	dividend, _ := newFloat().SetMantExp(x, scale).Int(nil)
	divisor, _ := newFloat().SetMantExp(y, scale).Int(nil)
	z := newFloat().SetInt(dividend.Rem(dividend.Abs(dividend), divisor))
	if x.Signbit() {
		z.Neg(z)
	}
	return z.SetMantExp(z, -scale)
}

// relationOf returns the outcomes for which an fcmp predicate holds.
func relationOf(pred ir.Pred) relation {
	const ordered = less | equal | greater
	accepted, known := map[ir.Pred]relation{
		"false": 0, "ord": ordered,
		"oeq": equal, "one": less | greater, "olt": less, "ole": less | equal, "ogt": greater, "oge": greater | equal,
		"true": ordered | unordered, "uno": unordered,
		"ueq": unordered | equal, "une": unordered | less | greater, "ult": unordered | less,
		"ule": unordered | less | equal, "ugt": unordered | greater, "uge": unordered | greater | equal,
	}[pred]
	require(known)
	return accepted
}
