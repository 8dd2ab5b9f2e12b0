package fold

import "weighbridge/internal/ir"

// Commutes reports whether the operands of an operation on integers can be exchanged.
func Commutes(op ir.Op) bool {
	return op == ir.OpAdd || op == ir.OpMul || op == ir.OpAnd || op == ir.OpOr || op == ir.OpXor
}

// Binary computes an operation on integers of up to 64 bits, which are zero-extended, as its result is.
// It ignores nsw, nuw and exact: where they make poison, any value may stand for it.
func Binary(op ir.Op, a, b uint64, bits int) (result uint64, defined bool) {
	unused := 64 - bits
	signedA, signedB := int64(a<<unused)>>unused, int64(b<<unused)>>unused
	shifts, overflows := b < uint64(bits), signedB == -1 && a == 1<<(bits-1)
	switch {
	case op == ir.OpAdd:
		result = a + b
	case op == ir.OpSub:
		result = a - b
	case op == ir.OpMul:
		result = a * b
	case op == ir.OpAnd:
		result = a & b
	case op == ir.OpOr:
		result = a | b
	case op == ir.OpXor:
		result = a ^ b
	case op == ir.OpShl && shifts:
		result = a << b
	case op == ir.OpLShr && shifts:
		result = a >> b
	case op == ir.OpAShr && shifts:
		result = uint64(signedA >> b)
	case op == ir.OpUDiv && b != 0:
		result = a / b
	case op == ir.OpURem && b != 0:
		result = a % b
	case op == ir.OpSDiv && b != 0 && !overflows:
		result = uint64(signedA / signedB)
	case op == ir.OpSRem && b != 0 && !overflows:
		result = uint64(signedA % signedB)
	default:
		return 0, false
	}
	return result << unused >> unused, true
}
