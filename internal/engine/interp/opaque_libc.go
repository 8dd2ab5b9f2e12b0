package interp

import (
	"slices"
	"strings"

	"weighbridge/internal/ir"
)

// Passes know what some library functions do: they fold them, expand them and
// remove them. So a made-up call must not make up more of those than is open.

// computed are the functions, beside those of math.h, that a made-up call runs as a program does.
var computed = strings.Fields(`memcpy memmove mempcpy memset bcopy bzero __memcpy_chk __memmove_chk __memset_chk
	strlen strnlen strcpy stpcpy strncpy stpncpy strcat strncat strcmp strncmp memcmp bcmp
	strchr strrchr memchr memrchr strstr strspn strcspn strpbrk abs labs llabs imaxabs isdigit isascii toascii
	ffs ffsl ffsll`)

// knows reports whether a call of a declaration is left to the interpreter's library.
func (w *world) knows(name string, d *describedCall) bool {
	if len(d.args) == 0 || len(d.result) > 1 {
		return false
	}
	if isHardwareFloat(d.args[0].typ) {
		return mathBuiltin(name) != nil
	}
	isLong := name == "labs" && d.args[0].width() != 64 // the library's long has 64 bits
	return slices.Contains(computed, name) && !isLong
}

// madeUpBuiltin adapts a library function to made-up memory, in which two strings would hardly ever be equal.
func madeUpBuiltin(name string, run builtin) builtin {
	if name == "isdigit" { // passes fold it to 1, where glibc gives a bit of its table
		return func(_ *machine, a []uint64) uint64 { return bit(a[0]-'0' < 10) }
	}
	isText := name == "strcmp" || name == "strncmp"
	if run == nil || !isText && name != "memcmp" && name != "bcmp" {
		return run
	}
	return func(m *machine, a []uint64) uint64 {
		limit := a[2]
		if name == "strcmp" {
			limit = noLimit
		}
		if m.world.happens(0.5) {
			m.makeAlike(a[0], a[1], limit, isText)
		}
		return run(m, a)
	}
}

// makeAlike makes up the pending bytes of two arrays so that they are equal for as long as they can be.
func (m *machine) makeAlike(x, y, limit uint64, isText bool) {
	for i := range limit {
		if states := m.statesOf(x+i, 1); len(states) == 1 && states[0] == defined {
			x, y = y, x
		}
		model, data := m.read(y+i, 1)[0], m.reach(x+i, 1)
		m.settle(x+i, data, &want{typ: ir.I8, fixed: true, near: []*ir.Const{ir.NewInt(ir.I8, int64(model))}})
		if m.charge(1); data[0] != model || isText && model == 0 {
			return
		}
	}
}

// allocatorRole says what a function does for the heap. Such calls are no effects, since a pass may remove them.
type allocatorRole uint8

const (
	noAllocator allocatorRole = iota
	allocates                 // as many bytes as its argument says, undefined
	clears                    // as many as the product of its arguments, zero
	frees
)

var allocatorRoles = map[string]allocatorRole{
	"malloc": allocates, "_Znwm": allocates, "_Znam": allocates, "_Znwj": allocates, "_Znaj": allocates, "calloc": clears,
	"free": frees, "_ZdlPv": frees, "_ZdaPv": frees, "_ZdlPvm": frees, "_ZdaPvm": frees, "_ZdlPvj": frees, "_ZdaPvj": frees,
}

// initializeBlock gives the result of an allocator the content that passes take it to have.
func (m *machine) initializeBlock(address uint64, d *describedCall, role allocatorRole) {
	if role != allocates && role != clears || !m.world.isMadeUp(address) {
		return
	}
	size := uint64(1)
	for i := range d.args {
		size = product(size, m.get(d.args[i].word()))
	}
	m.locate(address, 0)
	id := idOf(address)
	m.objects[id].size = uint32(min(m.objects[id].offsetOf(address)+min(size, maxObjectSize), maxObjectSize))
	m.shadows[id].rest = defined
	if role == allocates {
		m.shadows[id].rest = undefined
	}
}
