package interp

import (
	"slices"
	"sync"

	"weighbridge/internal/ir"
)

// lowerer turns one function into operations.
type lowerer struct {
	folder
	source *ir.Function
	code   *function
	*buffers

	params     []reg
	next       reg // the first free register
	firstTemp  reg // those from here on live for one instruction
	current    *ir.Instr
	blockStart int // the first operation of the current block
	charged    int // the operations before this one have been charged for
	loads      map[reg][]*ir.Instr
	phis       ir.PhiIndex
	shadows    shadows
	compared   compared
}

// buffers are reused from one function to the next.
type buffers struct {
	ops    []op
	places []*ir.Instr
	facts  []fact
	labels []int32 // the operation at each label; the first labels are the blocks
}

var spareBuffers = sync.Pool{New: func() any { return new(buffers) }}

func zeroed[T any](s []T, n int) []T { return append(s[:0], make([]T, n)...) }

// lower also reports whether the code holds for other modules than p's.
func lower(p *program, source *ir.Function) (code *function, reusable bool) {
	if p.madeUp { // whoever makes up calls reads the code too
		_ = source.Load() // Parsed tells of the error
	}
	parsed, _, err := source.Parsed(ir.Likeness{}) // the lowered code refers to it, so it is never released
	if code = (&function{source: parsed, err: err}); err != nil {
		return code, true
	}
	l := &lowerer{folder: folder{program: p}, source: parsed, code: code, buffers: spareBuffers.Get().(*buffers)}
	defer spareBuffers.Put(l.buffers)
	l.ops, l.places = l.ops[:0], l.places[:0]
	l.facts, l.labels = zeroed(l.facts, parsed.NumInstrs()), zeroed(l.labels, len(parsed.Blocks))
	code.err = catch(l.function)
	clear(l.places)
	return code, !l.unresolved
}

func (l *lowerer) function() {
	if l.madeUp {
		if !l.source.Defined {
			l.code.contract = l.contractOf(l.source)
			return
		}
		l.source = l.vscale.fix(l.source)
		l.code.contract, l.compared = l.contractOf(l.source), findCompared(l.source)
		for i, p := range l.source.Params {
			l.code.arguments = append(l.code.arguments, l.wantsOf(p, l.code.contract.params[i]))
		}
	}
	require(len(l.source.Blocks) > 0)
	l.current, l.next = l.source.Blocks[0].Instrs[0], zero+1
	for _, p := range l.source.Params {
		l.params = append(l.params, l.temps(wordsOf(p.Typ)))
	}
	l.code.params = int(l.next) - 1
	l.temp() // for the va_list
	l.analyze()
	l.shadowParams()
	l.firstTemp = l.next
	for _, b := range l.source.Blocks {
		l.block(b)
	}
	l.trap(trapUnreachable) // so that every operation has a next
	l.shortenJumps()
	l.resolveLabels()
	l.code.ops, l.code.places = slices.Clone(l.ops), slices.Clone(l.places)
	require(l.code.checkBounds())
}

// block lowers what it can. The first instruction that it cannot becomes an operation that says so.
func (l *lowerer) block(b *ir.Block) {
	l.labels[b.Index], l.blockStart = int32(len(l.ops)), len(l.ops)
	clear(l.loads)
	start := 0
	err := catch(func() {
		for _, in := range b.Instrs {
			l.current, l.next, start = in, l.firstTemp, len(l.ops)
			if f := &l.facts[in.Index]; !f.folded && !f.variable {
				l.shadowBefore(in)
				l.instruction(in)
				if !in.Op.IsTerminator() {
					l.shadowAfter(in)
				}
			}
		}
	})
	if len(l.ops) >= maxFunctionOps {
		unsupported("@%s, which takes more than %d operations", l.source.Name, maxFunctionOps)
	}
	if err != nil {
		l.ops, l.places = l.ops[:start], l.places[:start]
		l.helper(func(m *machine) { m.fail(err) })
	}
}

