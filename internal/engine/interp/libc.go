package interp

import (
	"fmt"
	"strings"
	"sync"
)

// builtin is a libc function. It gets the registers of its arguments, padded with
// zeros to builtinArgs; they hold only until it calls back into the program.
type builtin func(m *machine, a []uint64) uint64

const builtinArgs = 6

// minusOne is EOF, and failure.
const minusOne = ^uint64(0)

// library is the part of glibc that the interpreter has, by name.
type library map[string]builtin

var libc = sync.OnceValue(newLibrary)

func newLibrary() library {
	lib := make(library, 256)
	for _, add := range []func(library){addProcess, addHeap, addStrings, addCharacters, addStdlib, addStdio, addMath, addTime} {
		add(lib)
	}
	return lib
}

// add gives a function each of the space-separated names.
func (lib library) add(names string, f builtin) {
	for name := range strings.FieldsSeq(names) {
		lib[name] = f
	}
}

// find also knows the names that glibc's headers substitute.
func (lib library) find(name string) builtin {
	for _, prefix := range []string{"__isoc99_", "__isoc23_", "_IO_"} {
		name = strings.TrimPrefix(name, prefix)
	}
	if f := lib[strings.TrimSuffix(name, "_unlocked")]; f != nil {
		return f
	}
	return mathBuiltin(name)
}

func returning(result uint64) builtin { return func(*machine, []uint64) uint64 { return result } }

// The objects that libc owns.
const (
	argumentsID = firstLibcID + iota
	errnoID
	stdinID
	stdoutID
	stderrID
	classTableID
	lowerTableID
	upperTableID
	spareID // scratch space, such as for the lanes that a masked access leaves out
)

const spareSize = 256

// libcObject returns the address of one of libc's objects, which it creates on first use.
func (m *machine) libcObject(id objectID, size uint64, initialize func(address uint64)) uint64 {
	if m.objects[id].state == absent {
		if m.createStatic(id, size, usualAlign, static); initialize != nil {
			initialize(addressOf(id))
		}
	}
	return addressOf(id)
}

func (m *machine) bindLibcGlobal(id objectID, name string) {
	stream, found := map[string]objectID{
		"stdin": stdinID, "stdout": stdoutID, "stderr": stderrID, "__stdinp": stdinID, "__stdoutp": stdoutID, "__stderrp": stderrID,
	}[name]
	if !found {
		m.unsupported("an access to the external global @%s", name)
	}
	m.store(m.createStatic(id, 8, usualAlign, static), 8, addressOf(stream))
}

// Values of errno.
const (
	errNoMemory = 12
	errInvalid  = 22
	errDomain   = 33
	errRange    = 34
)

func (m *machine) errno() uint64 { return m.libcObject(errnoID, 4, nil) }

func (m *machine) setErrno(code uint64) { m.store(m.errno(), 4, code) }

func addProcess(lib library) {
	lib.add("exit", func(m *machine, a []uint64) uint64 { m.exit(a[0]); return 0 })
	lib.add("_exit _Exit", func(m *machine, a []uint64) uint64 { m.exitNow(a[0]); return 0 })
	lib.add("abort", func(m *machine, _ []uint64) uint64 { m.crash("SIGABRT"); return 0 })
	lib.add("__assert_fail", func(m *machine, a []uint64) uint64 {
		m.put(addressOf(stderrID), fmt.Appendf(nil, "%s:%d: %s: Assertion `%s' failed.\n", m.text(a[1]), a[2], m.text(a[3]), m.text(a[0])))
		m.crash("SIGABRT")
		return 0
	})
	lib.add("atexit __cxa_atexit", func(m *machine, a []uint64) uint64 {
		m.claim(objectOverhead)
		m.process.atExit = append(m.process.atExit, exitHandler{a[0], a[1]})
		return 0
	})
	lib.add("__errno_location __error", func(m *machine, _ []uint64) uint64 { return m.errno() })
	lib.add("setjmp _setjmp sigsetjmp __sigsetjmp", setjmp)
	lib.add("longjmp _longjmp siglongjmp __longjmp_chk", longjmp)
	lib.add("__cxa_guard_acquire", func(m *machine, a []uint64) uint64 { return bit(m.load(a[0], 1) == 0) })
	lib.add("__cxa_guard_release", func(m *machine, a []uint64) uint64 { m.store(a[0], 1, 1); return 0 })
}
