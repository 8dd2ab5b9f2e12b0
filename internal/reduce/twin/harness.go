package twin

import (
	"fmt"
	"slices"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/pass/edit"
	"weighbridge/internal/reduce/compose"
)

// filledElements is how many elements of an array get numbers.
const filledElements = 4

// harness is a module with a function that fills memory and calls the module's own, all on numbers that it reads.
//
//	define void @round() {
//	  %n1 = call i64 @next()
//	  %in1 = trunc i64 %n1 to i32
//	  call void @f(i32 %in1)
type harness struct {
	module            *ir.Module // without the functions that text defines
	text              strings.Builder
	round, next, data string

	globals []string
	values  int
}

func newHarness(m *ir.Module, concerned []string) *harness {
	m = m.Fork()
	for _, f := range m.Funcs() {
		if f.Defined && !slices.Contains(concerned, f.Name) {
			m.SetFunc(compose.Declaration(f))
		}
	}
	compose.KeepReachable(m, concerned...)
	m.Triple = "" // the programs are for whoever runs them
	m.RemoveDirectives(func(d *ir.Directive) bool { return strings.HasPrefix(d.Text(), "target triple") })
	h := &harness{module: m, round: compose.UnusedName(m, "round"), next: compose.UnusedName(m, "next"), data: compose.UnusedName(m, "data")}
	h.writeRound()
	for _, f := range m.Funcs() {
		if !f.Defined && !strings.HasPrefix(f.Name, "llvm.") {
			h.writeStandIn(f)
			m.RemoveFunc(f.Name)
		}
	}
	for _, g := range m.Globals() {
		if g.Init == nil {
			compose.Variable(m, g.Name, ir.Zero(g.Elem))
		}
	}
	return h
}

func (h *harness) line(format string, args ...any) { fmt.Fprintf(&h.text, format+"\n", args...) }

func (h *harness) pointerTo(t string) string {
	if h.module.Scope.TypedPointers() {
		return t + "*"
	}
	return "ptr"
}

// read returns a value of any type, which is the next number if the type can hold one.
func (h *harness) read(t *ir.Type) string {
	op := "trunc"
	switch {
	case t.Kind == ir.PointerKind:
		op = "inttoptr"
	case t.Kind == ir.FloatKind:
		op = "sitofp"
	case t.Kind != ir.IntKind:
		return "zeroinitializer"
	case t.Bits > 64:
		op = "sext"
	}
	h.values++
	if h.line("  %%n%d = call i64 @%s()", h.values, h.next); t.IsInt(64) {
		return fmt.Sprint("%n", h.values)
	}
	h.line("  %%in%d = %s i64 %%n%[1]d to %[3]s", h.values, op, t)
	return fmt.Sprint("%in", h.values)
}

func (h *harness) writeStandIn(f *ir.Function) {
	var params []string
	for _, p := range f.Params {
		params = append(params, p.Typ.String())
	}
	if f.Variadic {
		params = append(params, "...")
	}
	h.line("define %s %s @%s(%s) noinline {\nentry:", convention(f), f.Result, ir.Quote(f.Name), strings.Join(params, ", "))
	if f.Result.Kind == ir.VoidKind {
		h.line("  ret void\n}")
	} else {
		h.line("  ret %s %s\n}", f.Result, h.read(f.Result))
	}
}

func convention(f *ir.Function) ir.Words {
	return f.Prefix.Without(func(word string) bool { return !strings.HasSuffix(word, "cc") })
}

func (h *harness) writeRound() {
	h.line("define void @%s() noinline {\nentry:", h.round)
	for _, g := range h.module.Globals() {
		address := ir.GlobalRef(h.module.Scope.PointerTo(g.Elem, 0), g.Name)
		if load := h.loadFrom(func(base ir.Value) bool { return ir.SameValue(base, address) }); load != nil && g.Keyword == "global" {
			if g.Elem.Kind == ir.ArrayKind {
				h.fill(ir.Ref(address), g.Elem, min(g.Elem.Len, filledElements))
			} else {
				h.line("  store %s %s, %s %s", g.Elem, h.read(g.Elem), address.Typ, ir.Ref(address))
			}
		}
	}
	for _, f := range h.module.Funcs() {
		if !f.Defined || h.hasOnlyItsCallers(f) {
			continue
		}
		var args []string
		for _, p := range f.Params {
			args = append(args, p.Typ.String()+" "+h.argument(f, p))
		}
		result := ""
		if h.values++; f.Result.Kind != ir.VoidKind {
			result = fmt.Sprint("%result", h.values, " = ")
		}
		h.line("  %scall %s %s @%s(%s) noinline", result, convention(f), f.Type(), ir.Quote(f.Name), strings.Join(args, ", "))
	}
	h.line("  ret void\n}")
}

