package carve

import (
	"math"
	"slices"
	"strconv"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/pass/edit"
	"weighbridge/internal/profile"
	"weighbridge/internal/reduce/compose"
)

const (
	// rebuildDepth is how far arithmetic from outside the region is copied, so that its conditions stay related.
	rebuildDepth  = 2
	maxSunkArgs   = 2
	addressStride = 64 // between the numbers that stand for addresses
)

// copyCode copies a block inside the region.
func (x *cutter) copyCode(old *ir.Block) {
	b := x.blocks[old]
	for _, in := range old.Instrs {
		switch {
		case in.Op == ir.OpPhi:
			phi := &ir.Instr{Op: ir.OpPhi, Name: in.Name, Unnamed: in.Unnamed, Typ: in.Typ}
			x.values[in] = phi
			b.Append(phi)
		case edit.IsAnnotation(in) || in.Op == ir.OpAlloca || in.Op.IsTerminator() && in.Call == nil:
		case x.isKept(in):
			x.copyInstr(in, b, 0)
		default:
			x.replaceByEffect(in, b)
		}
	}
	x.copyTerminator(old.Term(), b)
}

// isKept reports whether an instruction needs nothing that was left out.
func (x *cutter) isKept(in *ir.Instr) bool {
	switch {
	case in.Op == ir.OpCall && in.CallsIntrinsic():
		return in.Typ.Kind != ir.VoidKind && in.Typ.Kind != ir.PointerKind && !slices.ContainsFunc(in.CallArgs(), func(arg ir.Value) bool {
			kind := arg.Type().Scalar().Kind
			return kind != ir.IntKind && kind != ir.FloatKind
		})
	case in.Op == ir.OpCall || in.Op == ir.OpInvoke:
		return x.called[in.CalleeName()] && !in.Elem.Variadic
	case in.Op == ir.OpLoad || in.Op == ir.OpStore:
		loadsPointer := in.Typ.Kind == ir.PointerKind && !x.isNamedMemory(in.Args[0])
		return x.options.Memory == Cells || x.options.Memory == Arena && !loadsPointer
	}
	return edit.IsPure(in)
}

func (x *cutter) copyInstr(old *ir.Instr, b *ir.Block, depth int) {
	in := old.Clone()
	in.Meta = nil
	if in.Rare != nil {
		in.Records = nil
	}
	args := in.Args
	if in.Call != nil {
		args = in.CallArgs()
		in.Op, in.Blocks, in.Flags, in.Args = ir.OpCall, nil, "", append(args, in.Callee())
		in.Call = &ir.Call{ArgAttrs: make([]ir.Words, len(args))}
	} else if in.Op == ir.OpGEP || depth > 0 {
		in.Flags = "" // its pointer may now be a mere number, or the tests that kept its promises are gone
	}
	for i, arg := range args {
		if isAccess := in.Op == ir.OpLoad || in.Op == ir.OpStore; isAccess && x.options.Memory == Cells && i == len(args)-1 && !x.isNamedMemory(arg) {
			in.Args[i], in.Tail = x.cell(old), ""
		} else {
			in.Args[i] = x.valueAt(arg, depth)
		}
	}
	if counts := x.arms[old]; counts != nil && profile.Sum(counts) > 0 {
		x.arms[in], x.cold[in] = counts, []bool{counts[0] == 0, counts[1] == 0}
	}
	x.values[old] = in
	insertLast(b, in)
}

// isNamedMemory reports whether an address is plainly within an alloca or a variable.
func (x *cutter) isNamedMemory(address ir.Value) bool {
	for {
		in, ok := address.(*ir.Instr)
		if !ok {
			k, ok := address.(*ir.Const)
			return ok && x.isData(k)
		} else if in.Op != ir.OpGEP && in.Op != ir.OpBitCast {
			return in.Op == ir.OpAlloca
		}
		address = in.Args[0]
	}
}