func (l *lowerer) instruction(in *ir.Instr) {
	switch in.Op {
	case ir.OpPhi, ir.OpFence:
	case ir.OpRet:
		l.ret(in)
	case ir.OpBr:
		l.branch(in)
	case ir.OpSwitch:
		l.switchOn(in)
	case ir.OpIndirectBr:
		l.indirectBranch(in)
	case ir.OpUnreachable:
		l.trap(trapUnreachable)
	case ir.OpCall:
		l.call(in)
	case ir.OpInvoke:
		l.invoke(in)
	case ir.OpAlloca:
		l.alloca(in)
	case ir.OpLoad:
		l.load(in)
	case ir.OpStore:
		l.store(in)
	case ir.OpGEP:
		l.gep(in)
	case ir.OpSelect:
		l.selectOn(in)
	default:
		if !l.madeUpInstruction(in) && !l.wordInstruction(in) {
			l.define(in, l.compute(in))
		}
	}
}

// madeUpInstruction lowers what only a made-up call can run.
func (l *lowerer) madeUpInstruction(in *ir.Instr) bool {
	switch {
	case !l.madeUp && in.Op == ir.OpCallBr:
		l.emptyAsmGoto(in)
	case !l.madeUp:
		return false
	case in.Op == ir.OpCallBr:
		l.asmGoto(in)
	case in.Op == ir.OpLandingPad:
		l.define(in, l.landingPad(in))
	case in.Op == ir.OpResume:
		l.helper((*machine).unwind)
	case in.Op == ir.OpVAArg && l.arch != x86:
		l.opaqueCall(in, "va_arg", effects{sparesArguments: true, noUnwind: true})
	case in.Op.IsCast() && l.castsNarrowPointer(in.Op, in.Args[0].Type(), in.Typ):
		l.define(in, l.cast(in.Op, l.value(in.Args[0]), in.Typ))
	default:
		return false
	}
	return true
}

// wordInstruction lowers the common arithmetic on single registers without allocating.
func (l *lowerer) wordInstruction(in *ir.Instr) bool {
	if len(in.Args) == 0 || !isWord(in.Typ) || !isWord(in.Args[0].Type()) {
		return false
	}
	var result operand
	switch t := in.Args[0].Type(); {
	case in.Op.IsBinary():
		result = l.wordBinary(in.Op, t, l.operand(in.Args[0]), l.operand(in.Args[1]))
	case l.reversesStack(in):
		x, y := l.operand(in.Args[0]), l.operand(in.Args[1])
		result = l.wordCompare(in.Op, in.Pred, t, l.swappedOnStack(x, y), l.swappedOnStack(y, x))
	case in.Op == ir.OpICmp, in.Op == ir.OpFCmp:
		result = l.wordCompare(in.Op, in.Pred, t, l.operand(in.Args[0]), l.operand(in.Args[1]))
	case in.Op.IsCast():
		result = l.wordCast(in.Op, t, in.Typ, l.operand(in.Args[0]))
	default:
		return false
	}
	l.assign(l.facts[in.Index].reg, result)
	return true
}

func (l *lowerer) compute(in *ir.Instr) value {
	arg := func(i int) value { return l.value(in.Args[i]) }
	switch {
	case subtractsAddresses(in):
		return scalar(in.Typ, l.distance(arg(0).word(), arg(1).word()))
	case in.Op.IsBinary():
		return l.binary(in.Op, arg(0), arg(1))
	case in.Op.IsCast():
		return l.cast(in.Op, arg(0), in.Typ)
	}
	switch in.Op {
	case ir.OpICmp, ir.OpFCmp:
		return l.compare(in.Pred, arg(0), arg(1))
	case ir.OpFreeze:
		return arg(0)
	case ir.OpFNeg:
		return l.withSignBit(ir.OpXor, arg(0))
	case ir.OpExtractElement:
		return l.extractElement(arg(0), arg(1))
	case ir.OpInsertElement:
		return l.insertElement(arg(0), arg(1), arg(2))
	case ir.OpShuffleVector:
		return shuffle(arg(0), arg(1), arg(2))
	case ir.OpExtractValue:
		return arg(0).member(in.Indices)
	case ir.OpInsertValue:
		return arg(0).withMember(in.Indices, arg(1))
	case ir.OpAtomicRMW:
		return l.atomicUpdate(in)
	case ir.OpCmpXchg:
		return l.compareExchange(in)
	case ir.OpVAArg:
		return l.vaArg(in)
	}
	unsupported("the instruction `%s`", in)
	return value{}
}

