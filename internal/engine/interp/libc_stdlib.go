package interp

import (
	"math/bits"
	"slices"
)

func addStdlib(lib library) {
	lib.add("abs", func(_ *machine, a []uint64) uint64 { return uint64(max(int32(a[0]), -int32(a[0]))) })
	lib.add("labs llabs imaxabs", func(_ *machine, a []uint64) uint64 { return uint64(max(int64(a[0]), -int64(a[0]))) })
	lib.add("ffs ffsl ffsll", func(_ *machine, a []uint64) uint64 { return uint64(bits.TrailingZeros64(a[0])+1) % 65 })
	lib.add("div", func(m *machine, a []uint64) uint64 {
		quotient, remainder := m.divide(int64(int32(a[0])), int64(int32(a[1])))
		return remainder<<32 | uint64(uint32(quotient))
	})
	lib.add("ldiv lldiv imaxdiv", func(m *machine, a []uint64) (quotient uint64) {
		quotient, m.process.secondResult = m.divide(int64(a[0]), int64(a[1]))
		return quotient
	})
	lib.add("htonl ntohl", func(_ *machine, a []uint64) uint64 { return uint64(bits.ReverseBytes32(uint32(a[0]))) })
	lib.add("htons ntohs", func(_ *machine, a []uint64) uint64 { return uint64(bits.ReverseBytes16(uint16(a[0]))) })
	lib.add("qsort qsort_r", qsort)
	lib.add("bsearch", bsearch)
	lib.add("srand srandom", func(m *machine, a []uint64) uint64 { m.process.random = seedRandom(int32(a[0])); return 0 })
	lib.add("rand random", func(m *machine, _ []uint64) uint64 {
		if m.process.random == nil {
			m.process.random = seedRandom(1)
		}
		return m.process.random.next()
	})
	addNumbers(lib)
}

func (m *machine) divide(x, y int64) (quotient, remainder uint64) {
	if y == 0 {
		m.trap(trapDivisionByZero)
	}
	return uint64(x / y), uint64(x % y)
}

// qsort is a merge sort that compares the same pairs as glibc's does, so the comparison's counts agree.
func qsort(m *machine, a []uint64) uint64 {
	base, count, size, compare, context := a[0], a[1], a[2], a[3], a[4]
	if size == 0 || len(m.read(base, product(count, size))) == 0 {
		return 0
	}
	m.claim(count * size)
	merged := make([]byte, 0, count*size)
	var sort func(start, count uint64)
	sort = func(start, count uint64) {
		if count < 2 {
			return
		}
		middle, end := start+count/2*size, start+count*size
		sort(start, count/2)
		sort(middle, count-count/2)
		merged = merged[:0]
		left := start
		for right := middle; left < middle && right < end; {
			next := &left
			if int32(m.callback(compare, left, right, context)) > 0 {
				next = &right
			}
			merged = append(merged, m.read(*next, size)...)
			*next += size
		}
		merged = append(merged, m.read(left, middle-left)...)
		copy(m.write(start, uint64(len(merged))), merged)
	}
	sort(base, count)
	m.used -= int64(count * size)
	return 0
}

func bsearch(m *machine, a []uint64) uint64 {
	a = slices.Clone(a)
	key, base, size, compare := a[0], a[1], a[3], a[4]
	for low, high := uint64(0), a[2]; low < high; {
		middle := low + (high-low)/2
		switch order := int32(m.callback(compare, key, base+middle*size)); {
		case order < 0:
			high = middle
		case order > 0:
			low = middle + 1
		default:
			return base + middle*size
		}
	}
	return 0
}

// randomState is the generator behind glibc's rand: r[i] = r[i-3] + r[i-31].
type randomState struct {
	recent [31]uint32
	at     int // of r[i-31]
}

func seedRandom(seed int32) *randomState {
	const multiplier, modulus = 16807, 1<<31 - 1
	r, word := &randomState{at: 3}, int64(seed)+int64(bit(seed == 0))
	for i := range r.recent {
		r.recent[i] = uint32(word)
		word = (word*multiplier%modulus + modulus) % modulus
	}
	for range 10 * len(r.recent) {
		r.next()
	}
	return r
}

func (r *randomState) next() uint64 {
	sum := r.recent[r.at] + r.recent[(r.at+28)%31]
	r.recent[r.at], r.at = sum, (r.at+1)%31
	return uint64(sum >> 1)
}
