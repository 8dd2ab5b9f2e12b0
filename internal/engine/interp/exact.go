package interp

import (
	"encoding/binary"
	"math/big"
	"slices"

	"weighbridge/internal/ir"
)

// exact computes a scalar operation on bit patterns of any width, or names a trap.
// It is slow, and serves wide integers, rare floats and constant expressions.
// The caller truncates the result.
type exact func(args []*big.Int) (result *big.Int, trap string)

// evaluator returns the operation whose first operand has type from.
func evaluator(code ir.Op, pred ir.Pred, from, to *ir.Type) exact {
	width := widthOf(from)
	switch code {
	case ir.OpTrunc, ir.OpZExt, ir.OpPtrToInt, ir.OpPtrToAddr, ir.OpIntToPtr, ir.OpBitCast, ir.OpAddrSpaceCast:
		return total(func(a []*big.Int) *big.Int { return a[0] })
	case ir.OpSExt:
		return total(func(a []*big.Int) *big.Int { return signedBig(a[0], width) })
	case ir.OpICmp:
		test := comparisonOf(pred)
		return total(func(a []*big.Int) *big.Int { return bigBit(test.holds(a[0], a[1], width)) })
	}
	if code >= ir.OpAdd && code <= ir.OpXor {
		return func(a []*big.Int) (*big.Int, string) { return integerBinary(code, a[0], a[1], width) }
	}
	return total(floatEvaluator(code, pred, from, to))
}

func total(f func([]*big.Int) *big.Int) exact {
	return func(args []*big.Int) (*big.Int, string) { return f(args), "" }
}

func integerBinary(code ir.Op, x, y *big.Int, width int) (*big.Int, string) {
	z := new(big.Int)
	amount := uint(width)
	if y.IsUint64() {
		amount = uint(min(y.Uint64(), uint64(width)))
	}
	switch code {
	case ir.OpAdd:
		return z.Add(x, y), ""
	case ir.OpSub:
		return z.Sub(x, y), ""
	case ir.OpMul:
		return z.Mul(x, y), ""
	case ir.OpAnd:
		return z.And(x, y), ""
	case ir.OpOr:
		return z.Or(x, y), ""
	case ir.OpXor:
		return z.Xor(x, y), ""
	case ir.OpShl:
		return z.Lsh(x, amount), ""
	case ir.OpLShr:
		return z.Rsh(x, amount), ""
	case ir.OpAShr:
		return z.Rsh(signedBig(x, width), amount), ""
	}
	if y.Sign() == 0 {
		return nil, trapDivisionByZero
	}
	signed := code == ir.OpSDiv || code == ir.OpSRem
	if signed {
		x, y = signedBig(x, width), signedBig(y, width)
	}
	quotient, remainder := z.QuoRem(x, y, new(big.Int))
	switch {
	case signed && quotient.Sign() > 0 && quotient.BitLen() == width:
		return nil, trapDivisionOverflow
	case code == ir.OpUDiv, code == ir.OpSDiv:
		return quotient, ""
	}
	return remainder, ""
}

// comparison is an icmp predicate as one of five tests, or as its negation.
type comparison struct {
	test opcode // opEQ to opSGT
	flip uint8
}

func comparisonOf(pred ir.Pred) comparison {
	switch pred {
	case ir.EQ, ir.NE:
		return comparison{opEQ, uint8(bit(pred == ir.NE))}
	case ir.ULT, ir.UGE:
		return comparison{opULT, uint8(bit(pred == ir.UGE))}
	case ir.UGT, ir.ULE:
		return comparison{opUGT, uint8(bit(pred == ir.ULE))}
	case ir.SLT, ir.SGE:
		return comparison{opSLT, uint8(bit(pred == ir.SGE))}
	}
	require(pred == ir.SGT || pred == ir.SLE)
	return comparison{opSGT, uint8(bit(pred == ir.SLE))}
}

func (c comparison) holds(x, y *big.Int, width int) bool {
	if c.test == opSLT || c.test == opSGT {
		x, y = signedBig(x, width), signedBig(y, width)
	}
	want := 0
	switch c.test {
	case opULT, opSLT:
		want = -1
	case opUGT, opSGT:
		want = 1
	}
	return (x.Cmp(y) == want) == (c.flip == 0)
}

func bigBit(b bool) *big.Int { return new(big.Int).SetUint64(bit(b)) }

func powerOfTwo(n int) *big.Int { return new(big.Int).SetBit(new(big.Int), n, 1) }

func signedBig(x *big.Int, width int) *big.Int {
	if x.Bit(width-1) == 0 {
		return x
	}
	return new(big.Int).Sub(x, powerOfTwo(width))
}

// truncate returns the low bits of x in two's complement.
func truncate(x *big.Int, width int) *big.Int {
	if x.Sign() >= 0 && x.BitLen() <= width {
		return x
	}
	ones := powerOfTwo(width)
	return ones.And(x, ones.Sub(ones, big.NewInt(1)))
}

func toBig(words []uint64) *big.Int {
	data := make([]byte, 0, 8*len(words))
	for _, word := range slices.Backward(words) {
		data = binary.BigEndian.AppendUint64(data, word)
	}
	return new(big.Int).SetBytes(data)
}

// appendBig appends the n low words of x.
func appendBig(list []uint64, x *big.Int, n int) []uint64 {
	data := truncate(x, 64*n).FillBytes(make([]byte, 8*n))
	for i := n - 1; i >= 0; i-- {
		list = append(list, binary.BigEndian.Uint64(data[8*i:]))
	}
	return list
}
