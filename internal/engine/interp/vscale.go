package interp

import (
	"slices"
	"strconv"
	"strings"

	"weighbridge/internal/ir"
)

// vscaleRange returns the values of vscale that a function allows; high is 0 if there is no limit.
func vscaleRange(f *ir.Function) (low, high int) {
	const name = "vscale_range"
	attrs := f.Attrs()
	if !strings.Contains(string(attrs), name) {
		return 1, 0
	}
	text, _ := attrs.Value(name)
	first, second, both := strings.Cut(text, ",")
	low, _ = strconv.Atoi(strings.TrimSpace(first))
	if high = low; both {
		high, _ = strconv.Atoi(strings.TrimSpace(second))
	}
	return max(low, 1), high
}

// mentionsScalable looks no deeper than arrays and a struct's own fields, which is as deep as the usual scalable types go.
func mentionsScalable(t *ir.Type) bool {
	for t != nil && t.Kind == ir.ArrayKind {
		t = t.Elem
	}
	return t != nil && (t.Scalable || slices.ContainsFunc(t.Fields, func(field *ir.Type) bool { return field.Scalable }))
}

func usesVScale(f *ir.Function) bool {
	for in := range f.Instrs() {
		scalableArg := slices.ContainsFunc(in.Args, func(v ir.Value) bool { return mentionsScalable(v.Type()) })
		if scalableArg || mentionsScalable(in.Typ) || mentionsScalable(in.Elem) || strings.HasPrefix(in.CalleeName(), "llvm.vscale") {
			return true
		}
	}
	return slices.ContainsFunc(f.Params, func(p *ir.Param) bool { return mentionsScalable(p.Typ) })
}

// vscale is the factor by which scalable vectors are longer than their types say.
type vscale int

// fix returns f, or a copy in which each scalable vector is a fixed one. With a vscale of 2:
//
//	%v = load <vscale x 4 x i32>, ptr %p   ->   %v = load <8 x i32>, ptr %p
func (n vscale) fix(f *ir.Function) *ir.Function {
	if !usesVScale(f) {
		return f
	}
	if _, high := vscaleRange(f); high != 0 && int(n) > high {
		unsupported("@%s with a vscale of %d, which another function needs", f.Name, n)
	}
	f = f.Clone()
	f.Result = n.fixType(f.Result)
	for _, p := range f.Params {
		p.Typ = n.fixType(p.Typ)
	}
	for in := range f.Instrs() {
		n.scaleIndex(in)
	}
	for in := range f.Instrs() {
		n.fixInstr(in)
	}
	return f
}

// scaleIndex rewrites the position of a scalable part of a vector, which counts in units of vscale.
func (n vscale) scaleIndex(in *ir.Instr) {
	name, part := withoutTypes(in.CalleeName()), in.Typ
	if strings.HasSuffix(name, "vector.insert") && len(in.CallArgs()) == 3 {
		part = in.Args[1].Type()
	} else if !strings.HasSuffix(name, "vector.extract") || len(in.CallArgs()) != 2 {
		return
	}
	last := len(in.CallArgs()) - 1
	if index := ir.AsInt(in.Args[last]); index != nil && part.Scalable {
		in.Args[last] = ir.NewInt(index.Typ, index.Signed()*int64(n))
	}
}

func (n vscale) fixInstr(in *ir.Instr) {
	in.Typ, in.Elem = n.fixType(in.Typ), n.fixType(in.Elem)
	for i, arg := range in.Args {
		if c, ok := arg.(*ir.Const); ok && (mentionsScalable(c.Typ) || c.Expr != nil) {
			fixed := *c
			if fixed.Typ = n.fixType(c.Typ); c.Expr != nil {
				fixed.Expr = c.Expr.Clone()
				n.fixInstr(fixed.Expr)
			}
			in.Args[i] = &fixed
		}
	}
}

func (n vscale) fixType(t *ir.Type) *ir.Type {
	if t == nil || !mentionsScalable(t) && !mentionsScalable(t.Elem) {
		return t
	}
	fixed := *t
	if t.Scalable {
		fixed.Scalable, fixed.Len = false, t.Len*int(n)
	}
	fixed.Elem, fixed.Fields = n.fixType(t.Elem), slices.Clone(t.Fields)
	for i, field := range t.Fields {
		fixed.Fields[i] = n.fixType(field)
	}
	return &fixed
}
