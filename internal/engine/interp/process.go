package interp

import (
	"cmp"
	"slices"

	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
)

// process is the state that libc and the operating system would hold.
type process struct {
	loopCounter uint64 // see setLoopCounter

	status       int
	stdout       engine.Output
	flushed      int    // how much of stdout a real libc would have written by now, at least
	stderr       []byte // its end
	stderrStart  []byte
	stdin        input
	atExit       []exitHandler
	jumpPoints   map[uint64]jumpPoint
	random       *randomState
	tokens       uint64 // where strtok goes on
	secondResult uint64 // of a libc function that returns two registers
	text         []byte // printf's buffer

	readClock, approximate bool // see engine.Result
}

type exitHandler struct{ function, argument uint64 }

// runProcess does what the C runtime does around main. It ends by stopping.
func (m *machine) runProcess() {
	p := m.program
	if main := p.module.Func("main"); (main == nil || !main.Defined) && p.aliases["main"] == nil {
		stop(engine.ErrNoMain)
	}
	if p.layout.BigEndian || p.layout.PointerBits != 64 {
		unsupported("a module for a big-endian target, or one without 64-bit pointers")
	}
	m.process.stdin.data = m.engine.options.Stdin
	argc, argv := m.commandLine()
	environment := argv + 8*argc // empty
	for _, destructor := range m.structors("llvm.global_dtors") {
		m.process.atExit = append(m.process.atExit, exitHandler{function: destructor})
	}
	for _, constructor := range m.structors("llvm.global_ctors") {
		m.callback(constructor, argc, argv, environment)
	}
	f := folder{program: p}
	m.exit(m.callback(f.symbol("main"), argc, argv, environment))
}

func (m *machine) commandLine() (argc, argv uint64) {
	args := append([]string{engine.ProgramName}, m.engine.options.Args...)
	argc = uint64(len(args))
	size := 8 * (argc + 1)
	for _, arg := range args {
		size += uint64(len(arg)) + 1
	}
	argv = m.libcObject(argumentsID, size, nil)
	next := argv + 8*(argc+1)
	for i, arg := range args {
		m.store(argv+8*uint64(i), 8, next)
		m.putText(next, []byte(arg))
		next += uint64(len(arg)) + 1
	}
	return argc, argv
}

// structors returns the functions of a constructor or destructor list, by rising priority.
func (m *machine) structors(name string) []uint64 {
	g := m.program.module.Global(name)
	if g == nil || g.Init == nil {
		return nil
	}
	entries := slices.DeleteFunc(slices.Clone(g.Init.Elems), func(c *ir.Const) bool { return len(c.Elems) < 2 })
	slices.SortStableFunc(entries, func(a, b *ir.Const) int { return cmp.Compare(a.Elems[0].Bits, b.Elems[0].Bits) })
	f := folder{program: m.program}
	var functions []uint64
	for _, entry := range entries {
		if address := f.word(entry.Elems[1]); address != 0 {
			functions = append(functions, address)
		}
	}
	return functions
}

func (m *machine) exit(status uint64) {
	for p := &m.process; len(p.atExit) > 0; {
		last := p.atExit[len(p.atExit)-1]
		p.atExit = p.atExit[:len(p.atExit)-1]
		m.callback(last.function, last.argument)
	}
	m.exitNow(status)
}

func (m *machine) exitNow(status uint64) {
	m.process.status = int(uint8(status))
	stop(nil)
}
