package interp

import (
	"math"
	"strconv"
	"strings"

	"weighbridge/internal/ir"
)

// promise is what attributes or metadata say of a value.
type promise struct {
	noUndef, nonNull bool
	noNaN, noInf     bool
	noAlias          bool
	readOnly         bool // nothing is written through it
	written          bool // something is
	returned         bool
	align            uint64
	dereferenceable  uint64     // bytes, unless it is null
	ranges           []interval // it lies in one of them, if there are any
}

// interval is a range of integers that may wrap.
type interval struct{ low, size, mask uint64 }

func newInterval(low, high uint64, width int) interval {
	return interval{low & mask(width), (high - low) & mask(width), mask(width)}
}

func number(attrs ir.Words, name string) uint64 {
	text, _ := attrs.Value(name)
	n, _ := strconv.ParseUint(text, 10, 64)
	return n
}

func (l *lowerer) promiseOf(attrs ir.Words, t *ir.Type) (p promise) {
	if attrs == "" {
		return p
	}
	classes, _ := attrs.Value("nofpclass")
	p = promise{
		noUndef: attrs.Has("noundef"), noAlias: attrs.Has("noalias"), returned: attrs.Has("returned"),
		noNaN: ir.Words(classes).Has("nan"), noInf: ir.Words(classes).Has("inf"),
		readOnly: attrs.Has("readonly") || attrs.Has("readnone"), written: attrs.Has("initializes"),
	}
	if t.Kind == ir.PointerKind {
		p.align = max(number(attrs, "align"), 1)
		p.nonNull = attrs.Has("nonnull") || attrs.Has("dereferenceable")
		p.dereferenceable = max(number(attrs, "dereferenceable"), number(attrs, "dereferenceable_or_null"))
		for _, name := range []string{"byval", "sret", "byref", "inalloca"} {
			if text, found := attrs.Value(name); found {
				p.nonNull, p.noAlias, p.written = true, true, name == "sret"
				if pointee, err := l.source.Scope.ParseType(text); err == nil {
					p.dereferenceable = l.sizeOf(pointee)
				}
			}
		}
	}
	text, _ := attrs.Value("range")
	if fields := strings.Fields(strings.ReplaceAll(text, ",", " ")); len(fields) == 3 && isWord(t.Scalar()) {
		low, _ := ir.Operand{Text: fields[1]}.Uint()
		high, _ := ir.Operand{Text: fields[2]}.Uint()
		p.ranges = []interval{newInterval(low, high, widthOf(t.Scalar()))}
	}
	return p
}

// promiseOfLoad reads the metadata of a load or a call.
func promiseOfLoad(in *ir.Instr) promise {
	first := func(kind string) (n uint64) {
		if operands := in.Meta.Get(kind).Operands(); len(operands) > 0 {
			n, _ = operands[0].Uint()
		}
		return n
	}
	p := promise{noUndef: in.Meta.Get("noundef") != nil, align: first("align"), dereferenceable: first("dereferenceable")}
	p.nonNull = in.Meta.Get("nonnull") != nil || p.dereferenceable > 0
	p.dereferenceable = max(p.dereferenceable, first("dereferenceable_or_null"))
	for ends := in.Meta.Get("range").Operands(); len(ends) >= 2 && isWord(in.Typ.Scalar()); ends = ends[2:] {
		low, _ := ends[0].Uint()
		high, _ := ends[1].Uint()
		p.ranges = append(p.ranges, newInterval(low, high, widthOf(in.Typ.Scalar())))
	}
	return p
}

// and joins two promises. Of two sets of ranges it keeps the first.
func (p promise) and(q promise) promise {
	if p.ranges == nil {
		p.ranges = q.ranges
	}
	return promise{
		p.noUndef || q.noUndef, p.nonNull || q.nonNull, p.noNaN || q.noNaN, p.noInf || q.noInf, p.noAlias || q.noAlias,
		p.readOnly || q.readOnly, p.written || q.written, p.returned || q.returned,
		max(p.align, q.align), max(p.dereferenceable, q.dereferenceable), p.ranges,
	}
}

func (p *promise) inRange(x uint64) bool {
	for _, r := range p.ranges {
		if (x-r.low)&r.mask < r.size {
			return true
		}
	}
	return p.ranges == nil
}

// limitsValue reports whether some defined values break the promise.
func (p *promise) limitsValue() bool {
	return p.nonNull || p.noNaN || p.noInf || p.align > 1 || p.dereferenceable > 0 || p.ranges != nil
}

func (p *promise) allows(t *ir.Type, x uint64) bool {
	switch {
	case t.Kind == ir.PointerKind:
		return (x != 0 || !p.nonNull) && x%max(p.align, 1) == 0
	case isHardwareFloat(t):
		f := floatOf(t, x)
		return (!p.noNaN || !math.IsNaN(f)) && (!p.noInf || !math.IsInf(f, 0))
	}
	return p.inRange(x)
}

