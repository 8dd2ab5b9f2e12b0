package interp

import "math"

// The functions of this file round correctly in all but very rare cases, and so
// nearly always agree with glibc, with which LLVM folds constants. Go's own often
// differ in the last bit, which would look like a pass that changed the output.

// extended is the sum of two doubles, of which the second is the first's rounding error.
type extended struct{ high, low float64 }

func extend(x float64) extended { return extended{high: x} }

func exactSum(x, y float64) extended {
	sum := x + y
	part := sum - x
	return extended{sum, (x - (sum - part)) + (y - part)}
}

func (x extended) add(y extended) extended {
	sum := exactSum(x.high, y.high)
	return exactSum(sum.high, sum.low+x.low+y.low)
}

func (x extended) negated() extended { return extended{-x.high, -x.low} }

func (x extended) mul(y extended) extended {
	product := float64(x.high * y.high) // the conversion forbids fusing
	return exactSum(product, math.FMA(x.high, y.high, -product)+x.high*y.low+x.low*y.high)
}

func (x extended) div(y extended) extended {
	quotient := x.high / y.high
	return exactSum(quotient, x.add(y.mul(extend(-quotient))).high/y.high)
}

func (x extended) sqrt() extended {
	root := extend(math.Sqrt(x.high))
	return exactSum(root.high, x.add(root.mul(root).negated()).high/(2*root.high))
}

// Go's constants are exact to more than 200 bits, so these differences are the rounding errors.
const (
	ln2High    = 0x1.62e42fefa39efp-1
	halfPiHigh = 0x1.921fb54442d18p+0
	halfPiLow  = 0x1.1a62633145c07p-54
)

func ln2() extended { return extended{ln2High, math.Ln2 - ln2High} }

func isFinite(x float64) bool { return x-x == 0 }

// series returns 1 + x/d(1) × (1 + x/d(2) × (...)). Only the first terms need the extra precision.
func series(x extended, terms int, divisor func(n int) int) extended {
	const precise = 7
	tail := 1.0
	for n := terms; n > precise; n-- {
		tail = 1 + tail*x.high/float64(divisor(n))
	}
	sum := extend(tail)
	for n := precise; n > 0; n-- {
		sum = sum.mul(x).div(extend(float64(divisor(n)))).add(extend(1))
	}
	return sum
}

// exponential returns e to the x as a number near 1 and a power of two.
func exponential(x extended) (extended, int) {
	power := math.RoundToEven(x.high / math.Ln2)
	return series(x.add(ln2().mul(extend(-power))), 18, func(n int) int { return n }), int(power)
}

func roundedExp(x extended) float64 {
	if !(math.Abs(x.high) < 750) {
		return math.Exp(x.high)
	}
	fraction, power := exponential(x)
	return math.Ldexp(fraction.high, power)
}

func exp(x float64) float64 { return roundedExp(extend(x)) }

// logarithm improves Go's by a step of Newton's method.
func logarithm(x float64) extended {
	fraction, power := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction, power = 2*fraction, power-1
	}
	guess := math.Log1p(fraction - 1)
	inverse, scale := exponential(extend(-guess))
	correction := inverse.mul(extend(math.Ldexp(fraction, scale))).add(extend(-1))
	return ln2().mul(extend(float64(power))).add(extend(guess).add(correction))
}

func logTo(base extended, x float64) float64 {
	if x <= 0 || !isFinite(x) {
		return math.Log(x)
	}
	return logarithm(x).div(base).high
}

func log(x float64) float64 { return logTo(extend(1), x) }

func log2(x float64) float64 { return logTo(ln2(), x) }

// log10 rounds at the same points as glibc's, whose last bit is wrong for about one argument in eight.
func log10(x float64) float64 {
	const high = 0x1.34413509f6p-2 // of log10(2), short enough for an exact product with any exponent
	if x <= 0 || !isFinite(x) {
		return math.Log(x)
	}
	fraction, power := math.Frexp(x)
	if power > 0 {
		fraction, power = 2*fraction, power-1
	}
	small := float64(float64(power)*(math.Ln2/math.Ln10-high)) + float64(log(fraction)*math.Log10E)
	return small + float64(power)*high
}

func pow(x, y float64) float64 {
	if y == 2 {
		return x * x
	}
	rough := math.Pow(x, y)
	if x == 0 || y == 1 || rough == 0 || !isFinite(x) || !isFinite(y) || !isFinite(rough) {
		return rough
	}
	return math.Copysign(roundedExp(logarithm(math.Abs(x)).mul(extend(y))), rough)
}

// maxAngle is the angle up to which 160 bits of π are enough.
const maxAngle = 0x1p45

// sine returns the sine of x plus a number of right angles.
func sine(x float64, quarters int64) extended {
	turns := math.RoundToEven(x / (math.Pi / 2))
	r := extend(x)
	for _, part := range [...]float64{halfPiHigh, halfPiLow, math.Pi/2 - halfPiHigh - halfPiLow} {
		r = r.add(extend(part).mul(extend(-turns)))
	}
	square := r.mul(r).negated()
	if quarters += int64(turns); quarters&1 == 0 {
		r = r.mul(series(square, 12, func(n int) int { return 2 * n * (2*n + 1) }))
	} else {
		r = series(square, 12, func(n int) int { return 2 * n * (2*n - 1) })
	}
	if quarters&2 != 0 {
		return r.negated()
	}
	return r
}

func isOrdinaryAngle(x float64) bool { return x != 0 && math.Abs(x) < maxAngle }

func sin(x float64) float64 {
	if !isOrdinaryAngle(x) {
		return math.Sin(x)
	}
	return sine(x, 0).high
}

func cos(x float64) float64 {
	if !isOrdinaryAngle(x) {
		return math.Cos(x)
	}
	return sine(x, 1).high
}

func tan(x float64) float64 {
	if !isOrdinaryAngle(x) {
		return math.Tan(x)
	}
	return sine(x, 0).div(sine(x, 1)).high
}

// angleOf turns the point back by Go's guess, and adds the small angle that is left.
func angleOf(y, x extended) float64 {
	guess := math.Atan2(y.high, x.high)
	s, c := sine(guess, 0), sine(guess, 1)
	rest := y.mul(c).add(x.mul(s).negated()).high / (x.high*c.high + y.high*s.high)
	if rest == 0 || !isFinite(rest) {
		return guess
	}
	return guess + rest
}

func atan2(y, x float64) float64 { return angleOf(extend(y), extend(x)) }

// otherLeg returns the root of 1 - x².
func otherLeg(x float64) extended {
	if math.Abs(x) == 1 {
		return extended{}
	}
	return exactSum(1, x).mul(exactSum(1, -x)).sqrt()
}

func asin(x float64) float64 { return angleOf(extend(x), otherLeg(x)) }

func acos(x float64) float64 { return angleOf(otherLeg(x), extend(x)) }

func hypot(x, y float64) float64 {
	rough := math.Hypot(x, y)
	if rough == 0 || !isFinite(rough) {
		return rough
	}
	_, power := math.Frexp(rough)
	a, b := extend(math.Ldexp(x, -power)), extend(math.Ldexp(y, -power))
	return math.Ldexp(a.mul(a).add(b.mul(b)).sqrt().high, power)
}
