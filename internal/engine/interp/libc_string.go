package interp

import (
	"bytes"
	"slices"
)

func addStrings(lib library) {
	lib.add("memcpy memmove __memcpy_chk __memmove_chk", func(m *machine, a []uint64) uint64 { m.move(a[0], a[1], a[2]); return a[0] })
	lib.add("mempcpy", func(m *machine, a []uint64) uint64 { m.move(a[0], a[1], a[2]); return a[0] + a[2] })
	lib.add("bcopy", func(m *machine, a []uint64) uint64 { m.move(a[1], a[0], a[2]); return 0 })
	lib.add("memset __memset_chk", func(m *machine, a []uint64) uint64 { m.fill(a[0], byte(a[1]), a[2]); return a[0] })
	lib.add("bzero explicit_bzero", func(m *machine, a []uint64) uint64 { m.fill(a[0], 0, a[1]); return 0 })
	lib.add("strlen", func(m *machine, a []uint64) uint64 { return uint64(len(m.text(a[0]))) })
	lib.add("strnlen", func(m *machine, a []uint64) uint64 { return uint64(len(m.scan(a[0], 0, a[1]))) })
	lib.add("wcslen", func(m *machine, a []uint64) (n uint64) {
		for m.load(a[0]+4*n, 4) != 0 {
			n++
		}
		m.charge(n)
		return n
	})
	addCopying(lib)
	addComparing(lib)
	addSearching(lib)
}

// copyText copies at most limit bytes of a string and a NUL, and returns the NUL's address.
func (m *machine) copyText(to, from, limit uint64) uint64 {
	text := m.scan(from, 0, limit)
	m.putText(to, text)
	return to + uint64(len(text))
}

func addCopying(lib library) {
	end := func(m *machine, text uint64) uint64 { return text + uint64(len(m.text(text))) }
	padded := func(m *machine, a []uint64) uint64 {
		text := m.scan(a[1], 0, a[2])
		data := m.write(a[0], a[2])
		clear(data[copy(data, text):])
		m.charge(a[2] / bytesPerStep)
		return a[0] + uint64(len(text))
	}
	duplicate := func(m *machine, from, limit uint64) uint64 {
		to := m.malloc(uint64(len(m.scan(from, 0, limit))) + 1)
		m.copyText(to, from, limit)
		return to
	}
	lib.add("strcpy __strcpy_chk", func(m *machine, a []uint64) uint64 { m.copyText(a[0], a[1], noLimit); return a[0] })
	lib.add("stpcpy __stpcpy_chk", func(m *machine, a []uint64) uint64 { return m.copyText(a[0], a[1], noLimit) })
	lib.add("strcat __strcat_chk", func(m *machine, a []uint64) uint64 { m.copyText(end(m, a[0]), a[1], noLimit); return a[0] })
	lib.add("strncat __strncat_chk", func(m *machine, a []uint64) uint64 { m.copyText(end(m, a[0]), a[1], a[2]); return a[0] })
	lib.add("strncpy __strncpy_chk", func(m *machine, a []uint64) uint64 { padded(m, a); return a[0] })
	lib.add("stpncpy", padded)
	lib.add("strdup", func(m *machine, a []uint64) uint64 { return duplicate(m, a[0], noLimit) })
	lib.add("strndup", func(m *machine, a []uint64) uint64 { return duplicate(m, a[0], a[1]) })
}

// compareText returns the first difference of two strings. It reads no further, since an array may lack a NUL.
func (m *machine) compareText(x, y, limit uint64, fold func(byte) byte) uint64 {
	var i uint64
	var a, b byte
	for ; i < limit; i++ {
		if a, b = fold(m.read(x+i, 1)[0]), fold(m.read(y+i, 1)[0]); a != b || a == 0 {
			break
		}
	}
	m.charge(i)
	m.requireDefinedBytes(x, min(i+1, limit))
	m.requireDefinedBytes(y, min(i+1, limit))
	return uint64(a) - uint64(b)
}

func addComparing(lib library) {
	same := func(c byte) byte { return c }
	lib.add("strcmp strcoll", func(m *machine, a []uint64) uint64 { return m.compareText(a[0], a[1], noLimit, same) })
	lib.add("strncmp", func(m *machine, a []uint64) uint64 { return m.compareText(a[0], a[1], a[2], same) })
	lib.add("strcasecmp", func(m *machine, a []uint64) uint64 { return m.compareText(a[0], a[1], noLimit, toLower) })
	lib.add("strncasecmp", func(m *machine, a []uint64) uint64 { return m.compareText(a[0], a[1], a[2], toLower) })
	lib.add("memcmp bcmp", func(m *machine, a []uint64) uint64 { return m.compareBytes(a[0], a[1], a[2]) })
}

