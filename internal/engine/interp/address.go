package interp

import "weighbridge/internal/ir"

// In a register every pointer has 64 bits. One of fewer bits takes its own width
// only in memory and as an integer, where id and offset share what room there is:
//
//	id<<32 + offset   <->   id<<offsetBits(width) + offset
//
// The offset may be a little below zero, as that of a pointer before an array is.

func offsetBits(width int) int { return width/2 + width/16 }

// narrowAddress stops if the address has no form of that width.
func narrowAddress(address uint64, width int) uint64 {
	if width >= 64 {
		return address
	}
	id := (address + 1<<31) >> 32
	narrow := (address - id<<32 + id<<offsetBits(width)) & mask(width)
	if widenAddress(narrow, width) != address {
		unsupported("more or larger objects than fit %d-bit pointers", width)
	}
	return narrow
}

func widenAddress(narrow uint64, width int) uint64 {
	if width >= 64 {
		return narrow
	}
	shift := offsetBits(width)
	id := (narrow + 1<<shift/8) >> shift
	return (id&mask(width-shift))<<32 + narrow - id<<shift
}

// pointerBits returns the width of a pointer in memory. The bits beyond 64 of a wider one go unused.
func (t *target) pointerBits(pointer *ir.Type) int { return min(t.layout.Bits(pointer), 64) }

// castsNarrowPointer reports whether a cast is between an integer and a pointer of less than 64 bits.
func (t *target) castsNarrowPointer(code ir.Op, from, to *ir.Type) bool {
	if code == ir.OpIntToPtr {
		return t.pointerBits(to.Scalar()) < 64
	}
	return (code == ir.OpPtrToInt || code == ir.OpPtrToAddr) && t.pointerBits(from.Scalar()) < 64
}

func (l *lowerer) narrowPointerCast(code ir.Op, x value, to *ir.Type) value {
	return byLane(to, func(i int) value {
		if code == ir.OpIntToPtr {
			width := l.pointerBits(to.Scalar())
			number := l.resize(x.lane(i), width, false).word()
			return scalar(to.Scalar(), l.produceBy(func(m *machine) uint64 { return widenAddress(m.get(number), width) }))
		}
		width, address := l.pointerBits(x.typ.Scalar()), x.lane(i).word()
		number := l.produceBy(func(m *machine) uint64 { return narrowAddress(m.get(address), width) })
		return l.resize(scalar(ir.Int(width), number), widthOf(to.Scalar()), false)
	})
}

// get reads a number of up to eight bytes in the target's order.
func (t *target) get(data []byte) (x uint64) {
	if !t.layout.BigEndian {
		return getBytes(data)
	}
	for _, b := range data {
		x = x<<8 | uint64(b)
	}
	return x
}

func (t *target) put(data []byte, x uint64) {
	if !t.layout.BigEndian {
		putBytes(data, x)
		return
	}
	for i := range data {
		data[len(data)-1-i] = byte(x >> (8 * i))
	}
}

// bitcast reads a value as another type. On a big-endian target the first lane holds the highest bits.
func (l *lowerer) bitcast(x value, to *ir.Type) value {
	if !l.layout.BigEndian {
		return l.reinterpret(x, to, 0)
	}
	return reversed(l.reinterpret(reversed(x), to, 0))
}

func reversed(x value) value {
	return byLane(x.typ, func(i int) value { return x.lane(lanesOf(x.typ) - 1 - i) })
}
