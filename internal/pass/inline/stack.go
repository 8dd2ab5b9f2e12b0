package inline

import (
	"slices"
	"strconv"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/pass/edit"
)

// isStaticAlloca reports whether in takes a fixed amount of stack, once for each entry.
func isStaticAlloca(in *ir.Instr, p *plan) bool {
	return in.Op == ir.OpAlloca && in.Block.Index == 0 && !in.Flags.Has("inalloca") && (len(in.Args) == 0 || ir.AsInt(p.of(in.Args[0])) != nil)
}

// prologue does what the call did beside jumping: it copies byval arguments, and
// arranges for the stack that the callee takes as it runs to be given back.
func (k *copier) prologue() {
	for i, param := range k.callee.f.Params {
		if t := byvalType(k.callee.f.Scope, param.Attrs); t != nil {
			k.args[i] = k.copyArgument(param, t, k.args[i])
		}
	}
	dynamic := func(in *ir.Instr) bool { return in.Op == ir.OpAlloca && !isStaticAlloca(in, k.plan) }
	if slices.ContainsFunc(k.plan.order, func(b *ir.Block) bool { return slices.ContainsFunc(b.Instrs, dynamic) }) {
		saved := k.callIntrinsic(k.first[0], k.spelling("llvm.stacksave", ".p0"), k.bytePointer())
		saved.Name = "savedstack"
		k.cleanups = append(k.cleanups, func(at *ir.Block) {
			k.callIntrinsic(at, k.spelling("llvm.stackrestore", ".p0"), ir.Void, saved)
		})
	}
}

func byvalType(scope *ir.Scope, attrs ir.Words) *ir.Type {
	text, found := attrs.Value("byval")
	if !found {
		return nil
	}
	t, _ := scope.ParseType(text)
	return t
}

func (k *copier) copyArgument(param *ir.Param, t *ir.Type, source ir.Value) ir.Value {
	written, _ := param.Attrs.Value("align")
	align, _ := strconv.Atoi(strings.Trim(written, "()"))
	slot := &ir.Instr{
		Op: ir.OpAlloca, Typ: param.Typ, Elem: t, Name: edit.Suffixed(param.Name, param.Unnamed, ".i"),
		Tail: ", align " + strconv.Itoa(max(align, k.layout.Align(t))),
	}
	k.hoist(slot)
	name, pointers := "llvm.memcpy.p0.p0.i64", []ir.Value{slot, source}
	if k.e.Func.Scope.TypedPointers() {
		name = "llvm.memcpy.p0i8.p0i8.i64"
		for i, pointer := range pointers {
			cast := &ir.Instr{Op: ir.OpBitCast, Typ: k.bytePointer(), Args: []ir.Value{pointer}}
			k.e.Append(k.first[0], cast)
			pointers[i] = cast
		}
	}
	k.callIntrinsic(k.first[0], name, ir.Void, pointers[0], pointers[1], ir.NewInt(ir.I64, int64(k.layout.Size(t))), ir.NewBool(false))
	return slot
}

// hoistAlloca moves the copy of a static alloca to the caller's entry. In a module that marks
// lifetimes it gets marks too, so that it can share its stack with other copies.
func (k *copier) hoistAlloca(in, alloca *ir.Instr) {
	k.records = alloca.TakeRecords()
	k.hoist(alloca)
	const start, end = "llvm.lifetime.start.p0", "llvm.lifetime.end.p0"
	declared := k.m.Func(start)
	if declared == nil || k.m.Func(end) == nil || !alloca.Typ.Equal(ir.Ptr) || alloca.Flags != "" || k.callee.marksLifetimes()[in.Index] {
		return
	}
	args := []ir.Value{alloca}
	if len(declared.Params) == 2 { // before LLVM 22
		args = []ir.Value{ir.NewInt(ir.I64, -1), alloca}
	}
	k.callIntrinsic(k.last[0], start, ir.Void, args...)
	k.cleanups = append(k.cleanups, func(at *ir.Block) { k.callIntrinsic(at, end, ir.Void, args...) })
}

// marksLifetimes tells, by Index, which allocas have lifetime marks already.
func (b *body) marksLifetimes() []bool {
	if b.marked == nil {
		b.marked = make([]bool, b.f.NumInstrs())
		for in := range b.f.Instrs() {
			if strings.HasPrefix(in.CalleeName(), "llvm.lifetime.") && len(in.CallArgs()) > 0 {
				if alloca, ok := edit.Base(in.CallArgs()[len(in.CallArgs())-1]).(*ir.Instr); ok {
					b.marked[alloca.Index] = true
				}
			}
		}
	}
	return b.marked
}

func (k *copier) bytePointer() *ir.Type { return k.e.Func.Scope.PointerTo(ir.I8, 0) }

// spelling returns the newer name of an intrinsic if the module uses it. Every LLVM reads the older one.
func (k *copier) spelling(name, suffix string) string {
	if k.m.Func(name+suffix) != nil {
		return name + suffix
	}
	return name
}

// callIntrinsic appends a call to a block, and declares the intrinsic if need be.
func (k *copier) callIntrinsic(at *ir.Block, name string, result *ir.Type, args ...ir.Value) *ir.Instr {
	f := &ir.Function{Name: name, Result: result, Scope: k.e.Func.Scope}
	for _, arg := range args {
		f.Params = append(f.Params, &ir.Param{Typ: arg.Type()})
	}
	if k.m.Func(name) == nil && !slices.ContainsFunc(k.declarations, func(g *ir.Function) bool { return g.Name == name }) {
		f.Renumber()
		k.declarations = append(k.declarations, f)
	}
	call := &ir.Instr{
		Op: ir.OpCall, Typ: result, Elem: f.Type(), Call: &ir.Call{ArgAttrs: make([]ir.Words, len(args))},
		Args: append(slices.Clone(args), ir.GlobalRef(ir.Ptr, name)), Meta: edit.LocationOf(k.site.call),
	}
	k.e.Append(at, call)
	return call
}
