package native

import (
	"fmt"
	"strings"

	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
)

// target holds all that differs between the machines and LLVMs that we build for.
type target struct {
	os, arch      string // as Go spells them
	pageSize      int
	typedPointers bool // LLVM 14 reads no `ptr`
}

func (t target) darwin() bool { return t.os == "darwin" }

// pointerTo spells the type of a pointer to elem.
func (t target) pointerTo(elem string) string {
	if t.typedPointers {
		return elem + "*"
	}
	return "ptr"
}

// linkerName is the name that the object file gives a symbol of the IR.
func (t target) linkerName(name string) string {
	if verbatim, found := strings.CutPrefix(name, "\x01"); found {
		return verbatim
	}
	if t.darwin() {
		return "_" + name
	}
	return name
}

// asmName spells a symbol for the assembler.
func (t target) asmName(name string) string {
	return `"` + asmEscapes.Replace(t.linkerName(name)) + `"`
}

var asmEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// jump returns code that goes to the address in a slot of the table, and leaves all arguments alone.
func (t target) jump(slot int) string {
	entry := fmt.Sprintf("%s+%d", t.linkerName(tableName), 8*slot)
	switch {
	case t.arch == "amd64":
		return "jmp *" + entry + "(%rip)"
	case t.darwin():
		return fmt.Sprintf("adrp x16, %[1]s@PAGE\nldr x16, [x16, %[1]s@PAGEOFF]\nbr x16", entry)
	}
	return fmt.Sprintf("adrp x16, %[1]s\nldr x16, [x16, :lo12:%[1]s]\nbr x16", entry)
}

// trap returns the instruction that llvm.trap becomes.
func (t target) trap() string {
	if t.arch == "amd64" {
		return "ud2"
	}
	return "brk #1"
}

// visibility returns the directives that let the other objects, or the whole process, see a label.
func (t target) visibility(label string, hidden, weak bool) string {
	text := ".globl " + label + "\n"
	switch {
	case weak && t.darwin():
		text += ".weak_definition " + label + "\n"
	case weak:
		text = ".weak " + label + "\n"
	}
	switch {
	case t.darwin() && hidden:
		return text + ".private_extern " + label + "\n"
	case t.darwin():
		return text
	case hidden:
		text += ".hidden " + label + "\n"
	}
	return text + ".type " + label + ", %function\n"
}

// compileFlags make clang's cheapest code.
func (t target) compileFlags() []string {
	flags := []string{"-w", "-O0", "-fno-crash-diagnostics"}
	if !t.darwin() {
		flags = append(flags, "-fno-pic", "-fno-addrsig")
	}
	return flags
}

// isHost reports whether a triple names this machine's processor. An empty one does.
func (t target) isHost(triple string) bool {
	arch, _, _ := strings.Cut(triple, "-")
	switch arch {
	case "", "unknown":
		return true
	case "x86_64", "x86_64h", "amd64":
		return t.arch == "amd64"
	case "aarch64", "arm64", "arm64e":
		return t.arch == "arm64"
	}
	return false
}

// refusal says why the module cannot run here, or is nil.
func (t target) refusal(m *ir.Module) error {
	if main := m.Func("main"); main == nil || !main.Defined {
		return engine.ErrNoMain
	}
	if t.arch != "amd64" && t.arch != "arm64" {
		return unsupported("programs on " + t.arch)
	}
	if layout := ir.NewLayout(m.DataLayout); layout.PointerBits != 64 || layout.BigEndian {
		return unsupported(fmt.Sprintf("a module for %q, whose pointers or byte order are not this machine's", m.Triple))
	}
	return nil
}

func unsupported(what string) error {
	return &engine.Unsupported{Engine: Name, What: what}
}