func floatOf(t *ir.Type, bits uint64) float64 {
	if t.Bits == 32 {
		return float64(to32(bits))
	}
	return to64(bits)
}

// keep returns the shadow of a value with the lanes added that break a promise, and traps where that is undefined behaviour.
func (m *machine) keep(p *promise, v value, shadow uint64) uint64 {
	if p.limitsValue() && isWord(v.typ.Scalar()) {
		for i, word := range v.words[:min(len(v.words), maxShadowLanes)] {
			shadow |= bit(!p.allows(v.typ.Scalar(), m.get(word))) << i
		}
	}
	if shadow != 0 && (p.noUndef || p.dereferenceable > 0) {
		m.trap(trapBrokenPromise)
	}
	if p.dereferenceable > 0 && v.typ.Kind == ir.PointerKind && m.get(v.words[0]) != 0 {
		m.locate(m.get(v.words[0]), p.dereferenceable)
	}
	return shadow
}

// kept lowers machine.keep.
func (l *lowerer) kept(p promise, v ir.Value, shadow operand) operand {
	if !p.limitsValue() {
		if p.noUndef && shadow != (operand{}) {
			l.trapIf(shadow, trapBrokenPromise)
		}
		return shadow
	}
	x := l.value(v)
	return l.produceBy(func(m *machine) uint64 { return m.keep(&p, x, m.get(shadow)) })
}

// requireAligned traps if an address is not a multiple of an alignment.
func (l *lowerer) requireAligned(address ir.Value, align uint64) {
	if align > 1 && !isOp(address, ir.OpAlloca) {
		l.trapIf(l.wordBinary(ir.OpAnd, ir.I64, l.operand(address), constant(align-1)), trapMisaligned)
	}
}

// assumeBundles checks what the operand bundles of an llvm.assume say.
//
//	call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 16), "nonnull"(ptr %q) ]
func (l *lowerer) assumeBundles(in *ir.Instr) {
	args := in.Args[len(in.CallArgs()):]
	for _, bundle := range in.Call.Bundles {
		operands := args[:bundle.Args]
		args = args[bundle.Args:]
		p, amount := promise{noUndef: true}, uint64(0)
		if len(operands) == 2 && ir.AsInt(operands[1]) != nil {
			amount = ir.AsInt(operands[1]).Bits
		}
		switch bundle.Tag {
		case "noundef":
		case "nonnull":
			p.nonNull = true
		case "align":
			p.align = amount
		case "dereferenceable":
			p.nonNull, p.dereferenceable = amount > 0, amount
		default:
			continue
		}
		l.kept(p, operands[0], l.shadow(operands[0]))
	}
}

// contract is what the attributes of a function, or of a call, say.
type contract struct {
	signature string
	params    []promise
	result    promise
	effects
}

// effects are the limits on what a call does.
type effects struct {
	pure            bool // it writes no memory
	sparesArguments bool // it writes none that they point to
	noUnwind        bool
	noReturn        bool
}

func effectsOf(attrs ir.Words) effects {
	e := effects{pure: ir.OnlyReads(attrs), noUnwind: attrs.Has("nounwind"), noReturn: attrs.Has("noreturn")}
	memory, limited := attrs.Value("memory")
	access, _, _ := strings.Cut(memory, ",")
	if _, rest, found := strings.Cut(memory, "argmem:"); found {
		access, _, _ = strings.Cut(rest, ",")
	} else if strings.Contains(access, ":") {
		access = "none"
	}
	e.sparesArguments = e.pure || attrs.Has("inaccessiblememonly") || limited && !strings.Contains(access, "write")
	return e
}

func (e effects) and(f effects) effects {
	return effects{e.pure || f.pure, e.sparesArguments || f.sparesArguments, e.noUnwind || f.noUnwind, e.noReturn || f.noReturn}
}

func (l *lowerer) contractOf(f *ir.Function) *contract {
	c := &contract{signature: signatureOf(f.Type()), result: l.promiseOf(f.Prefix, f.Result), effects: effectsOf(f.Attrs())}
	for _, p := range f.Params {
		c.params = append(c.params, l.promiseOf(p.Attrs, p.Typ))
	}
	return c
}

// signatureOf spells a function type, with all pointers alike.
func signatureOf(t *ir.Type) string {
	plain := func(t *ir.Type) *ir.Type {
		if t.Kind == ir.PointerKind {
			return ir.Ptr
		}
		return t
	}
	signature := &ir.Type{Kind: ir.FuncKind, Elem: plain(t.Elem), Variadic: t.Variadic}
	for _, param := range t.Fields {
		signature.Fields = append(signature.Fields, plain(param))
	}
	return signature.String()
}
