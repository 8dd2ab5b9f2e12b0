package ir

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// floatFormat gives the widths of a binary floating-point format.
type floatFormat struct {
	exponent, fraction uint
	explicitOne        bool // x86_fp80 stores the leading bit
}

var floatFormats = map[string]floatFormat{
	"half": {5, 10, false}, "bfloat": {8, 7, false}, "float": {8, 23, false}, "double": {11, 52, false},
	"x86_fp80": {15, 63, true}, "fp128": {15, 112, false},
	"ppc_fp128": {11, 52, false}, // a pair of doubles, of which a literal sets the first
}

// parseFloat reads a floating-point literal, or returns nil.
func parseFloat(t *Type, text string) *Const {
	bits := floatBits(t, text)
	if bits == nil {
		return nil
	}
	wide := NewBig(Int(128), bits)
	return &Const{Kind: FloatConst, Typ: t, Text: text, Bits: wide.Bits, High: bits.Rsh(wide.Wide, 64).Uint64()}
}

func floatBits(t *Type, text string) *big.Int {
	format := floatFormats[t.Keyword]
	unsigned := strings.TrimLeft(text, "+-")
	negative := text[0] == '-'
	switch {
	case len(text) > 20_000:
		return nil
	case strings.HasPrefix(text, "f0x"):
		return parseHex(text[3:])
	case unsigned == "inf":
		return format.special(negative, new(big.Int))
	case strings.Contains(unsigned, "nan"):
		return format.nan(negative, unsigned)
	case strings.HasPrefix(text, "0x") && !strings.ContainsAny(text, ".p"):
		return format.fromHex(text[2:])
	}
	// ParseFloat checks the syntax, and gives the double that LLVM rounds a decimal to.
	double, err := strconv.ParseFloat(text, 64)
	if err != nil && !math.IsInf(double, 0) || unsigned == "" || !isDigit(unsigned[0]) {
		return nil
	}
	if format.fraction <= 52 || double == 0 || err != nil {
		return format.fromDouble(math.Float64bits(double))
	}
	exact, _, err := big.ParseFloat(text, 0, format.fraction+1, big.ToNearestEven)
	if err != nil {
		return nil
	}
	return format.finite(exact)
}

func parseHex(digits string) *big.Int {
	n, ok := new(big.Int).SetString(digits, 16)
	if !ok || n.Sign() < 0 || n.BitLen() > 128 {
		return nil
	}
	return n
}

// fromHex reads what follows 0x: the bits of a double, or a letter and the bits of another format.
func (f floatFormat) fromHex(digits string) *big.Int {
	switch {
	case digits == "":
		return nil
	case digits[0] == 'H' || digits[0] == 'R' || digits[0] == 'K':
		return parseHex(digits[1:])
	case (digits[0] == 'L' || digits[0] == 'M') && len(digits) == 33: // the low word comes first
		return parseHex(digits[17:] + digits[1:17])
	case digits[0] == 'L' || digits[0] == 'M':
		return parseHex(digits[1:])
	}
	bits, err := strconv.ParseUint(digits, 16, 64)
	if err != nil {
		return nil
	}
	return f.fromDouble(bits)
}

func (f floatFormat) fromDouble(bits uint64) *big.Int {
	double := math.Float64frombits(bits)
	switch {
	case f.fraction == 52:
		return new(big.Int).SetUint64(bits)
	case math.IsNaN(double) || math.IsInf(double, 0):
		payload := new(big.Int).SetUint64(bits & (1<<52 - 1))
		return f.special(bits>>63 == 1, payload.Rsh(payload.Lsh(payload, f.fraction), 52))
	}
	return f.finite(big.NewFloat(double))
}

// nan reads qnan, nan(0x1) and snan(0x1).
func (f floatFormat) nan(negative bool, text string) *big.Int {
	name, operand, hasPayload := strings.Cut(text, "(")
	payload := new(big.Int)
	if hasPayload {
		payload = parseHex(strings.TrimPrefix(strings.Trim(operand, " )"), "0x"))
	}
	switch {
	case payload == nil || payload.BitLen() >= int(f.fraction):
		return nil
	case name == "qnan" || name == "nan":
		payload.SetBit(payload, int(f.fraction)-1, 1)
	case name != "snan" || payload.Sign() == 0:
		return nil
	}
	return f.special(negative, payload)
}

func (f floatFormat) special(negative bool, fraction *big.Int) *big.Int {
	return f.pack(negative, 1<<f.exponent-1, fraction)
}

func (f floatFormat) finite(x *big.Float) *big.Int {
	if x.Sign() == 0 {
		return f.pack(x.Signbit(), 0, new(big.Int))
	}
	bias := 1<<(f.exponent-1) - 1
	exponent := max(x.MantExp(nil)-1, 1-bias)
	scaled := new(big.Float).SetMantExp(new(big.Float).Abs(x), int(f.fraction)-exponent)
	significand, _ := scaled.Int(nil)
	rest := new(big.Float).Sub(scaled, new(big.Float).SetInt(significand))
	if order := rest.Cmp(big.NewFloat(0.5)); order > 0 || order == 0 && significand.Bit(0) == 1 {
		significand.Add(significand, big.NewInt(1))
	}
	// The leading bits carry into the exponent: 0 for a subnormal, 2 if rounding overflowed.
	leading := new(big.Int).Rsh(significand, f.fraction)
	biased := exponent + bias - 1 + int(leading.Int64())
	if biased >= 1<<f.exponent-1 {
		return f.special(x.Signbit(), new(big.Int))
	}
	return f.pack(x.Signbit(), biased, significand.Sub(significand, leading.Lsh(leading, f.fraction)))
}

func (f floatFormat) pack(negative bool, biased int, fraction *big.Int) *big.Int {
	top := int64(biased)
	if negative {
		top |= 1 << f.exponent
	}
	if f.explicitOne {
		top = top<<1 | int64(min(biased, 1))
	}
	bits := big.NewInt(top)
	return bits.Or(bits.Lsh(bits, f.fraction), fraction)
}

// floatText spells a float in the hexadecimal form that every LLVM reads.
func floatText(c *Const) string {
	switch c.Typ.Keyword {
	case "half":
		return fmt.Sprintf("0xH%04X", c.Bits)
	case "bfloat":
		return fmt.Sprintf("0xR%04X", c.Bits)
	case "x86_fp80":
		return fmt.Sprintf("0xK%04X%016X", c.High, c.Bits)
	case "fp128":
		return fmt.Sprintf("0xL%016X%016X", c.Bits, c.High)
	case "ppc_fp128":
		return fmt.Sprintf("0xM%016X%016X", c.Bits, c.High)
	case "float":
		return fmt.Sprintf("0x%016X", math.Float64bits(float64(math.Float32frombits(uint32(c.Bits)))))
	default:
		return fmt.Sprintf("0x%016X", c.Bits)
	}
}