// compareBytes does not mind an end that lies past the first difference: programs compare short strings with long keywords.
func (m *machine) compareBytes(x, y, size uint64) uint64 {
	if size == 0 {
		return 0
	}
	rest := func(address uint64) uint64 {
		o, from := m.locate(address, 1)
		return uint64(o.size) - from
	}
	n := min(size, rest(x), rest(y))
	if m.world != nil { // so that no more is made up than matters
		same := uint64(0)
		for same < n && m.read(x+same, 1)[0] == m.read(y+same, 1)[0] {
			m.charge(1)
			same++
		}
		n = min(n, same+1)
	}
	a, b := m.read(x, n), m.read(y, n)
	m.charge(n / bytesPerStep)
	var at uint64
	if bytes.Equal(a, b) { // much faster than the loop
		at = n
	}
	for at < n && a[at] == b[at] {
		at++
	}
	m.requireDefinedBytes(x, min(at+1, n))
	m.requireDefinedBytes(y, min(at+1, n))
	if at < n {
		return uint64(a[at]) - uint64(b[at])
	}
	if n < size {
		m.trap(trapOutOfBounds)
	}
	return 0
}

// foundAt returns the address of a match, or null.
func foundAt(start uint64, index int) uint64 {
	if index < 0 {
		return 0
	}
	return start + uint64(index)
}

// span returns the end of the run of bytes that are in a set, or that are not.
func (m *machine) span(start, set uint64, inside bool) uint64 {
	members, at := m.text(set), start
	for c := m.read(at, 1)[0]; c != 0 && slices.Contains(members, c) == inside; c = m.read(at, 1)[0] {
		at++
	}
	m.charge(at - start)
	return at
}

// token cuts the next token from a string, and returns where the rest starts.
func (m *machine) token(start, separators uint64) (token, rest uint64) {
	token = m.span(start, separators, true)
	end := m.span(token, separators, false)
	switch {
	case end == token:
		return 0, end
	case m.load(end, 1) == 0:
		return token, end
	}
	m.store(end, 1, 0)
	return token, end + 1
}

func addSearching(lib library) {
	terminated := func(m *machine, text uint64) []byte { return m.read(text, uint64(len(m.text(text)))+1) }
	lib.add("strchr index", func(m *machine, a []uint64) uint64 {
		return foundAt(a[0], bytes.IndexByte(terminated(m, a[0]), byte(a[1])))
	})
	lib.add("strrchr rindex", func(m *machine, a []uint64) uint64 {
		return foundAt(a[0], bytes.LastIndexByte(terminated(m, a[0]), byte(a[1])))
	})
	lib.add("memchr", func(m *machine, a []uint64) uint64 {
		if before := uint64(len(m.scan(a[0], byte(a[1]), a[2]))); before < a[2] {
			return a[0] + before
		}
		return 0
	})
	lib.add("memrchr", func(m *machine, a []uint64) uint64 {
		m.charge(a[2] / bytesPerStep)
		return foundAt(a[0], bytes.LastIndexByte(m.read(a[0], a[2]), byte(a[1])))
	})
	lib.add("strstr", func(m *machine, a []uint64) uint64 { return foundAt(a[0], bytes.Index(m.text(a[0]), m.text(a[1]))) })
	lib.add("strspn", func(m *machine, a []uint64) uint64 { return m.span(a[0], a[1], true) - a[0] })
	lib.add("strcspn", func(m *machine, a []uint64) uint64 { return m.span(a[0], a[1], false) - a[0] })
	lib.add("strpbrk", func(m *machine, a []uint64) uint64 {
		if at := m.span(a[0], a[1], false); m.load(at, 1) != 0 {
			return at
		}
		return 0
	})
	lib.add("strtok", func(m *machine, a []uint64) (token uint64) {
		if a[0] != 0 {
			m.process.tokens = a[0]
		}
		token, m.process.tokens = m.token(m.process.tokens, a[1])
		return token
	})
	lib.add("strtok_r", func(m *machine, a []uint64) uint64 {
		if a[0] == 0 {
			a[0] = m.load(a[2], 8)
		}
		token, rest := m.token(a[0], a[1])
		m.store(a[2], 8, rest)
		return token
	})
}
