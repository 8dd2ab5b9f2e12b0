package native

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// selfRef stands for a body's own symbol, which is known only when its text is.
const selfRef = "@wb.self"

// instrumenter prints one function with counters, and without all that code generation can do without.
type instrumenter struct {
	*writer
	f        *ir.Function
	counters string // the symbol of the function's first counter
	atomic   bool
	calls    *callCounters // nil if none is counted
	naked    bool          // the body is assembly, with no room for anything else
	slots    int           // handed out so far, in the order of profile.Sites

	// arms holds the blocks that count a switch's or an indirectbr's edges, in order.
	arms map[edge][]*ir.Block
}

type edge struct{ from, to *ir.Block }

// instrument returns the text of a definition, and the number of its counters.
func (p *planner) instrument(m *ir.Module, f *ir.Function, s *symbol, calls *callCounters) (fragment, int, error) {
	x := &instrumenter{
		writer: p.newWriter(m, f.Scope), f: f, counters: s.counters(), atomic: p.atomic, calls: calls,
		naked: f.Attrs().Has("naked"), slots: 1, arms: map[edge][]*ir.Block{},
	}
	x.needs.add(
		need{x.counters, x.counters + " = external hidden global i64\n"},
		need{"@llvm.trap", "declare void @llvm.trap()\n"},
	)
	for _, b := range f.Blocks {
		if term := b.Term(); term.Op == ir.OpSwitch || term.Op == ir.OpIndirectBr {
			for i, to := range term.Blocks {
				x.arms[edge{b, to}] = append(x.arms[edge{b, to}], armBlock(b, i))
			}
		}
	}
	x.out.Grow(f.TextSize() + f.TextSize()/2)
	x.header()
	for _, b := range f.Blocks {
		x.put(b.Ref()[1:], ":\n")
		if b.Index == 0 {
			x.count(x.counter(0), 0)
		}
		for _, in := range b.Instrs {
			x.instrWithCalls(in)
		}
	}
	x.raw("}\n")
	return x.fragment(), x.slots, x.err
}

// isStub reports whether a loaded definition can only trap.
func isStub(f *ir.Function) bool { return f.Blocks[0].Instrs[0].Op == ir.OpUnreachable }

func armBlock(from *ir.Block, arm int) *ir.Block {
	return &ir.Block{Name: "wb.arm." + strconv.Itoa(from.Index) + "." + strconv.Itoa(arm)}
}

func (x *instrumenter) header() {
	params := make([]string, len(x.f.Params))
	for i, p := range x.f.Params {
		params[i] = string(ir.Words(p.Typ.String()).With(paramAttrs(p.Attrs))) + " " + ir.Ref(p)
	}
	text := signature(x.f, selfRef, params)
	x.needTypesIn(x.scope, text)
	sameProcessor := x.target.isHost(x.module.Triple)
	attrs := x.f.Attrs().Without(func(name string) bool { return !shapesCode(name) && (!sameProcessor || !namesProcessor(name)) })
	x.raw("define hidden %s %s", text, attrs)
	for _, extra := range x.f.Extras {
		if extra.Keyword == "personality" {
			x.copy(" personality " + extra.Value.Typ.String() + " " + ir.Ref(extra.Value))
		}
	}
	x.raw(" {\n")
}

func (x *instrumenter) instr(original *ir.Instr) {
	if original.Op == ir.OpCall && isHint(original.CalleeName()) {
		return
	}
	x.readsAddress = x.readsAddress || engine.ReadsAddress(original)
	kind, arms := profile.SiteOf(original)
	slot := x.slots
	if x.slots += arms; kind == profile.Branch || kind == profile.Select {
		x.countCondition(original.Args[0], slot)
	}
	if x.copyAsRead(original) {
		return
	}
	in := *original
	in.Meta = nil
	if len(in.DebugRecords()) > 0 {
		in.Rare = &ir.Rare{Indices: in.Indices, Form: in.Form}
	}
	switch {
	case kind == profile.Switch || kind == profile.IndirectBr:
		x.countEdges(&in, slot)
		return
	case in.Op == ir.OpPhi && len(x.arms) > 0:
		x.redirect(&in)
	case in.Op == ir.OpUnreachable && !x.naked:
		x.raw("call void @llvm.trap()\n")
	case beginsSplit(&in):
		x.copy(fmt.Sprintf("%s = bitcast %s %s to %[2]s\n", ir.Ref(original), in.Typ, ir.Ref(in.Args[1])))
		return
	case in.Call != nil:
		x.stripCall(&in)
	}
	text := in.String()
	if in.Op == ir.OpCallBr { // in LLVM 14, `asm goto` takes the real addresses of its labels
		const address = "blockaddress("
		parts := strings.Split(text, address+ir.Ref(ir.GlobalRef(ir.Ptr, x.f.Name))+",")
		for _, part := range parts[:len(parts)-1] {
			x.copy(part)
			x.raw("%s%s,", address, selfRef)
		}
		text = parts[len(parts)-1]
	}
	x.copy(text)
	x.out.WriteByte('\n')
}

// copyAsRead spares printing for most instructions. It reports false for one that needs a change.
func (x *instrumenter) copyAsRead(in *ir.Instr) bool {
	text := x.f.TextOf(in)
	isEdited := in.Call != nil || in.Op == ir.OpPhi && len(x.arms) > 0 || in.Op.IsTerminator() && in.Op != ir.OpBr && in.Op != ir.OpRet
	if text == "" || isEdited || in.Rare != nil || strings.ContainsAny(text, "\n/") { // it may hold a comment
		return false
	}
	if namesNothing(in) {
		x.out.WriteString(text)
	} else {
		x.copy(text)
	}
	x.out.WriteByte('\n')
	return true
}