// cell returns a variable that stands for what a load or store accesses. Accesses
// through one pointer share it, which is what passes that remove loads look for.
func (x *cutter) cell(access *ir.Instr) *ir.Const {
	t := access.Typ
	if access.Op == ir.OpStore {
		t = access.Args[0].Type()
	}
	key := t.String() + describeAddress(access.Args[len(access.Args)-1])
	if x.cells[key] == nil {
		x.cells[key] = x.variable("cell"+strconv.Itoa(len(x.cells)), t)
	}
	return x.cells[key]
}

func describeAddress(address ir.Value) string {
	in, ok := address.(*ir.Instr)
	if !ok || in.Op != ir.OpGEP {
		return ir.Ref(address)
	}
	text := in.Elem.String()
	for _, arg := range in.Args {
		text += " " + ir.Ref(arg)
	}
	return text
}

// replaceByEffect stands in for a call or an access by a use of its operands, and an input for its result.
func (x *cutter) replaceByEffect(in *ir.Instr, b *ir.Block) {
	var used []ir.Value
	if in.Op == ir.OpStore {
		used = in.Args[:1]
	} else if in.Op != ir.OpLoad {
		for _, arg := range in.Args {
			if def, ok := arg.(*ir.Instr); ok && x.inside[def.Block] && def.Op != ir.OpAlloca && len(used) < maxSunkArgs {
				used = append(used, arg)
			}
		}
	}
	if used == nil && (in.Op != ir.OpLoad || in.Flags != "") {
		used = []ir.Value{ir.NewInt(ir.I32, int64(in.Index))}
	}
	for _, v := range used {
		b.Append(x.sink(x.value(v)))
	}
	if in.Typ.Kind != ir.VoidKind {
		x.values[in] = x.input(b, nameOf(in), in.Typ)
	}
}

func nameOf(in *ir.Instr) string {
	if in.Unnamed {
		return "x"
	}
	return in.Name
}

func (x *cutter) value(v ir.Value) ir.Value { return x.valueAt(v, 0) }

// valueAt returns what stands for v, and makes it if v was defined outside.
func (x *cutter) valueAt(v ir.Value, depth int) ir.Value {
	if k, ok := v.(*ir.Const); ok {
		return x.constant(k)
	}
	if known := x.values[v]; known != nil {
		return known
	}
	def, ok := v.(*ir.Instr)
	if !ok {
		return v
	}
	home := x.blocks[x.keptAbove(def.Block)]
	switch {
	case home == nil:
		return ir.Zero(v.Type())
	case def.Op == ir.OpAlloca && x.options.Memory != Inputs:
		slot := &ir.Instr{Op: ir.OpAlloca, Name: def.Name, Unnamed: def.Unnamed, Typ: def.Typ, Elem: def.Elem}
		x.f.Blocks[0].Insert(0, slot, compose.Store(ir.Zero(def.Elem), slot))
		x.values[v] = slot
	case def.Op == ir.OpAlloca:
		x.values[v] = x.address("%"+def.Name, def.Typ)
	case edit.CanSpeculate(def) && def.Op != ir.OpSelect && (depth < rebuildDepth || def.Op == ir.OpGEP && x.options.Memory != Inputs):
		x.copyInstr(def, home, depth+1)
	default:
		x.values[v] = x.input(home, nameOf(def), def.Typ)
	}
	return x.values[v]
}

// constant replaces the addresses of symbols that are not kept by numbers.
func (x *cutter) constant(k *ir.Const) ir.Value {
	mentionsSymbol := false
	k.Walk(func(k *ir.Const) {
		mentionsSymbol = mentionsSymbol || k.Kind == ir.GlobalConst || k.Kind == ir.BlockConst
	})
	switch {
	case !mentionsSymbol || x.options.Memory != Inputs && x.isData(k):
		return k
	case k.Typ.Kind == ir.PointerKind:
		return x.address(ir.Ref(k), k.Typ)
	}
	return ir.Zero(k.Typ)
}

func (c *carver) address(of string, t *ir.Type) *ir.Const {
	if c.addresses[of] == 0 {
		c.addresses[of] = int64(len(c.addresses)+1) * addressStride
	}
	return numberAs(t, c.addresses[of])
}

