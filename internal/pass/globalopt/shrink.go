// Package globalopt turns internal globals that only ever hold two values into an i1.
package globalopt

import (
	"fmt"
	"slices"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/pass/edit"
	"weighbridge/internal/step"
)

// flag is a global that has been seen to hold only its initial value and one other.
type flag struct {
	global *ir.Global
	other  *ir.Const // nil until a store of it is seen
	loaded bool
	users  []*ir.Function
}

// Shrink makes each two-valued global of m an i1 that says whether it holds its
// second value. Loads become selects, which have no weights yet.
func Shrink(m *ir.Module, open func(*ir.Function) *edit.Editor) []step.Change {
	flags := findFlags(m)
	editors := make(map[*ir.Function]*edit.Editor)
	for _, found := range flags {
		for _, f := range found.users {
			if editors[f] == nil {
				editors[f] = open(f)
			}
		}
	}
	var changes []step.Change
	for _, f := range m.Funcs() {
		if e := editors[f]; e != nil {
			rewriteAccesses(e, flags)
			changes = append(changes, e.Finish())
			m.SetFunc(e.Func)
		}
	}
	for _, found := range flags {
		m.SetGlobal(found.shrunk())
	}
	return changes
}

func mayShrink(g *ir.Global) bool {
	tail := ir.Words(g.Tail)
	return g.Keyword == "global" && ir.IsLocal(g.Linkage()) && !g.Prefix.Has("externally_initialized") &&
		g.Elem.Kind == ir.IntKind && g.Elem.Bits > 1 && strings.HasPrefix(g.Elem.Keyword, "i") && initial(g) != nil &&
		!tail.Has("section") && !tail.Has("comdat")
}

// initial returns the integer that a global starts with, or nil.
func initial(g *ir.Global) *ir.Const {
	switch {
	case g.Init == nil:
		return nil
	case g.Init.Kind == ir.ZeroConst:
		return ir.Zero(g.Elem)
	}
	return ir.AsInt(g.Init)
}

// findFlags returns the globals whose address is only used to load them whole, and to store one of two constants.
func findFlags(m *ir.Module) map[string]*flag {
	flags := make(map[string]*flag)
	for _, g := range m.Globals() {
		if mayShrink(g) {
			flags[g.Name] = &flag{global: g}
		}
	}
	escapes := func(c *ir.Const) {
		if c.Kind == ir.GlobalConst {
			delete(flags, c.Name)
		}
	}
	for _, g := range m.Globals() {
		if g.Init != nil {
			g.Init.Walk(escapes)
		}
	}
	for _, named := range m.AllNamed() { // such as the sanitizers' lists, which give the global's type
		for _, node := range named.Nodes {
			dropMentioned(flags, node.Text())
		}
	}
	for _, f := range m.Funcs() {
		for _, extra := range f.Extras {
			extra.Value.Walk(escapes)
		}
		for in := range f.Instrs() {
			noteUses(flags, f, in, escapes)
		}
	}
	for name, found := range flags {
		if found.other == nil || !found.loaded {
			delete(flags, name)
		}
	}
	return flags
}

func noteUses(flags map[string]*flag, f *ir.Function, in *ir.Instr, escapes func(*ir.Const)) {
	args := in.Args
	if found := accessed(flags, in); found != nil && found.admit(in) {
		args = args[:len(args)-1]
		if len(found.users) == 0 || found.users[len(found.users)-1] != f {
			found.users = append(found.users, f)
		}
	}
	for _, arg := range args {
		switch arg := arg.(type) {
		case *ir.Const:
			arg.Walk(escapes)
		case *ir.Template:
			dropMentioned(flags, strings.Join(arg.Parts, ""))
		}
	}
	if in.Op == ir.OpUnknown {
		dropMentioned(flags, in.Form)
	}
}

// dropMentioned gives up on the globals that are named in text which is only carried along.
func dropMentioned(flags map[string]*flag, text string) {
	ir.GlobalsIn(text, func(name string) { delete(flags, name) })
}

// accessed returns the flag that a plain load or store addresses, or nil.
func accessed(flags map[string]*flag, in *ir.Instr) *flag {
	if edit.IsPlainAccess(in) {
		if address, ok := in.Args[len(in.Args)-1].(*ir.Const); ok && address.Kind == ir.GlobalConst {
			return flags[address.Name]
		}
	}
	return nil
}