// hasOnlyItsCallers reports whether a pass may rely on the calls of a function that it sees.
func (h *harness) hasOnlyItsCallers(callee *ir.Function) bool {
	return ir.IsLocal(callee.Linkage()) && h.find(func(in *ir.Instr) bool { return in.CalleeName() == callee.Name && in.Block.Func != callee }) != nil
}

func (h *harness) find(wanted func(*ir.Instr) bool) *ir.Instr {
	for _, f := range h.module.Funcs() {
		for in := range f.Instrs() {
			if wanted(in) {
				return in
			}
		}
	}
	return nil
}

func (h *harness) loadFrom(isBase func(ir.Value) bool) *ir.Instr {
	return h.find(func(in *ir.Instr) bool { return in.Op == ir.OpLoad && isBase(edit.Base(in.Args[0])) })
}

// argument gives a pointer an array of its own, unless it is only compared.
func (h *harness) argument(f *ir.Function, p *ir.Param) string {
	isAccessed := h.find(func(in *ir.Instr) bool { return in.Op != ir.OpICmp && slices.Contains(in.Args, ir.Value(p)) }) != nil
	if p.Typ.String() != "ptr" || !isAccessed {
		return h.read(p.Typ)
	}
	const elements = 256
	array := &ir.Type{Kind: ir.ArrayKind, Len: elements, Elem: ir.I64}
	load := h.loadFrom(func(base ir.Value) bool {
		walker, isInstr := base.(*ir.Instr)
		return base == ir.Value(p) || isInstr && walker.Block.Func == f && slices.Contains(walker.Args, ir.Value(p))
	})
	address := "@" + ir.Quote(compose.UnusedName(h.module, f.Name+"."+p.Name))
	if load != nil {
		array.Elem = load.Typ
		if load.Args[0] == ir.Value(p) && h.find(func(in *ir.Instr) bool { return in.Op == ir.OpGEP && in.Args[0] == ir.Value(p) }) == nil {
			h.line("  store %s %s, ptr %s", load.Typ, h.read(load.Typ), address)
		} else {
			h.fill(address, array, filledElements)
		}
	}
	h.globals = append(h.globals, fmt.Sprintf("%s = global %s zeroinitializer", address, array))
	return address
}

func (h *harness) fill(address string, array *ir.Type, n int) {
	for i := range n {
		h.line("  store %s %s, %s getelementptr (%s, %s %s, i64 0, i64 %d)",
			array.Elem, h.read(array.Elem), h.pointerTo(array.Elem.String()), array, h.pointerTo(array.String()), address, i)
	}
}

func (h *harness) parse(rest string) (*ir.Module, error) {
	m, err := ir.Parse(h.module.File, strings.Join(slices.Concat(h.globals, []string{h.module.String(), h.text.String(), rest}), "\n"))
	if err == nil {
		err = m.LoadAll()
	}
	if err != nil {
		return nil, err
	}
	for _, f := range m.Funcs() {
		f.Renumber() // so that it is printed in the usual layout
	}
	return m, nil
}

// open returns the module with nothing behind its reader, so that a search makes the numbers up.
func (h *harness) open() (*ir.Module, error) {
	return h.parse("declare i64 @" + h.next + "() nounwind\n")
}

const driver = `
@DATA = global ARRAY [NUMBERS]
@DATA.position = global i64 0

define i64 @NEXT() noinline {
entry:
  %at = load i64, WORDPTR @DATA.position
  %after = add i64 %at, 1
  store i64 %after, WORDPTR @DATA.position
  %address = getelementptr ARRAY, TABLEPTR @DATA, i64 0, i64 %at
  %number = load i64, WORDPTR %address
  ret i64 %number
}

define i32 @main() {
entry:
  br label %drive
drive:
  %k = phi i64 [ 0, %entry ], [ %k.next, %drive ]
  call void @ROUND()
  %k.next = add i64 %k, 1
  %again = icmp ult i64 %k.next, TIMES
  br i1 %again, label %drive, label %done
done:
  ret i32 0
}
`

// program returns the module with a main that runs some rounds on the numbers.
func (h *harness) program(rounds uint64, numbers []int64) (*ir.Module, error) {
	elements := make([]string, len(numbers))
	for i, n := range numbers {
		elements[i] = fmt.Sprint("i64 ", n)
	}
	array := fmt.Sprintf("[%d x i64]", len(numbers))
	return h.parse(strings.NewReplacer(
		"DATA", h.data, "NEXT", h.next, "ROUND", h.round, "TIMES", fmt.Sprint(rounds), "NUMBERS", strings.Join(elements, ", "),
		"ARRAY", array, "TABLEPTR", h.pointerTo(array), "WORDPTR", h.pointerTo("i64"),
	).Replace(driver))
}
