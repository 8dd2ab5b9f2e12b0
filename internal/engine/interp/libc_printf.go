package interp

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
)

func addPrintf(lib library) {
	// family adds a function whose format is the given argument, and the one that takes a va_list.
	family := func(direct, listed string, format int, deliver func(m *machine, a []uint64, text []byte)) {
		run := func(m *machine, a []uint64, args *varargs) uint64 {
			text := m.format(m.text(a[format]), args)
			deliver(m, a, text)
			return uint64(len(text))
		}
		lib.add(direct, func(m *machine, a []uint64) uint64 { return run(m, a, m.directArgs(a[format+1:])) })
		lib.add(listed, func(m *machine, a []uint64) uint64 { return run(m, a, m.listedArgs(a[format+1])) })
	}
	toStdout := func(m *machine, _ []uint64, text []byte) { m.put(addressOf(stdoutID), text) }
	toStream := func(m *machine, a []uint64, text []byte) { m.put(a[0], text) }
	toString := func(m *machine, a []uint64, text []byte) { m.putText(a[0], text) }
	toBuffer := func(m *machine, a []uint64, text []byte) {
		if a[1] > 0 {
			m.putText(a[0], text[:min(uint64(len(text)), a[1]-1)])
		}
	}
	family("printf", "vprintf", 0, toStdout)
	family("__printf_chk", "__vprintf_chk", 1, toStdout)
	family("fprintf", "vfprintf", 1, toStream)
	family("__fprintf_chk", "__vfprintf_chk", 2, toStream)
	family("sprintf", "vsprintf", 1, toString)
	family("__sprintf_chk", "__vsprintf_chk", 3, toString)
	family("snprintf", "vsnprintf", 2, toBuffer)
	family("__snprintf_chk", "__vsnprintf_chk", 4, toBuffer)
	family("asprintf", "vasprintf", 1, func(m *machine, a []uint64, text []byte) {
		address := m.malloc(uint64(len(text)) + 1)
		m.putText(address, text)
		m.store(a[0], 8, address)
	})
}

// conversion is one % directive of printf or scanf.
type conversion struct {
	flags     string
	width     int
	precision int // -1 if there is none
	bits      int // of an integer
	long      bool
	verb      byte
}

func (c conversion) has(flag byte) bool { return strings.IndexByte(c.flags, flag) >= 0 }

// parseConversion reads a directive after its %. star supplies the numbers written as *.
func (m *machine) parseConversion(format []byte, flags string, star func() int) (conversion, []byte) {
	at := skipWhile(format, 0, func(c byte) bool { return strings.IndexByte(flags, c) >= 0 })
	c := conversion{flags: string(format[:at]), precision: -1, bits: 32}
	number := func() (n int) {
		if star != nil && startsWith(format[at:], "*") {
			at++
			return star()
		}
		for ; at < len(format) && isDigit(format[at]); at++ {
			n = min(10*n+int(format[at]-'0'), math.MaxInt32)
		}
		return n
	}
	if c.width = number(); c.width < 0 {
		c.flags, c.width = c.flags+"-", -c.width
	}
	if startsWith(format[at:], ".") {
		at++
		c.precision = max(number(), -1)
	}
	for ; at < len(format) && strings.IndexByte("hlLqjzt", format[at]) >= 0; at++ {
		if c.long = format[at] == 'L'; format[at] == 'h' {
			c.bits = max(c.bits/2, 8)
		} else {
			c.bits = 64
		}
	}
	if at == len(format) {
		m.unsupported("a format that ends inside a conversion")
	}
	c.verb = format[at]
	return c, format[at+1:]
}

// format returns what printf would print. It holds until the next call.
func (m *machine) format(format []byte, args *varargs) []byte {
	out := m.process.text[:0]
	for {
		literal, rest, found := bytes.Cut(format, []byte("%"))
		if out = append(out, literal...); !found {
			m.process.text = out
			m.charge(uint64(len(out)))
			return out
		}
		var c conversion
		c, format = m.parseConversion(rest, "-+ #0'", func() int { return int(int32(args.next())) })
		if len(out)+max(c.width, c.precision*int(bit(c.verb != 's'))) > engine.MaxOutput {
			stop(engine.ErrOutputLimit)
		}
		out = m.convert(out, c, args)
	}
}

func (m *machine) convert(out []byte, c conversion, args *varargs) []byte {
	switch c.verb {
	case '%':
		return append(out, '%')
	case 'd', 'i', 'u', 'o', 'x', 'X', 'b':
		return c.integer(out, args.next())
	case 'f', 'F', 'e', 'E', 'g', 'G', 'a', 'A':
		return m.convertFloat(out, c, args)
	case 'p':
		if address := args.next(); address != 0 {
			c.verb, c.bits, c.flags = 'x', 64, c.flags+"#"
			return c.integer(out, address)
		}
		return c.pad(out, "", []byte("(nil)"), false)
	case 'n':
		m.store(args.next(), uint64(c.bits/8), uint64(len(out)))
		return out
	}
	switch {
	case c.verb == 'c' && c.bits == 32:
		return c.pad(out, "", []byte{byte(args.next())}, false)
	case c.verb != 's' || c.bits != 32:
		m.unsupported("the printf conversion %q", c.verb)
	}
	if address := args.next(); address != 0 {
		return c.pad(out, "", m.scan(address, 0, uint64(c.precision)), false)
	} else if uint(c.precision) < uint(len("(null)")) {
		return c.pad(out, "", nil, false)
	}
	return c.pad(out, "", []byte("(null)"), false)
}

