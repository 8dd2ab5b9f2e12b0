package linear

import "math/big"

// sparse holds the coordinates that are not 0, in order.
type sparse []coordinate

type coordinate struct {
	at    Var
	value number
}

// less returns s - factor·t.
func (s sparse) less(factor number, t sparse) sparse {
	result := make(sparse, 0, len(s)+len(t)/2)
	for _, c := range t {
		for ; len(s) > 0 && s[0].at < c.at; s = s[1:] {
			result = append(result, s[0])
		}
		value := c.value.mul(factor).neg()
		if len(s) > 0 && s[0].at == c.at {
			value, s = value.add(s[0].value), s[1:]
		}
		if !value.isZero() {
			result = append(result, coordinate{c.at, value})
		}
	}
	return append(result, s...)
}

// inWholeNumbers returns the least multiple that is whole, or nil if that is too large.
func (s sparse) inWholeNumbers() []Term {
	multiple := whole(1)
	for _, c := range s {
		if scaled := c.value.mul(multiple); scaled.big != nil {
			multiple = multiple.mul(fromRat(new(big.Rat).SetInt(scaled.big.Denom())))
		}
	}
	terms := make([]Term, len(s))
	for i, c := range s {
		scaled := c.value.mul(multiple)
		if scaled.big != nil || scaled.n != int64(int32(scaled.n)) {
			return nil
		}
		terms[i] = Term{scaled.n, c.at}
	}
	return terms
}