// admit takes note of a load or store, and reports whether the global may still shrink.
func (f *flag) admit(in *ir.Instr) bool {
	if in.Op == ir.OpLoad {
		f.loaded = true
		return in.Typ.Equal(f.global.Elem)
	}
	if !in.Args[0].Type().Equal(f.global.Elem) {
		return false
	}
	if load, ok := in.Args[0].(*ir.Instr); ok { // storing what it held before adds no value
		return load.Op == ir.OpLoad && ir.SameValue(load.Args[0], in.Args[1])
	}
	stored := ir.AsInt(in.Args[0])
	if stored == nil || ir.SameValue(stored, initial(f.global)) {
		return stored != nil
	}
	if f.other == nil {
		f.other = stored
	}
	return ir.SameValue(stored, f.other)
}

func rewriteAccesses(e *edit.Editor, flags map[string]*flag) {
	var loads, stores []*ir.Instr
	for in := range e.Func.Instrs() {
		switch {
		case accessed(flags, in) == nil:
		case in.Op == ir.OpLoad:
			loads = append(loads, in)
		default:
			stores = append(stores, in)
		}
	}
	bits := make(map[ir.Value]ir.Value, len(loads))
	widened := make(map[*ir.Instr]*ir.Instr, len(loads))
	for _, load := range loads {
		widened[load] = accessed(flags, load).widen(load)
	}
	e.InsertAfter(widened)
	for _, load := range loads {
		value := widened[load]
		e.ReplaceUses(load, value)
		e.SetArg(value, 0, load)
		load.Typ, load.Name = ir.I1, edit.Suffixed(load.Name, load.Unnamed, ".b")
		narrowAccess(e, load)
		bits[value] = load
	}
	for _, store := range stores {
		bit, copied := bits[store.Args[0]]
		if !copied {
			bit = ir.NewBool(ir.SameValue(store.Args[0], accessed(flags, store).other))
		}
		e.SetArg(store, 0, bit)
		narrowAccess(e, store)
	}
}

// widen returns the instruction that rebuilds a load's value from the bit, which is to be its first operand.
func (f *flag) widen(load *ir.Instr) *ir.Instr {
	value := &ir.Instr{Op: ir.OpSelect, Typ: load.Typ, Name: load.Name, Unnamed: load.Unnamed, Meta: edit.LocationOf(load)}
	value.Args = []ir.Value{ir.Poison(ir.I1), f.other, initial(f.global)}
	if ir.SameValue(value.Args[1], ir.NewInt(load.Typ, 1)) && ir.SameValue(value.Args[2], ir.Zero(load.Typ)) {
		value.Op, value.Args = ir.OpZExt, slices.Clip(value.Args[:1])
	}
	return value
}

// narrowAccess drops what a load or store said of the wide type.
func narrowAccess(e *edit.Editor, in *ir.Instr) {
	in.Tail, in.Meta = ", align 1", edit.LocationOf(in)
	last := len(in.Args) - 1
	if address := in.Args[last].(*ir.Const); address.Typ.Elem != nil {
		typed := &ir.Type{Kind: ir.PointerKind, AddrSpace: address.Typ.AddrSpace, Elem: ir.I1}
		e.SetArg(in, last, ir.GlobalRef(typed, address.Name))
	}
}

func (f *flag) shrunk() *ir.Global {
	g := f.global.Clone()
	g.Elem, g.Init, g.Meta = ir.I1, ir.NewBool(false), nil
	for _, attachment := range f.global.Meta {
		if variable := attachment.Node.Field("var").Node; attachment.Kind == "dbg" && variable != nil && f.global.Elem.Bits <= 64 {
			g.Meta = append(g.Meta, ir.Attachment{Kind: "dbg", Node: f.describe(variable)})
		}
	}
	return g
}

// describe tells a debugger how to get the source variable from the bit.
func (f *flag) describe(variable *ir.Node) *ir.Node {
	first := initial(f.global).Bits
	return ir.NewNode(fmt.Sprintf("!DIGlobalVariableExpression(var: %s, expr: !DIExpression(DW_OP_deref_size, 1, "+
		"DW_OP_constu, %d, DW_OP_mul, DW_OP_constu, %d, DW_OP_plus, DW_OP_stack_value))", ir.NodeHole, f.other.Bits-first, first), variable)
}
