package freq

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
)

// wide is the number digits·2^exp. Unlike a float64 it holds any count
// exactly, and no nest of loops makes it overflow. Operations round half up.
type wide struct {
	digits uint64 // zero, or with the top bit set
	exp    int
}

func newWide(digits uint64, exp int) wide {
	if digits == 0 {
		return wide{}
	}
	shift := bits.LeadingZeros64(digits)
	return wide{digits << shift, exp - shift}
}

func (x wide) isZero() bool { return x.digits == 0 }

// bumped adds one unit in the last place if up is 1.
func (x wide) bumped(up uint64) wide {
	if x.digits += up; x.digits == 0 {
		return wide{1 << 63, x.exp + 1}
	}
	return x
}

func (x wide) less(y wide) bool {
	if x.exp == y.exp || x.isZero() || y.isZero() {
		return x.digits < y.digits
	}
	return x.exp < y.exp
}

func (x wide) add(y wide) wide {
	if x.less(y) {
		x, y = y, x
	}
	if y.isZero() {
		return x
	}
	shift := uint(x.exp - y.exp)
	sum, carry := bits.Add64(x.digits, y.digits>>shift, 0)
	if carry == 1 {
		return wide{1<<63 | sum>>1, x.exp + 1}.bumped(sum & 1)
	}
	return wide{sum, x.exp}.bumped(y.digits >> (shift - 1) & 1)
}

func (x wide) mul(y wide) wide {
	high, low := bits.Mul64(x.digits, y.digits)
	switch {
	case high == 0:
		return wide{}
	case high < 1<<63:
		return wide{high<<1 | low>>63, x.exp + y.exp + 63}.bumped(low >> 62 & 1)
	}
	return wide{high, x.exp + y.exp + 64}.bumped(low >> 63)
}

// div needs y > 0.
func (x wide) div(y wide) wide {
	if x.isZero() {
		return x
	}
	high, low, exp := x.digits, uint64(0), x.exp-y.exp-64
	if high >= y.digits {
		high, low, exp = high>>1, high<<63, exp+1
	}
	quotient, rest := bits.Div64(high, low, y.digits)
	if rest >= y.digits-rest {
		return wide{quotient, exp}.bumped(1)
	}
	return wide{quotient, exp}
}

// floor rounds down, and saturates.
func (x wide) floor() uint64 {
	if x.exp > 0 {
		return math.MaxUint64
	}
	return x.digits >> uint(-x.exp)
}

// round rounds to the nearest integer, and saturates. What falls a rounding error short of a half is a half.
func (x wide) round() uint64 { return x.add(newWide(1<<20+1, -21)).floor() }

// log2 returns the exponent of the nearest power of two.
func (x wide) log2() int { return x.exp + 63 + int(x.digits>>62&1) }

func (x wide) big() *big.Float {
	return new(big.Float).SetMantExp(new(big.Float).SetUint64(x.digits), x.exp)
}

// String prints five significant digits, but at least one after the point, as LLVM does.
func (x wide) String() string {
	const significant = 5
	if x.isZero() {
		return "0.0"
	}
	if x.exp > 0 || x.exp <= -120 {
		return x.scientific()
	}
	// The fraction is held in 128 bits; multiplying by ten pushes out the next digit.
	shift := uint(-x.exp)
	whole, high, low := x.digits>>shift, x.digits<<(64-shift), uint64(0)
	if shift > 64 {
		high, low = x.digits>>(shift-64), x.digits<<(128-shift)
	}
	text := strconv.AppendUint([]byte{'0'}, whole, 10)
	point, shown := len(text), len(text)-1
	if whole == 0 {
		shown = 0
	}
	for len(text) == point || shown < significant {
		var carry, digit, overflow uint64
		carry, low = bits.Mul64(low, 10)
		digit, high = bits.Mul64(high, 10)
		high, overflow = bits.Add64(high, carry, 0)
		text = append(text, byte('0'+digit+overflow))
		if shown > 0 || digit+overflow > 0 {
			shown++
		}
	}
	if high >= 1<<63 {
		i := len(text) - 1
		for ; text[i] == '9'; i-- {
			text[i] = '0'
		}
		text[i]++
	}
	return strings.TrimPrefix(string(text[:point]), "0") + "." + trimZeros(string(text[point:]))
}

func (x wide) scientific() string {
	const vast = 1 << 14 // the time to print grows with the square of the exponent
	x.exp = max(-vast, min(x.exp, vast))
	mantissa, exponent, _ := strings.Cut(x.big().Text('E', 4), "E")
	return mantissa[:2] + trimZeros(mantissa[2:]) + "E" + exponent
}

// trimZeros drops the zeros that end a fraction, but keeps one digit.
func trimZeros(fraction string) string { return fraction[:1] + strings.TrimRight(fraction[1:], "0") }

// exact is a rational number that gives up once it has grown too long to be worth its cost.
type exact struct {
	value   *big.Rat // nil is zero
	tooLong bool
}

const maxExactBits = 2048

func (x exact) isZero() bool { return x.value == nil && !x.tooLong }

func (x exact) apply(op func(z, x, y *big.Rat) *big.Rat, y exact) exact {
	if x.tooLong || y.tooLong {
		return exact{tooLong: true}
	}
	z := op(new(big.Rat), x.value, y.value)
	if z.Num().BitLen()+z.Denom().BitLen() > maxExactBits {
		return exact{tooLong: true}
	}
	return exact{value: z}
}

func (x exact) add(y exact) exact {
	switch {
	case x.isZero():
		return y
	case y.isZero():
		return x
	}
	return x.apply((*big.Rat).Add, y)
}

func (x exact) mul(y exact) exact {
	if x.isZero() || y.isZero() {
		return exact{}
	}
	return x.apply((*big.Rat).Mul, y)
}

func (x exact) div(y exact) exact {
	if x.isZero() {
		return x
	}
	return x.apply((*big.Rat).Quo, y)
}

func wideOf(n uint64) wide { return newWide(n, 0) }

func exactOf(n uint64) exact {
	if n == 0 {
		return exact{}
	}
	return exact{value: new(big.Rat).SetUint64(n)}
}
