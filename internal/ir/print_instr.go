package ir

import "slices"

// String returns the instruction as LLVM prints it, without its attachments.
func (in *Instr) String() string {
	var w writer
	w.instr(in)
	return w.String()
}

func (w *writer) instr(in *Instr) {
	if in.Typ.Kind != VoidKind {
		w.value(in)
		w.put(" = ")
	}
	switch {
	case in.Rare != nil && in.Form != "":
		w.form(in)
	case in.Call != nil:
		w.call(in)
	case in.Op == OpLandingPad:
		w.landingPad(in)
	case in.Op.IsTerminator():
		w.terminator(in)
	default:
		w.put(in.Op.String())
		w.words(in.Flags)
		w.words(Words(in.Pred))
		w.operands(in)
	}
	w.put(in.Tail)
}

func (w *writer) operands(in *Instr) {
	if in.Op != OpFence {
		w.put(" ")
	}
	switch op := in.Op; {
	case op.IsBinary(), op == OpICmp, op == OpFCmp:
		w.typed(in.Args[0])
		w.put(", ")
		w.value(in.Args[1])
	case op.IsCast():
		w.typed(in.Args[0])
		w.put(" to ", in.Typ.String())
	case op == OpPhi:
		w.put(in.Typ.String(), " ")
		for i, v := range in.Args {
			w.comma(i)
			w.put("[ ")
			w.value(v)
			w.put(", ", in.Blocks[i].Ref(), " ]")
		}
	case op == OpLoad:
		w.put(in.Typ.String(), ", ")
		w.typed(in.Args[0])
	case op == OpAlloca, op == OpGEP:
		w.put(in.Elem.String())
		w.comma(len(in.Args))
		w.typedList(in.Args)
	case op == OpVAArg:
		w.typed(in.Args[0])
		w.put(", ", in.Typ.String())
	default:
		w.typedList(in.Args)
		w.indices(in)
	}
}

func (w *writer) labels(blocks []*Block) {
	for i, b := range blocks {
		w.comma(i)
		w.put("label ", b.Ref())
	}
}

func (w *writer) terminator(in *Instr) {
	w.put(in.Op.String())
	if len(in.Args) > 0 {
		w.put(" ")
		w.typed(in.Args[0])
	}
	switch in.Op {
	case OpRet:
		if len(in.Args) == 0 {
			w.put(" void")
		}
	case OpBr:
		if len(in.Args) > 0 {
			w.put(",")
		}
		w.put(" ")
		w.labels(in.Blocks)
	case OpSwitch:
		w.put(", label ", in.Blocks[0].Ref(), " [")
		for i := 1; i < len(in.Args); i++ {
			w.put("\n    ")
			w.typed(in.Args[i])
			w.put(", label ", in.Blocks[i].Ref())
		}
		w.put("\n  ]")
	case OpIndirectBr:
		w.put(", [")
		w.labels(in.Blocks)
		w.put("]")
	}
}

// continuation begins the further lines of an invoke, a callbr or a landingpad.
const continuation = "\n          "

func (w *writer) landingPad(in *Instr) {
	w.put("landingpad ", in.Typ.String())
	if in.Flags != "" {
		w.put(continuation, string(in.Flags))
	}
	for _, clause := range in.Args {
		if clause.Type().Kind == ArrayKind {
			w.put(continuation, "filter ")
		} else {
			w.put(continuation, "catch ")
		}
		w.typed(clause)
	}
}

func (w *writer) call(in *Instr) {
	if in.Call.Marker != "" {
		w.put(in.Call.Marker, " ")
	}
	w.put(in.Op.String())
	w.words(in.Flags)
	variadic := in.Elem != nil && in.Elem.Variadic
	if variadic {
		w.put(" ", in.Elem.String(), " ")
	} else {
		w.put(" ", in.Typ.String(), " ")
	}
	w.value(in.Callee())
	w.put("(")
	args := in.CallArgs()
	for i, arg := range args {
		w.comma(i)
		w.put(arg.Type().String())
		w.words(in.Call.ArgAttrs[i])
		w.put(" ")
		w.value(arg)
	}
	if variadic && in.Call.Marker == "musttail" {
		w.comma(len(args))
		w.put("...")
	}
	w.put(")")
	w.words(in.Call.Attrs)
	w.bundles(in.Call.Bundles, in.Args[len(args):])

	if in.Op != OpCall {
		w.put(continuation, "to label ", in.Blocks[0].Ref())
	}
	switch in.Op {
	case OpInvoke:
		w.put(" unwind label ", in.Blocks[1].Ref())
	case OpCallBr:
		w.put(" [")
		w.labels(in.Blocks[1:])
		w.put("]")
	}
}

func (w *writer) bundles(bundles []Bundle, args []Value) {
	if len(bundles) == 0 {
		return
	}
	w.put(" [ ")
	for i, bundle := range bundles {
		w.comma(i)
		w.put(QuoteString(bundle.Tag), "(")
		w.typedList(args[:bundle.Args])
		w.put(")")
		args = args[bundle.Args:]
	}
	w.put(" ]")
}

func (w *writer) form(in *Instr) {
	args, blocks, quoted := in.Args, in.Blocks, false
	if unwindsToBlock(in) && len(blocks) > 0 {
		blocks = slices.Concat(blocks[1:], blocks[:1])
	}
	for i := range len(in.Form) {
		switch c := in.Form[i]; {
		case c == valueHole && !quoted && len(args) > 0:
			w.value(args[0])
			args = args[1:]
		case c == blockHole && !quoted && len(blocks) > 0:
			w.put(blocks[0].Ref())
			blocks = blocks[1:]
		default:
			quoted = quoted != (c == '"')
			w.WriteByte(c)
		}
	}
}
