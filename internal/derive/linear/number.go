package linear

import (
	"cmp"
	"math/big"
	"math/bits"
)

// number is an exact rational. Nearly all that the simplex meets are small
// integers, which need no allocation.
type number struct {
	n   int64
	big *big.Rat // nil if n holds the value
}

func whole(n int64) number { return number{n: n} }

func fromRat(r *big.Rat) number {
	if r.IsInt() && r.Num().IsInt64() && small(r.Num().Int64()) {
		return whole(r.Num().Int64())
	}
	return number{big: r}
}

func small(n int64) bool { return n >= -huge && n <= huge }

func (a number) rat() *big.Rat {
	if a.big != nil {
		return a.big
	}
	return new(big.Rat).SetInt64(a.n)
}

func (a number) isZero() bool { return a.big == nil && a.n == 0 }

func (a number) sign() int {
	if a.big != nil {
		return a.big.Sign()
	}
	return cmp.Compare(a.n, 0)
}

func (a number) compare(b number) int {
	if a.big == nil && b.big == nil {
		return cmp.Compare(a.n, b.n)
	}
	return a.rat().Cmp(b.rat())
}

func (a number) neg() number {
	if a.big != nil {
		return number{big: new(big.Rat).Neg(a.big)}
	}
	return whole(-a.n)
}

func (a number) add(b number) number {
	if a.big == nil && b.big == nil && small(a.n+b.n) {
		return whole(a.n + b.n)
	}
	return fromRat(new(big.Rat).Add(a.rat(), b.rat()))
}

func (a number) sub(b number) number { return a.add(b.neg()) }

func (a number) mul(b number) number {
	if a.big == nil && b.big == nil {
		if high, low := bits.Mul64(uint64(max(a.n, -a.n)), uint64(max(b.n, -b.n))); high == 0 && low <= huge {
			return whole(a.n * b.n)
		}
	}
	return fromRat(new(big.Rat).Mul(a.rat(), b.rat()))
}

func (a number) div(b number) number {
	if a.big == nil && b.big == nil && a.n%b.n == 0 {
		return whole(a.n / b.n)
	}
	return fromRat(new(big.Rat).Quo(a.rat(), b.rat()))
}

// floor rounds down, to at most Inf and at least -Inf.
func (a number) floor() int64 {
	if a.big == nil {
		return a.n
	}
	q := new(big.Int).Div(a.big.Num(), a.big.Denom())
	if !q.IsInt64() || !small(q.Int64()) {
		return int64(q.Sign()) * Inf
	}
	return q.Int64()
}

func (a number) ceil() int64 { return -a.neg().floor() }
