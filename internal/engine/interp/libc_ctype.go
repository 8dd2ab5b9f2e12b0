package interp

// The locale is always "C".

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isUpper(c byte) bool { return c >= 'A' && c <= 'Z' }

func isLower(c byte) bool { return c >= 'a' && c <= 'z' }

func isSpace(c byte) bool { return c == ' ' || c >= '\t' && c <= '\r' }

func toLower(c byte) byte {
	if isUpper(c) {
		return c - 'A' + 'a'
	}
	return c
}

func toUpper(c byte) byte {
	if isLower(c) {
		return c - 'a' + 'A'
	}
	return c
}

// digitValue returns 36 for a byte that is a digit in no base.
func digitValue(c byte) uint64 {
	switch {
	case isDigit(c):
		return uint64(c - '0')
	case isLower(toLower(c)):
		return uint64(toLower(c)-'a') + 10
	}
	return 36
}

// characterClass is a bit of glibc's table, which its headers test in line.
type characterClass struct {
	name string
	bit  uint64
	has  func(byte) bool
}

func characterClasses() []characterClass {
	graphic := func(c byte) bool { return c > ' ' && c < 127 }
	return []characterClass{
		{"isupper", 0x100, isUpper},
		{"islower", 0x200, isLower},
		{"isalpha", 0x400, func(c byte) bool { return isLower(toLower(c)) }},
		{"isdigit", 0x800, isDigit},
		{"isxdigit", 0x1000, func(c byte) bool { return digitValue(c) < 16 }},
		{"isspace", 0x2000, isSpace},
		{"isprint", 0x4000, func(c byte) bool { return c == ' ' || graphic(c) }},
		{"isgraph", 0x8000, graphic},
		{"isblank", 0x1, func(c byte) bool { return c == ' ' || c == '\t' }},
		{"iscntrl", 0x2, func(c byte) bool { return c < ' ' || c == 127 }},
		{"ispunct", 0x4, func(c byte) bool { return graphic(c) && digitValue(c) == 36 }},
		{"isalnum", 0x8, func(c byte) bool { return digitValue(c) < 36 }},
	}
}

func addCharacters(lib library) {
	classes := characterClasses()
	for _, class := range classes {
		lib.add(class.name, func(_ *machine, a []uint64) uint64 { return class.bit * bit(class.has(byte(a[0]))) })
	}
	lib.add("isascii", func(_ *machine, a []uint64) uint64 { return bit(a[0] < 128) })
	lib.add("toascii", func(_ *machine, a []uint64) uint64 { return a[0] & 127 })
	lib.add("__ctype_b_loc", characterTable(classTableID, 2, func(c int32) (bits uint64) {
		for _, class := range classes {
			bits |= class.bit * bit(class.has(byte(c)))
		}
		return bits
	}))
	addConversion(lib, "tolower", lowerTableID, toLower)
	addConversion(lib, "toupper", upperTableID, toUpper)
}

func addConversion(lib library, name string, table objectID, convert func(byte) byte) {
	entry := func(c int32) uint64 {
		if c == -1 || c < -128 || c > 255 {
			return uint64(c)
		}
		return uint64(convert(byte(c)))
	}
	lib.add(name, func(_ *machine, a []uint64) uint64 { return entry(int32(a[0])) })
	lib.add("__ctype_"+name+"_loc", characterTable(table, 4, entry))
}

// characterTable returns the address of a pointer to a table that is indexed from -128 to 255.
func characterTable(id objectID, size uint64, entry func(c int32) uint64) builtin {
	return func(m *machine, _ []uint64) uint64 {
		return m.libcObject(id, 8+384*size, func(address uint64) {
			m.store(address, 8, address+8+128*size)
			for i := range uint64(384) {
				m.store(address+8+i*size, size, entry(int32(i)-128))
			}
		})
	}
}