// namesNothing reports whether an instruction's text surely mentions no global and no named type.
func namesNothing(in *ir.Instr) bool {
	isPlain := func(t *ir.Type) bool { return t == nil || t.Name == "" && t.Elem == nil && t.Fields == nil }
	return isPlain(in.Typ) && isPlain(in.Elem) && !slices.ContainsFunc(in.Args, func(v ir.Value) bool {
		return !isPlain(v.Type()) || ir.IsConst(v) && ir.AsInt(v) == nil
	})
}

func (x *instrumenter) stripCall(in *ir.Instr) {
	call := *in.Call
	call.ArgAttrs = make([]ir.Words, len(call.ArgAttrs))
	for i, attrs := range in.Call.ArgAttrs {
		call.ArgAttrs[i] = paramAttrs(attrs)
	}
	if call.Attrs != "" {
		call.Attrs = x.scope.Expand(call.Attrs).Without(func(name string) bool { return !shapesCode(name) })
	}
	if in.Flags != "" {
		in.Flags = in.Flags.Without(describesSymbolOrResult)
	}
	// The fast instruction selector gives up on tail calls, and only these conventions promise them.
	if call.Marker == "tail" && !in.Flags.Has("tailcc") && !in.Flags.Has("swifttailcc") {
		call.Marker = ""
	}
	if in.Call = &call; isSplitID(in) {
		x.keepSplit(in)
	}
	// No node is printed, so an operand such as the !0 of llvm.read_register is written in place.
	for i, arg := range in.Args {
		if template, ok := arg.(*ir.Template); ok && len(template.Values) == 1 {
			if node, ok := template.Values[0].(*ir.Node); ok {
				in.Args = slices.Clone(in.Args)
				in.Args[i] = &ir.Template{Parts: []string{node.Text()}}
			}
		}
	}
}

// counter spells the address of a slot.
func (x *instrumenter) counter(slot int) string {
	return "getelementptr (i64, " + x.target.pointerTo("i64") + " " + x.counters + ", i64 " + strconv.Itoa(slot) + ")"
}

// count adds one to a counter. The slot makes the names unique.
func (x *instrumenter) count(address string, slot int) {
	pointer, n := x.target.pointerTo("i64"), strconv.Itoa(slot)
	switch {
	case x.naked:
	case x.atomic:
		x.put("%wb.old.", n, " = atomicrmw add ", pointer, " ", address, ", i64 1 monotonic, align 8\n")
	default:
		x.put("%wb.old.", n, " = load i64, ", pointer, " ", address, "\n")
		x.put("%wb.new.", n, " = add i64 %wb.old.", n, ", 1\n")
		x.put("store i64 %wb.new.", n, ", ", pointer, " ", address, "\n")
	}
}

// countCondition picks between two addresses. Unlike arithmetic, that stays in bounds when the condition is poison.
func (x *instrumenter) countCondition(condition ir.Value, slot int) {
	address := "%wb.at." + strconv.Itoa(slot)
	pointer := x.target.pointerTo("i64")
	x.put(address, " = select i1 ")
	x.copy(ir.Ref(condition))
	x.put(", ", pointer, " ", x.counter(slot), ", ", pointer, " ", x.counter(slot+1), "\n")
	x.count(address, slot)
}

// countEdges prints a switch or an indirectbr with a counting block on each edge.
func (x *instrumenter) countEdges(in *ir.Instr, slot int) {
	targets := in.Blocks
	in.Blocks = make([]*ir.Block, len(targets))
	for i := range targets {
		in.Blocks[i] = armBlock(in.Block, i)
	}
	if in.Op == ir.OpSwitch {
		x.copy(in.String())
	} else {
		x.switchOnLabel(in, targets)
	}
	for i, to := range targets {
		x.raw("\n%s:\n", in.Blocks[i].Name)
		x.count(x.counter(slot+i), slot+i)
		x.raw("br label %s\n", to.Ref())
	}
}

// switchOnLabel prints an indirectbr as a switch on the numbers that stand for block addresses.
func (x *instrumenter) switchOnLabel(in *ir.Instr, targets []*ir.Block) {
	id := in.Block.Index
	x.raw("%%wb.label.%d = ptrtoint ", id)
	x.copy(in.Args[0].Type().String() + " " + ir.Ref(in.Args[0]))
	x.raw(" to i64\nswitch i64 %%wb.label.%[1]d, label %%wb.stray.%[1]d [\n", id)
	listed := map[*ir.Block]bool{}
	for i, to := range targets {
		if !listed[to] {
			x.raw("i64 %d, label %%%s\n", x.symbols.label(x.f.Name, to.Name), in.Blocks[i].Name)
		}
		listed[to] = true
	}
	x.raw("]\nwb.stray.%d:\ncall void @llvm.trap()\nunreachable\n", id)
}

// redirect makes a phi name the counting blocks in place of their switch's block.
func (x *instrumenter) redirect(phi *ir.Instr) {
	phi.Blocks = slices.Clone(phi.Blocks)
	taken := map[*ir.Block]int{}
	for i, from := range phi.Blocks {
		if arms := x.arms[edge{from, phi.Block}]; taken[from] < len(arms) {
			phi.Blocks[i] = arms[taken[from]]
			taken[from]++
		}
	}
}