// numberAs returns a constant of any type, which is n if the type can hold a number.
func numberAs(t *ir.Type, n int64) *ir.Const {
	switch {
	case t.Kind == ir.IntKind:
		return ir.NewInt(t, n)
	case t.Kind == ir.PointerKind && n != 0:
		return &ir.Const{Kind: ir.ExprConst, Typ: t, Expr: &ir.Instr{Op: ir.OpIntToPtr, Typ: t, Args: []ir.Value{ir.NewInt(ir.I64, n)}}}
	case t.Equal(ir.Double):
		return &ir.Const{Kind: ir.FloatConst, Typ: t, Bits: math.Float64bits(float64(n))}
	case t.Equal(ir.Float):
		return &ir.Const{Kind: ir.FloatConst, Typ: t, Bits: uint64(math.Float32bits(float32(n)))}
	}
	return ir.Zero(t)
}

// input returns a placeholder for a value that the driver will give.
func (x *cutter) input(b *ir.Block, name string, t *ir.Type) ir.Value {
	in := &ir.Instr{Op: ir.OpFreeze, Name: name, Typ: t}
	x.inputs[in] = true
	insertLast(b, in)
	return in
}

// settleInputs makes each input that is used a parameter. Where it must differ from
// one trip of a loop to the next, or the signature must stay, it is read from a tape.
func (x *cutter) settleInputs() {
	edges := cfg.New(x.f).Edges()
	inCycle := make([]bool, len(edges))
	for _, component := range cfg.SCCs(edges) {
		for _, b := range component {
			inCycle[b] = cfg.Cyclic(edges, component)
		}
	}
	live := x.liveInstrs()
	with := map[ir.Value]ir.Value{}
	for _, b := range x.f.Blocks {
		old := b.Instrs
		b.Instrs = nil
		for _, in := range old {
			switch {
			case !live[in]:
			case !x.inputs[in]:
				b.Append(in)
			case inCycle[b.Index] || x.part.Called:
				with[in] = x.readTape(b, in.Name, in.Typ)
			default:
				with[in] = x.addParam(in.Name, false, in.Typ)
			}
		}
	}
	x.f.ReplaceUses(with)
	x.f.Renumber()
}

// liveInstrs keeps unused selects too, since one may be the site.
func (x *cutter) liveInstrs() map[*ir.Instr]bool {
	live := map[*ir.Instr]bool{}
	var work []*ir.Instr
	for in := range x.f.Instrs() {
		if edit.HasEffect(in) || in.Op == ir.OpSelect {
			live[in], work = true, append(work, in)
		}
	}
	for ; len(work) > 0; work = work[1:] {
		for _, arg := range work[0].Args {
			if def, ok := arg.(*ir.Instr); ok && !live[def] {
				live[def], work = true, append(work, def)
			}
		}
	}
	return live
}

func (x *cutter) readTape(b *ir.Block, name string, t *ir.Type) ir.Value {
	op := ir.OpTrunc
	switch {
	case t.Kind == ir.PointerKind:
		op = ir.OpIntToPtr
	case t.Kind == ir.FloatKind:
		op = ir.OpSIToFP
	case t.Kind != ir.IntKind:
		return ir.Zero(t)
	case t.Bits > 64:
		op = ir.OpSExt
	}
	x.usesTape = true
	next := compose.Call(&ir.Function{Name: x.fresh(nextName), Result: ir.I64, Scope: x.out.Scope})
	b.Append(next)
	if t.IsInt(64) {
		next.Name = name
		return next
	}
	next.Name = "input"
	value := &ir.Instr{Op: op, Name: name, Typ: t, Args: []ir.Value{next}}
	if op == ir.OpIntToPtr && x.options.Memory == Arena {
		value.Op, value.Elem, value.Args = ir.OpGEP, ir.I64, []ir.Value{x.arena(), next}
	}
	b.Append(value)
	return value
}
