package interp

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"
)

func addNumbers(lib library) {
	lib.add("atoi atol atoll", func(m *machine, a []uint64) uint64 { return m.strtol(a[0], 0, 10, true) })
	lib.add("strtol strtoll strtoimax", func(m *machine, a []uint64) uint64 { return m.strtol(a[0], a[1], a[2], true) })
	lib.add("strtoul strtoull strtoumax", func(m *machine, a []uint64) uint64 { return m.strtol(a[0], a[1], a[2], false) })
	lib.add("atof", func(m *machine, a []uint64) uint64 { return from64(m.strtod(a[0], 0, 64)) })
	lib.add("strtod", func(m *machine, a []uint64) uint64 { return from64(m.strtod(a[0], a[1], 64)) })
	lib.add("strtof", func(m *machine, a []uint64) uint64 { return from32(float32(m.strtod(a[0], a[1], 32))) })
}

func (m *machine) strtol(start, end, base uint64, signed bool) uint64 {
	if base == 1 || base > 36 {
		m.setErrno(errInvalid)
		return 0
	}
	x, length, inRange := parseInteger(m.numberText(start), base, signed)
	m.endNumber(end, start+uint64(length), inRange)
	return x
}

func (m *machine) strtod(start, end uint64, width int) float64 {
	x, length, inRange := parseFloat(m.numberText(start), width)
	m.endNumber(end, start+uint64(length), inRange)
	return x
}

// numberText returns what may be a number. It does not look for the NUL, which can be far off, or missing.
func (m *machine) numberText(start uint64) []byte {
	at := start
	for isSpace(m.read(at, 1)[0]) {
		at++
	}
	for c := m.read(at, 1)[0]; digitValue(c) < 36 || c == '+' || c == '-' || c == '.'; c = m.read(at, 1)[0] {
		at++
	}
	m.charge(at - start)
	return m.read(start, at-start)
}

func (m *machine) endNumber(end, address uint64, inRange bool) {
	if end != 0 {
		m.store(end, 8, address)
	}
	if !inRange {
		m.setErrno(errRange)
	}
}

// skipWhile returns the first position from at on whose byte fails a test.
func skipWhile(text []byte, at int, test func(byte) bool) int {
	for at < len(text) && test(text[at]) {
		at++
	}
	return at
}

func skipSign(text []byte, at int) (next int, negative bool) {
	if at < len(text) && (text[at] == '+' || text[at] == '-') {
		return at + 1, text[at] == '-'
	}
	return at, false
}

func startsWith(text []byte, word string) bool {
	return len(text) >= len(word) && bytes.EqualFold(text[:len(word)], []byte(word))
}

// parseInteger reads as strtol or strtoul does. The length is 0 if there is no number.
func parseInteger(text []byte, base uint64, signed bool) (x uint64, length int, inRange bool) {
	at, negative := skipSign(text, skipWhile(text, 0, isSpace))
	switch rest := text[at:]; {
	case base%16 == 0 && base <= 16 && startsWith(rest, "0x") && len(rest) > 2 && digitValue(rest[2]) < 16:
		base, at = 16, at+2
	case base == 0 && startsWith(rest, "0"):
		base = 8
	case base == 0:
		base = 10
	}
	limit, overflow := ^uint64(0), false
	if signed {
		limit = math.MaxInt64 + bit(negative)
	}
	for ; at < len(text) && digitValue(text[at]) < base; at++ {
		high, low := bits.Mul64(x, base)
		x, length = low+digitValue(text[at]), at+1
		overflow = overflow || high != 0 || x < low || x > limit
	}
	switch {
	case overflow:
		return limit, length, false
	case negative:
		x = -x
	}
	return x, length, true
}

// parseFloat reads as strtod does. The length is 0 if there is no number.
func parseFloat(text []byte, width int) (x float64, length int, inRange bool) {
	start, negative := skipSign(text, skipWhile(text, 0, isSpace))
	sign := 1 - 2*float64(bit(negative))
	switch rest := text[start:]; {
	case startsWith(rest, "infinity"):
		return math.Inf(int(sign)), start + 8, true
	case startsWith(rest, "inf"):
		return math.Inf(int(sign)), start + 3, true
	case startsWith(rest, "nan"):
		return math.Copysign(to64(quietNaN), sign), start + 3, true
	}
	digits, base, marker := start, uint64(10), "e"
	if rest := text[start:]; startsWith(rest, "0x") {
		if rest = bytes.TrimPrefix(rest[2:], []byte(".")); len(rest) > 0 && digitValue(rest[0]) < 16 {
			digits, base, marker = start+2, 16, "p"
		}
	}
	isBaseDigit := func(c byte) bool { return digitValue(c) < base }
	end := skipWhile(text, digits, isBaseDigit)
	if startsWith(text[end:], ".") {
		end = skipWhile(text, end+1, isBaseDigit)
	}
	significand := text[digits:end]
	if len(bytes.Trim(significand, ".")) == 0 {
		return 0, 0, true
	}
	number := string(text[start:end]) + marker + "0"
	if startsWith(text[end:], marker) {
		if first, _ := skipSign(text, end+1); skipWhile(text, first, isDigit) > first {
			end = skipWhile(text, first, isDigit)
			number = string(text[start:end])
		}
	}
	x, err := strconv.ParseFloat(number, width)
	smallest := map[int]float64{32: 0x1p-126, 64: 0x1p-1022}[width]
	return sign * x, end, err == nil && (x >= smallest || len(bytes.Trim(significand, "0.")) == 0)
}
