package interp

import (
	"math"
	"strings"
)

const quietNaN = 0x7ff8 << 48

// mathFunction returns a function of one or two doubles that libm and the intrinsics share, or nil.
func mathFunction(name string) func(x, y float64) float64 {
	if f := unaryFunctions[name]; f != nil {
		return func(x, _ float64) float64 { return f(x) }
	}
	return binaryFunctions[name]
}

// isApproximate reports whether libraries may round a mathFunction differently.
func isApproximate(name string) bool {
	switch name {
	case "exp", "exp2", "exp10", "log", "log2", "log10", "pow", "hypot", "sin", "cos", "tan", "asin", "acos", "atan", "atan2":
		return true
	}
	return false
}

var unaryFunctions = map[string]func(float64) float64{
	"fabs": math.Abs, "sqrt": math.Sqrt, "floor": math.Floor, "ceil": math.Ceil, "trunc": math.Trunc, "round": math.Round,
	"rint": math.RoundToEven, "nearbyint": math.RoundToEven, "roundeven": math.RoundToEven, "logb": math.Logb,
	"exp": exp, "log": log, "log2": log2, "log10": log10, "sin": sin, "cos": cos, "tan": tan,
	"asin": asin, "acos": acos, "atan": func(x float64) float64 { return atan2(x, 1) },
	"exp2": func(x float64) float64 { return pow(2, x) }, "exp10": func(x float64) float64 { return pow(10, x) },
}

var binaryFunctions = map[string]func(x, y float64) float64{
	"pow": pow, "atan2": atan2, "hypot": hypot, "fmod": math.Mod, "remainder": math.Remainder, "copysign": math.Copysign,
	"fdim": math.Dim, "fmin": preferringNumbers(math.Min), "fmax": preferringNumbers(math.Max),
	"ldexp": func(x, n float64) float64 { return math.Ldexp(x, int(n)) },
}

func preferringNumbers(pick func(x, y float64) float64) func(x, y float64) float64 {
	return func(x, y float64) float64 {
		if math.IsNaN(x) {
			return y
		} else if math.IsNaN(y) {
			return x
		}
		return pick(x, y)
	}
}

func fma(x, y, z uint64) uint64 { return from64(math.FMA(to64(x), to64(y), to64(z))) }

func fractionalPart(x, _ float64) float64 {
	if math.IsInf(x, 0) {
		return math.Copysign(0, x)
	}
	_, fraction := math.Modf(x)
	return math.Copysign(fraction, x)
}

func binaryFraction(x, _ float64) float64 {
	fraction, _ := math.Frexp(x)
	return fraction
}

func binaryExponent(x, _ float64) float64 {
	_, exponent := math.Frexp(x)
	return float64(exponent)
}

// precision is double or float, as the registers of a libm function hold it.
type precision struct {
	suffix string
	size   uint64
	get    func(uint64) float64
	put    func(float64) uint64
}

func precisions() []precision {
	return []precision{
		{"", 8, to64, from64},
		{"f", 4, func(x uint64) float64 { return float64(to32(x)) }, func(x float64) uint64 { return from32(float32(x)) }},
	}
}

// mathBuiltin returns the libm form of a mathFunction, which sets errno, or nil.
func mathBuiltin(name string) builtin {
	for _, p := range precisions() {
		base, ok := strings.CutSuffix(name, p.suffix)
		f := mathFunction(base)
		if !ok || f == nil {
			continue
		}
		binary, canUnderflow := bit(binaryFunctions[base] != nil), strings.HasPrefix(base, "exp") || base == "pow"
		approximate := isApproximate(base)
		return func(m *machine, a []uint64) uint64 {
			m.process.approximate = m.process.approximate || approximate
			x, y := p.get(a[0]), p.get(a[1]*binary)
			result := p.put(f(x, y))
			switch z := p.get(result); {
			case math.IsNaN(z) && !math.IsNaN(x) && !math.IsNaN(y):
				m.setErrno(errDomain)
				return p.put(m.invalid(base))
			case (math.IsInf(z, 0) || z == 0 && x != 0 && canUnderflow) && isFinite(x) && isFinite(y):
				m.setErrno(errRange)
			}
			return result
		}
	}
	return nil
}

// invalid returns the NaN of a domain error, whose sign printf shows. x86's own is negative.
func (m *machine) invalid(function string) float64 {
	negative := m.program.arch == x86 && function != "asin" && function != "acos" && function != "log10"
	return to64(quietNaN | bit(negative)<<63)
}

func addMath(lib library) {
	lib.add("fma", func(_ *machine, a []uint64) uint64 { return fma(a[0], a[1], a[2]) })
	for _, p := range precisions() {
		add := func(names string, f builtin) { lib.add(strings.ReplaceAll(names+" ", " ", p.suffix+" "), f) }
		add("ldexp scalbn", func(_ *machine, a []uint64) uint64 { return p.put(math.Ldexp(p.get(a[0]), int(int32(a[1])))) })
		add("lround llround", func(_ *machine, a []uint64) uint64 { return uint64(int64(math.Round(p.get(a[0])))) })
		add("lrint llrint", func(_ *machine, a []uint64) uint64 { return uint64(int64(math.RoundToEven(p.get(a[0])))) })
		add("nan", returning(p.put(to64(quietNaN))))
		add("frexp", func(m *machine, a []uint64) uint64 {
			fraction, exponent := math.Frexp(p.get(a[0]))
			m.store(a[1], 4, uint64(exponent))
			return p.put(fraction)
		})
		add("modf", func(m *machine, a []uint64) uint64 {
			m.store(a[1], p.size, p.put(math.Trunc(p.get(a[0]))))
			return p.put(fractionalPart(p.get(a[0]), 0))
		})
		add("sincos", func(m *machine, a []uint64) uint64 {
			m.process.approximate = true
			m.store(a[1], p.size, p.put(sin(p.get(a[0]))))
			m.store(a[2], p.size, p.put(cos(p.get(a[0]))))
			return 0
		})
	}
}
