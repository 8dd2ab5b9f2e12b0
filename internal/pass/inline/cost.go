package inline

import (
	"slices"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/fold"
	"weighbridge/internal/pass/edit"
)

// analysis estimates how much a caller would grow by one call's inlining. It is
// more hopeful than the copy: it counts on what later passes will do with allocas and loads.
type analysis struct {
	*caller
	allowance
	call   *ir.Instr
	callee *body
	cost   int

	*marks
	addresses map[ir.Value]address

	// What accesses to each of the caller's allocas would cost, should it have to stay in memory.
	promotable map[ir.Value]int
	// The addresses loaded before anything was written, and what loading them again would cost.
	loaded      map[any]bool
	reloadCosts int

	instrs, vectors, stack int
	returns, unique        bool
}

// address is a constant offset from one of the call's arguments.
type address struct {
	base   ir.Value
	offset int64
	exact  bool
}

func newAnalysis(c *caller, call *ir.Instr, callee *body, allowed allowance) *analysis {
	a := &analysis{
		caller: c, allowance: allowed, call: call, callee: callee, marks: callee.freshMarks(),
		addresses: map[ir.Value]address{}, promotable: map[ir.Value]int{}, loaded: map[any]bool{},
	}
	for i, param := range callee.f.Params {
		if param.Typ.Kind == ir.PointerKind {
			at := a.addressOf(call.Args[i])
			if a.addresses[param] = at; isAlloca(at.base) {
				a.promotable[at.base] = 0
			}
		}
	}
	return a
}

func isAlloca(v ir.Value) bool {
	in, ok := v.(*ir.Instr)
	return ok && in.Op == ir.OpAlloca
}

// callCost is what goes away with the call itself.
func (a *analysis) callCost() int {
	cost := a.instrCost + a.callPenalty
	for _, attrs := range a.call.Call.ArgAttrs {
		instrs := 1
		if t := byvalType(a.e.Func.Scope, attrs); t != nil {
			word := a.layout.PointerBits / 8
			instrs = 2 * min(8, (a.layout.StoreSize(t)+word-1)/word) // a load and a store for each
		}
		cost += instrs * a.instrCost
	}
	return cost
}

// run adds up the blocks that the call can reach. Unless thorough, it stops once
// the cost is hopeless. It returns why the call can never be inlined, or "".
func (a *analysis) run(thorough bool) string {
	a.callee.findEphemeral()
	a.threshold += a.oneBlockBonus + a.vectorBonus
	a.cost = -a.callCost() - a.lastCallBonus
	if a.callee.f.Prefix.Has("coldcc") {
		a.cost += 2000
	}
	a.markedBlocks = append(a.markedBlocks, 0)
	for work := a.callee.f.Blocks[:1:1]; len(work) > 0; work = work[1:] {
		b, before := work[0], a.cost
		if reason := a.block(b, thorough); reason != "" {
			return reason
		}
		if !thorough && a.cost >= a.threshold {
			return ""
		}
		succs := b.Succs()
		if taken := a.taken[b.Index]; taken != nil {
			succs = []*ir.Block{taken}
			a.bury(b)
		} else if a.blockCosts[b.Index] = a.cost - before; len(succs) > 1 {
			a.threshold, a.oneBlockBonus = a.threshold-a.oneBlockBonus, 0
		}
		for _, succ := range succs {
			if !a.queued[succ.Index] {
				a.queued[succ.Index], a.markedBlocks, work = true, append(a.markedBlocks, succ.Index), append(work, succ)
			}
		}
	}
	if a.unique && !a.isLastCall(a.callee.f) {
		return "noduplicate"
	}
	a.conclude()
	return ""
}

func (a *analysis) conclude() {
	if a.attrs.Has("minsize") {
		for _, l := range a.callee.graph.Loops(a.callee.graph.Dominators()).Loops {
			if l.Parent == nil && !a.dead[l.Header.Index] {
				a.cost += 25
			}
		}
	}
	if a.vectors <= a.instrs/10 {
		a.threshold -= a.vectorBonus
	} else if a.vectors <= a.instrs/2 {
		a.threshold -= a.vectorBonus / 2
	}
}

func (a *analysis) block(b *ir.Block, thorough bool) string {
	for _, in := range b.Instrs {
		if a.callee.ephemeral[in.Index] {
			continue
		}
		a.markedInstrs = append(a.markedInstrs, in.Index)
		if a.instrs++; in.Op == ir.OpExtractElement || in.Typ.Kind == ir.VectorKind {
			a.vectors++
		}
		reason := a.uninlinable(a.callee, in)
		if in.Op == ir.OpAlloca && !a.allocate(in) {
			reason = "dynamic alloca"
		}
		if reason != "" {
			a.remarkPattern(a.call, a.callee, reason)
			return reason
		}
		if a.recursive && a.stack > 1024 {
			return "recursive and allocates too much stack space"
		}
		if !a.free(in) {
			a.cost += a.instrCost
		}
		if !thorough && a.cost >= a.threshold {
			break
		}
	}
	return ""
}

// allocate notes the stack that an alloca takes, and reports whether that is fixed.
func (a *analysis) allocate(in *ir.Instr) bool {
	size := min(a.layout.Size(in.Elem), 1<<31)
	if len(in.Args) == 1 {
		count := ir.AsInt(a.known(in.Args[0]))
		if count == nil {
			return false
		}
		if size *= int(min(count.Bits, 1<<31)); !ir.IsConst(in.Args[0]) && size > 1<<16 {
			return false
		}
	}
	a.stack = min(a.stack+size, 1<<31)
	return in.Block.Index == 0
}

func (a *analysis) edgeIsDead(from, to *ir.Block) bool {
	return a.dead[from.Index] || a.taken[from.Index] != nil && a.taken[from.Index].Index != to.Index
}