// pad fills the field. Zeros, where they are allowed, go between the prefix and the digits.
func (c conversion) pad(out []byte, prefix string, body []byte, zeros bool) []byte {
	room := max(c.width-len(prefix)-len(body), 0)
	switch {
	case c.has('-'):
		return append(append(append(out, prefix...), body...), strings.Repeat(" ", room)...)
	case c.has('0') && zeros:
		return append(append(append(out, prefix...), strings.Repeat("0", room)...), body...)
	}
	return append(append(append(out, strings.Repeat(" ", room)...), prefix...), body...)
}

func (c conversion) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case c.has('+'):
		return "+"
	case c.has(' '):
		return " "
	}
	return ""
}

func (c conversion) base() int {
	switch c.verb {
	case 'b':
		return 2
	case 'o':
		return 8
	case 'x', 'X', 'p':
		return 16
	}
	return 10
}

func (c conversion) integer(out []byte, x uint64) []byte {
	prefix := ""
	if x &= mask(c.bits); c.verb == 'd' || c.verb == 'i' {
		signed := signExtend(x, c.bits)
		prefix, x = c.sign(signed < 0), uint64(max(signed, -signed))
	}
	var digits []byte
	if x != 0 || c.precision != 0 {
		digits = strconv.AppendUint(make([]byte, 0, 24), x, c.base())
	}
	if missing := c.precision - len(digits); missing > 0 {
		digits = append(bytes.Repeat([]byte("0"), missing), digits...)
	}
	switch {
	case c.has('#') && c.verb == 'o' && !startsWith(digits, "0"):
		prefix = "0"
	case c.has('#') && (c.base() == 16 || c.verb == 'b') && x != 0:
		prefix = "0" + string(c.verb)
	}
	if c.verb == 'X' {
		digits = bytes.ToUpper(digits)
	}
	return c.pad(out, prefix, digits, c.precision < 0)
}

func (m *machine) convertFloat(out []byte, c conversion, args *varargs) []byte {
	var negative, isNaN, isInf bool
	var digits func(verb byte, precision int) []byte
	if c.long && m.program.longDouble() != ir.Double {
		t := m.program.longDouble()
		words := args.nextOf(t)
		format, pattern := formatOf(t), toBig(words[:])
		x := format.decode(pattern)
		negative, isNaN, isInf = format.negative(pattern), x == nil, x != nil && x.IsInf()
		digits = func(verb byte, precision int) []byte {
			if verb == 'x' {
				m.unsupported("the printf conversion %%La")
			}
			return new(big.Float).Abs(x).Append(nil, verb, precision)
		}
	} else {
		x := to64(args.nextOf(ir.Double)[0])
		negative, isNaN, isInf = math.Signbit(x), math.IsNaN(x), math.IsInf(x, 0)
		digits = func(verb byte, precision int) []byte {
			if verb == 'x' {
				return hexFloat(math.Abs(x), precision)
			}
			return strconv.AppendFloat(nil, math.Abs(x), verb, precision, 64)
		}
	}
	prefix, body := c.sign(negative), []byte("inf")
	if isNaN {
		body = []byte("nan")
	} else if !isInf {
		if body = c.finite(digits); toLower(c.verb) == 'a' {
			prefix += "0x"
		}
	}
	if isUpper(c.verb) {
		prefix, body = strings.ToUpper(prefix), bytes.ToUpper(body)
	}
	return c.pad(out, prefix, body, !isNaN && !isInf)
}

// finite spells a magnitude, given Go's formats of it.
func (c conversion) finite(digits func(verb byte, precision int) []byte) []byte {
	verb, precision, marker := toLower(c.verb), c.precision, byte('e')
	if verb == 'a' {
		verb, marker = 'x', 'p'
	} else if precision < 0 {
		precision = 6
	}
	if verb == 'g' {
		verb, precision = 'e', max(precision, 1)-1
		_, exponent, _ := bytes.Cut(digits(verb, precision), []byte("e"))
		if power, _ := strconv.Atoi(string(exponent)); power >= -4 && power <= precision {
			verb, precision = 'f', precision-power
		}
	}
	body, exponent, _ := strings.Cut(string(digits(verb, precision)), string(marker))
	switch hasPoint := strings.Contains(body, "."); {
	case c.has('#') && !hasPoint:
		body += "."
	case !c.has('#') && hasPoint && toLower(c.verb) == 'g':
		body = strings.TrimSuffix(strings.TrimRight(body, "0"), ".")
	}
	if exponent != "" {
		body += string(marker) + exponent
	}
	return []byte(body)
}

// hexFloat differs from Go's format as glibc's does: it never moves the point, after rounding or in a subnormal.
func hexFloat(x float64, precision int) []byte {
	const fractionDigits = 13
	_, power := math.Frexp(x)
	power = max(power-1, -1022) * int(bit(x != 0))
	kept := int(min(uint(precision), fractionDigits))
	digits := fmt.Sprintf("%0*x", kept+1, uint64(math.RoundToEven(math.Ldexp(x, 4*kept-power))))
	fraction := digits[1:] + strings.Repeat("0", max(precision-kept, 0))
	if precision < 0 {
		fraction = strings.TrimRight(fraction, "0")
	}
	return fmt.Appendf(nil, "%sp%+d", strings.TrimSuffix(digits[:1]+"."+fraction, "."), power)
}
