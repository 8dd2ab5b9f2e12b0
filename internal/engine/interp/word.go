package interp

import "math"

// The functions of this file read operands and convert words. All of them must
// stay small enough for Go to inline, or machine.spin slows down.

func (o *op) second(r words) uint64 { return r.get(o.b) + o.imm }

func (o *op) third(r words) uint64 { return r.get(o.c) + o.aux }

func (o *op) amount(r words) uint64 { return o.second(r) & uint64(o.scale) & 63 }

func (o *op) subscript(r words) uint64 {
	index := r.get(o.b)
	if o.flag != 0 {
		index = uint64(int32(index))
	}
	return index
}

func (o *op) address(r words) uint64 { return r.get(o.a) + o.subscript(r)*uint64(o.scale) + o.imm }

func (o *op) accessSize() uint64 { return uint64(71-o.pad) / 8 }

// scaled moves the sign bit to the top, which is enough to compare.
func (o *op) scaled(x uint64) int64 { return int64(x << (o.pad & 63)) }

func (o *op) signed(x uint64) int64 { return o.scaled(x) >> (o.pad & 63) }

func (t *jumpTable) find(value uint64) arm {
	at := value - t.low
	if t.keys != nil {
		at = 0
		for n := uint64(len(t.keys)); n > 1; n -= n / 2 {
			if t.keys[at+n/2] <= value {
				at += n / 2
			}
		}
		if t.keys[at] != value {
			return t.otherwise
		}
	}
	if at < uint64(len(t.arms)) {
		return t.arms[at]
	}
	return t.otherwise
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func mask(width int) uint64 { return ^uint64(0) >> (64 - min(width, 64)) }

func signExtend(x uint64, width int) int64 { return int64(x<<(64-width)) >> (64 - width) }

func to32(x uint64) float32 { return math.Float32frombits(uint32(x)) }

func to64(x uint64) float64 { return math.Float64frombits(x) }

func from32(x float32) uint64 { return uint64(math.Float32bits(x)) }

func from64(x float64) uint64 { return math.Float64bits(x) }

// relation is a set of outcomes of comparing two floats.
type relation uint8

const (
	less relation = 1 << iota
	equal
	greater
	unordered
)

func relate[F float32 | float64](x, y F) relation {
	switch {
	case x < y:
		return less
	case x > y:
		return greater
	case x == y:
		return equal
	}
	return unordered
}

// getBytes reads a little-endian number of up to eight bytes.
func getBytes(data []byte) (x uint64) {
	for i, b := range data {
		x |= uint64(b) << (8 * i & 63)
	}
	return x
}

func putBytes(data []byte, x uint64) {
	for i := range data {
		data[i] = byte(x)
		x >>= 8
	}
}