// bury marks the blocks that b's folded terminator leaves without a way in.
func (a *analysis) bury(b *ir.Block) {
	for work := slices.Clone(b.Succs()); len(work) > 0; work = work[1:] {
		next := work[0]
		if !a.dead[next.Index] && !slices.ContainsFunc(a.callee.graph.Preds(next), func(p *ir.Block) bool { return !a.edgeIsDead(p, next) }) {
			a.dead[next.Index], a.markedBlocks, work = true, append(a.markedBlocks, next.Index), append(work, next.Succs()...)
		}
	}
}

// known returns the constant that v would be in the copy, or else v.
func (a *analysis) known(v ir.Value) ir.Value {
	switch v := v.(type) {
	case *ir.Param:
		if arg := a.call.Args[v.Index]; ir.IsConst(arg) {
			return arg
		}
	case *ir.Instr:
		if c := a.constants[v.Index]; c != nil {
			return c
		}
	}
	return v
}

// folds reports whether an instruction would vanish in the copy, and notes a constant result.
func (a *analysis) folds(in *ir.Instr) bool {
	operands := make([]ir.Value, len(in.Args))
	constant := true
	for i, arg := range in.Args {
		operands[i] = a.known(arg)
		constant = constant && ir.IsConst(operands[i])
	}
	simpler := fold.SimplifyWith(in, operands)
	if simpler == nil && in.Op.IsBinary() {
		simpler = fold.Call{Of: a.known}.Simplify(in)
	}
	if simpler == nil && constant {
		simpler = &ir.Const{Kind: ir.OtherConst, Typ: in.Typ} // some constant
	}
	if ir.IsConst(simpler) {
		a.constants[in.Index] = simpler
	} else if at, found := a.addresses[simpler]; found {
		a.addresses[in] = at
	}
	return simpler != nil
}

// free accounts for whatever an instruction costs beyond one unit, and reports whether that unit is saved.
func (a *analysis) free(in *ir.Instr) bool {
	switch {
	case in.Op == ir.OpPhi:
		a.phi(in)
		return true
	case in.Call != nil:
		return a.calls(in)
	case in.Op.IsTerminator():
		return a.terminator(in)
	case in.Op == ir.OpLoad || in.Op == ir.OpStore:
		return a.access(in)
	case in.Op == ir.OpAlloca:
		return false
	case edit.IsPure(in) && a.folds(in):
		return true
	case in.Op == ir.OpGEP:
		return a.offset(in)
	case in.Op == ir.OpICmp:
		return a.compare(in)
	case in.Op == ir.OpBitCast || in.Op == ir.OpPtrToInt || in.Op == ir.OpIntToPtr:
		if at, found := a.addresses[in.Args[0]]; found {
			a.addresses[in] = at
		}
		return a.makesNoCode(in)
	case !in.Op.IsCast() && a.makesNoCode(in):
		return true
	}
	a.escape(in.Args...)
	return a.makesNoCode(in)
}

func (a *analysis) phi(in *ir.Instr) {
	var only ir.Value
	for i, arg := range in.Args {
		if a.edgeIsDead(in.Blocks[i], in.Block) || arg == ir.Value(in) {
			continue
		}
		v := a.known(arg)
		at, isAddress := a.addresses[v]
		switch c, _ := v.(*ir.Const); {
		case only == nil && (c != nil || isAddress && at.exact):
			only = v
		case only == nil, c != nil && (c.Kind == ir.OtherConst && v != only || !ir.SameValue(only, v)), c == nil && (!at.exact || at != a.addresses[only]):
			return
		}
	}
	if ir.IsConst(only) {
		a.constants[in.Index] = only
	} else if only != nil {
		a.addresses[in] = a.addresses[only]
	}
}

func (a *analysis) terminator(in *ir.Instr) bool {
	switch in.Op {
	case ir.OpRet:
		first := !a.returns
		a.returns = true
		return first
	case ir.OpBr, ir.OpSwitch:
		if len(in.Args) == 0 || ir.AsInt(in.Args[0]) != nil {
			return true
		}
		if a.taken[in.Block.Index] = edit.Taken(in, a.known(in.Args[0])); a.taken[in.Block.Index] != nil {
			return true
		}
		if in.Op == ir.OpSwitch {
			a.cost += a.instrCost * switchSize(in, a.m.Triple != "", a.callee.attrs)
		}
	}
	return in.Op == ir.OpUnreachable
}

func (a *analysis) calls(in *ir.Instr) bool {
	traits := a.traitsOf(in)
	a.unique = a.unique || traits.unique
	name := ""
	if target, ok := a.known(in.Callee()).(*ir.Const); ok && target.Kind == ir.GlobalConst {
		name = target.Name
	}
	args := in.CallArgs()
	switch family := ir.IntrinsicFamily(name); {
	case strings.HasPrefix(name, "llvm.is.constant") && len(args) == 1:
		a.constants[in.Index] = ir.NewBool(ir.IsConst(a.known(args[0])))
		return true
	case family == "memcpy" || family == "memmove" || family == "memset":
		a.clobber()
		return false
	case isFreeIntrinsic(family):
		return true
	case family != "" && len(args) > 0 && !slices.ContainsFunc(args, func(v ir.Value) bool { return !ir.IsConst(a.known(v)) }) && !traits.writes:
		a.constants[in.Index] = &ir.Const{Kind: ir.OtherConst, Typ: in.Typ}
		return true
	case name == "":
		a.cost += len(args) * a.instrCost
	case traits.needsCall:
		a.cost += len(args)*a.instrCost + a.callPenalty
	}
	if traits.writes {
		a.clobber()
	}
	a.escape(in.Args...)
	return false
}