func (l *lowerer) emit(o op) {
	if len(l.ops) >= maxFunctionOps {
		unsupported("more than %d operations", maxFunctionOps)
	}
	l.ops, l.places = append(l.ops, o), append(l.places, l.current)
}

// produce emits an operation whose result goes to a new register.
func (l *lowerer) produce(o op) operand {
	o.dst = l.temp()
	l.emit(o)
	return operand{reg: o.dst}
}

// helper emits an operation that is too rare for an opcode.
func (l *lowerer) helper(run func(*machine)) {
	l.emit(op{code: opHelper, index: int32(len(l.code.helpers))})
	l.code.helpers = append(l.code.helpers, run)
}

// produceBy emits a helper with a result.
func (l *lowerer) produceBy(run func(*machine) uint64) operand {
	dst := l.temp()
	l.helper(func(m *machine) { m.set(dst, run(m)) })
	return operand{reg: dst}
}

func (l *lowerer) trap(name string) { l.helper(func(m *machine) { m.trap(name) }) }

func (l *lowerer) temp() reg { return l.temps(1) }

func (l *lowerer) temps(n int) reg {
	first := l.next
	if l.next += reg(n); l.next > maxStackWords {
		unsupported("a function with more than %d registers", maxStackWords)
	}
	l.code.frameSize = max(l.code.frameSize, int(l.next))
	return first
}

// operand returns a value that takes one register.
func (l *lowerer) operand(v ir.Value) operand {
	require(isWord(v.Type()))
	if c, ok := v.(*ir.Const); ok {
		return constant(l.word(c))
	}
	if in, ok := v.(*ir.Instr); ok {
		if f := &l.facts[in.Index]; f.alias != zero {
			return operand{reg: f.alias}
		} else if f.folded && in.Op == ir.OpGEP {
			return l.materialize(l.elementPointer(in))
		} else if f.folded {
			return l.operand(in.Args[0])
		}
	}
	return operand{reg: l.home(v)}
}

// home returns the first register of a parameter or an instruction.
func (l *lowerer) home(v ir.Value) reg {
	if p, ok := v.(*ir.Param); ok {
		return l.params[p.Index]
	}
	in, ok := v.(*ir.Instr)
	require(ok)
	return l.facts[in.Index].reg
}

func (l *lowerer) inRegister(o operand) reg {
	if o.imm == 0 {
		return o.reg
	}
	return l.produce(op{code: opMove, b: o.reg, imm: o.imm}).reg
}

func (l *lowerer) move(dst reg, from operand) {
	l.emit(op{code: opMove, dst: dst, b: from.reg, imm: from.imm})
}

// assign moves an operand that nothing else will read.
func (l *lowerer) assign(dst reg, from operand) {
	if from.reg < l.firstTemp || !l.redirect(from.reg, dst) {
		l.move(dst, from)
	}
}

// redirect makes the last operation write to another register, if it is the one that wrote from.
func (l *lowerer) redirect(from, to reg) bool {
	if len(l.ops) == l.blockStart || from == zero {
		return false
	}
	last := &l.ops[len(l.ops)-1]
	if last.dst != from || last.code == opMove2 || last.code == opClear {
		return false
	}
	last.dst = to
	return true
}

// define makes v the result of an instruction.
func (l *lowerer) define(in *ir.Instr, v value) {
	require(len(v.words) == wordsOf(in.Typ))
	dst := l.facts[in.Index].reg
	if len(v.words) == 1 {
		l.assign(dst, v.words[0])
		return
	}
	moves := make([]move, len(v.words))
	for i, word := range v.words {
		moves[i] = move{dst + reg(i), word}
	}
	l.emitMoves(moves)
}
