package interp

import (
	"bytes"
	"cmp"
)

func addScanf(lib library) {
	family := func(name string, format int, source func(m *machine, a []uint64) *input) {
		lib.add(name, func(m *machine, a []uint64) uint64 {
			return m.scanf(source(m, a), m.text(a[format]), m.directArgs(a[format+1:]))
		})
		lib.add("v"+name, func(m *machine, a []uint64) uint64 {
			return m.scanf(source(m, a), m.text(a[format]), m.listedArgs(a[format+1]))
		})
	}
	family("scanf", 0, func(m *machine, _ []uint64) *input { return &m.process.stdin })
	family("fscanf", 1, func(m *machine, a []uint64) *input { return m.source(a[0]) })
	family("sscanf", 1, func(m *machine, a []uint64) *input { return &input{data: m.text(a[0])} })
}

func (in *input) skipSpace() {
	in.at = skipWhile(in.data, in.at, isSpace)
	in.eof = in.eof || in.at == len(in.data)
}

func (m *machine) scanf(in *input, format []byte, args *varargs) (assigned uint64) {
	start := in.at
	for matched := true; matched && len(format) > 0; {
		c, literal := conversion{}, format[0]
		if format = format[1:]; isSpace(literal) {
			in.skipSpace()
			continue
		}
		if literal == '%' {
			if c, format = m.parseConversion(format, "*", nil); c.verb != 'c' && c.verb != '[' && c.verb != 'n' {
				in.skipSpace()
			}
		}
		switch {
		case c.verb == 'n':
			m.assign(c, args, uint64(c.bits/8), uint64(in.at-start))
		case len(in.rest()) == 0:
			in.eof = true
			return cmp.Or(assigned, minusOne)
		case literal != '%' || c.verb == '%':
			matched = in.rest()[0] == literal
			in.at += int(bit(matched))
		default:
			var length int
			length, format = m.scanField(c, in.rest(), format, args)
			in.at, matched = in.at+length, length > 0
			in.eof = in.eof || c.verb != 'c' && in.at == len(in.data)
			assigned += bit(matched && !c.has('*'))
		}
	}
	m.charge(uint64(in.at - start))
	return assigned
}

func (m *machine) assign(c conversion, args *varargs, size, x uint64) {
	if !c.has('*') {
		m.store(args.next(), size, x)
	}
}

// scanField converts the start of text. It returns how much that was, and the format after a %[ set.
func (m *machine) scanField(c conversion, text, format []byte, args *varargs) (length int, rest []byte) {
	if c.verb == 'c' {
		c.width = max(c.width, 1)
	}
	if c.width > 0 {
		text = text[:min(c.width, len(text))]
	}
	var x, size uint64
	switch verb := toLower(c.verb); {
	case bytes.IndexByte([]byte("diuoxp"), verb) >= 0:
		base := uint64(c.base())
		switch size = uint64(c.bits / 8); verb {
		case 'i':
			base = 0 // the text's prefix decides
		case 'p':
			size = 8
		}
		x, length, _ = parseInteger(text, base, verb == 'd' || verb == 'i')
	case bytes.IndexByte([]byte("aefg"), verb) >= 0 && !c.long:
		var f float64
		f, length, _ = parseFloat(text, max(c.bits, 32))
		if x, size = from32(float32(f)), 4; c.bits == 64 {
			x, size = from64(f), 8
		}
	case c.bits == 32 && (c.verb == 'c' || c.verb == 's' || c.verb == '['):
		return m.scanText(c, text, format, args)
	default:
		m.unsupported("the scanf conversion %q", c.verb)
	}
	if length > 0 {
		m.assign(c, args, size, x)
	}
	return length, format
}

func (m *machine) scanText(c conversion, text, format []byte, args *varargs) (length int, rest []byte) {
	accepts := func(b byte) bool { return c.verb == 'c' || !isSpace(b) }
	if c.verb == '[' {
		accepts, format = parseSet(format)
	}
	text = text[:skipWhile(text, 0, accepts)]
	switch {
	case len(text) == 0 || c.has('*'):
	case c.verb == 'c':
		copy(m.write(args.next(), uint64(len(text))), text)
	default:
		m.putText(args.next(), text)
	}
	return len(text), format
}

// parseSet reads what follows %[.
func parseSet(format []byte) (contains func(byte) bool, rest []byte) {
	format, negated := bytes.CutPrefix(format, []byte("^"))
	var members [256]bool
	at := 0
	for ; at < len(format) && (at == 0 || format[at] != ']'); at++ {
		low, high := int(format[at]), int(format[at])
		if format[at] == '-' && at > 0 && at+1 < len(format) && format[at+1] != ']' {
			low, high = int(format[at-1]), int(format[at+1])
		}
		for c := low; c <= high; c++ {
			members[c] = true
		}
	}
	return func(c byte) bool { return members[c] != negated }, format[min(at+1, len(format)):]
}
