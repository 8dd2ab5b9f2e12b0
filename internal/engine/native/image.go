package native

import (
	"fmt"
	"strings"

	"weighbridge/internal/ir"
)

// Sections that the link puts at fixed addresses, so that nothing the program can
// take the address of moves when code grows. The heap begins after the last.
const (
	stubSection     = "wb_stubs"
	constantSection = "wb_constants"
	dataSection     = "wb_data"
	endSection      = "wb_end"

	pinnedSections = "-Wl,--section-start=" + stubSection + "=0x20000000,--section-start=" + constantSection + "=0x21000000" +
		",--section-start=" + dataSection + "=0x31000000,--section-start=" + endSection + "=0x41000000"

	mostPinnedData   = 128 << 20 // with more, the sections would collide
	mostPinnedZeroes = 256 << 10 // a larger empty variable stays out of the file
	usualAlign       = 16        // passes raise alignments up to this, which would move things
)

// image is the part of a program that is made for each link: stubs, variables and start-up code.
type image struct {
	target  target
	symbols *symbolTable
	program *program
	world   *world
	pinned  bool

	needs    needSet
	defined  map[string]bool // the names of the linker's that are taken
	assembly strings.Builder
	ir       strings.Builder
}

func newImage(t target, symbols *symbolTable, p *program) *image {
	var size int64
	for _, s := range symbols.data {
		size += s.size + max(s.align, usualAlign)
	}
	return &image{
		target: t, symbols: symbols, program: p, world: p.world,
		pinned: !t.darwin() && size < mostPinnedData, defined: map[string]bool{},
	}
}

func (m *image) linkFlags() []string {
	if m.target.darwin() {
		return []string{fmt.Sprintf("-Wl,-stack_size,%#x", StackSize)}
	}
	flags := []string{"-no-pie", "-s", "-Wl,--no-demangle,--build-id=none,-z,norelro"}
	if m.pinned {
		flags = append(flags, pinnedSections)
	}
	return flags
}

func (m *image) printf(format string, args ...any) { fmt.Fprintf(&m.ir, format, args...) }

func (m *image) text() string {
	m.stubs()
	for _, s := range m.symbols.data {
		if !isSpecial(s.name) {
			m.variable(s)
		}
	}
	if m.pinned {
		m.printf("@wb.end = hidden global i8 0, section %q\n", endSection)
	}
	m.symbolFinders()
	m.startUp()
	for _, list := range [][]*symbol{m.symbols.code, m.symbols.data} {
		for _, s := range list {
			if v := m.world.variables[s]; v != nil {
				m.needs.add(v.needs...)
			}
		}
	}
	var out strings.Builder
	for line := range strings.Lines(m.assembly.String()) {
		fmt.Fprintf(&out, "module asm %s\n", ir.QuoteString(strings.TrimSuffix(line, "\n")))
	}
	out.WriteString(m.world.assembly)
	m.needs.write(&out)
	return out.String() + m.ir.String()
}

// claim reports whether the image defines a symbol, and whether libraries may see it.
// Bodies of other worlds lie in our object files and must link, so what this world
// lacks is defined all the same, unless the name means something else here.
func (m *image) claim(s *symbol) (defines, exports bool) {
	present := m.world.exports[s] || m.world.variables[s] != nil
	if !present && s.linkName == s.name {
		if b, held := bindingOf(m.world.first, s.name); held && b != s.binding || m.defined[s.name] {
			return false, false
		}
	}
	m.defined[s.linkName] = true
	return true, present && s.exported
}

// stubs writes the code that bears the functions' names.
func (m *image) stubs() {
	t, out := m.target, &m.assembly
	if m.pinned {
		fmt.Fprintf(out, ".section %s,\"ax\"\n", stubSection)
	}
	label := func(name string, hidden, weak bool) {
		fmt.Fprintf(out, "%s%s:\n", t.visibility(t.asmName(name), hidden, weak), t.asmName(name))
	}
	out.WriteString(".p2align 4\n")
	label(stubsName, true, false)
	for _, s := range m.symbols.code {
		out.WriteString(".p2align 4\n")
		defines, exports := m.claim(s)
		if v := m.world.variables[s]; v != nil && v.global.Keyword == "alias" {
			name, aliasee := t.asmName(s.linkName), t.asmName(v.firstSymbol())
			fmt.Fprintf(out, "%s.set %s, %s\n", t.visibility(name, !exports, s.weak), name, aliasee)
		} else if defines {
			label(s.linkName, !exports, s.weak)
		}
		out.WriteString(t.jump(s.slot) + "\n")
	}
	for _, name := range m.program.missing {
		label(name, true, false)
	}
	label(trapName, true, false)
	out.WriteString(t.trap() + "\n.text\n")

	// What `module asm` defines is local to this object, and the functions that use it are in others.
	if m.world.assembly != "" {
		for _, name := range m.assemblyLabels() {
			fmt.Fprintf(out, ".globl %s\n", t.asmName(name))
		}
	}
}

// assemblyLabels returns the declared names that `module asm` defines.
func (m *image) assemblyLabels() (names []string) {
	for word := range strings.FieldsFuncSeq(m.world.assembly, func(r rune) bool { return r != ':' && !isNameByte(byte(r)) }) {
		name, _, isLabel := strings.Cut(word, ":")
		if m.target.darwin() {
			name = strings.TrimPrefix(name, "_")
		}
		if s := m.symbols.current[name]; isLabel && s != nil && s.class == library {
			names = append(names, name)
		}
	}
	return names
}

// firstSymbol returns the aliasee or the resolver.
func (v *variable) firstSymbol() string {
	for _, n := range v.needs {
		if n.name[0] == '@' {
			return unquote(n.name)
		}
	}
	return ""
}

// variable writes a symbol's definition, padded to the size that it has had in any world.
func (m *image) variable(s *symbol) {
	v := m.world.variables[s]
	defines, exports := m.claim(s)
	ref, linkage := s.ref(), "hidden "
	switch {
	case !defines:
		ref = fmt.Sprintf("@wb.unused.%d", m.ir.Len())
	case exports && s.weak:
		linkage = "weak dso_local "
	case exports:
		linkage = "dso_local "
	}
	m.needs.add(need{name: ref}) // in place of a declaration

	keyword, section := "constant", constantSection
	if s.writable {
		keyword, section = "global", dataSection
	}
	tail := ""
	if m.pinned && s.class == data && (s.size <= mostPinnedZeroes || !s.writable) {
		tail = fmt.Sprintf(", section %q", section)
	}
	switch align := max(s.align, usualAlign); {
	case v == nil && s.class == threadData:
		m.printf("%s = %sthread_local global i8 0\n", ref, linkage)
	case v == nil && tail == "":
		m.printf("%s = %sglobal i8 0\n", ref, linkage)
	case v == nil:
		m.printf("%s = %s%s [%d x i8] zeroinitializer%s, align %d\n", ref, linkage, keyword, max(s.size, 1), tail, align)
	case v.global.Keyword == "alias":
		m.printf("%s = %s%salias %s\n", ref, linkage, placement(v.global), v.text)
	case v.section != "":
		m.printf("%s = %s%s%s %s, section %s, align %d\n", ref, linkage, placement(v.global), v.global.Keyword, v.text, v.section, v.align)
	default:
		m.printf("%s = %s%s%s %s%s, align %d\n", ref, linkage, placement(v.global), keyword, v.text, tail, align)
		if spare := max(s.size, 1) - v.size; tail != "" && spare > 0 {
			m.printf("@wb.spare.%d = private %s [%d x i8] zeroinitializer%s, align 1\n", m.ir.Len(), keyword, spare, tail)
		}
	}
}
