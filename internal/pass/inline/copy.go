package inline

import (
	"slices"
	"strconv"

	"weighbridge/internal/ir"
	"weighbridge/internal/pass/edit"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// copier puts one copy of a callee in the place of one call.
type copier struct {
	*caller
	site   callSite
	callee *body
	plan   *plan
	via    []step.Call
	notes  *annotator

	args        []ir.Value
	instrs      []*ir.Instr // by the callee's Index
	first, last []*ir.Block // by the callee's Index: the copy of a block is in pieces if calls become invokes
	tail        *ir.Block   // where the caller goes on
	handler     *handler    // nil unless the call is an invoke
	returned    *ir.Instr   // a phi of the results, in no block yet
	cleanups    []func(*ir.Block)
	records     []*ir.Template // the debug records of instructions that were folded away
}

// inline replaces a call by a copy of its callee.
func (c *caller) inline(site callSite, callee *body, via []step.Call) {
	call, n := site.call, len(callee.f.Blocks)
	p := callee.specialise(slices.Clone(call.CallArgs()))
	if call.Op == ir.OpInvoke && slices.ContainsFunc(p.order, func(b *ir.Block) bool { return b.Term().Op == ir.OpResume }) {
		c.splitHandler(call.Blocks[1]) // this comes first, since it can replace the call's arguments
	}
	k := &copier{
		caller: c, site: site, callee: callee, plan: p, via: via, notes: newAnnotator(call, callee.f),
		args: slices.Clone(call.CallArgs()), instrs: make([]*ir.Instr, callee.f.NumInstrs()),
		first: make([]*ir.Block, n), last: make([]*ir.Block, n), tail: c.isolate(call),
		returned: &ir.Instr{Op: ir.OpPhi, Typ: call.Typ, Name: call.Name, Unnamed: call.Unnamed},
	}
	if len(p.order) > 1 {
		k.tail.Name = callee.f.Name + ".exit"
	}
	if call.Op == ir.OpInvoke {
		k.handler = newHandler(c.e, call)
	}
	k.makeBlocks()
	k.prologue()
	for _, b := range k.plan.order {
		k.copyBlock(b)
	}
	for _, b := range k.plan.order {
		k.connectPhis(b)
	}
	k.replaceCall()
	k.account()
}

func (k *copier) makeBlocks() {
	after := k.site.call.Block
	for v, b := range k.callee.f.Blocks {
		if k.plan.live[v] {
			after = k.e.NewBlock(edit.Suffixed(b.Name, b.Unnamed, ".i"), after)
			k.first[v], k.last[v], k.copies[after] = after, after, true
		}
	}
	k.seams[k.first[0]] = true
}

// value returns what stands in the caller for a value of the callee.
func (k *copier) value(v ir.Value) ir.Value {
	switch v := k.plan.of(v).(type) {
	case *ir.Param:
		return k.args[v.Index]
	case *ir.Instr:
		if v.Block != nil && k.instrs[v.Index] != nil {
			return k.instrs[v.Index]
		}
		return ir.Poison(v.Typ) // only a debug record can name a value that is not there yet
	case *ir.Node:
		return k.notes.operand(v)
	default:
		return v
	}
}

func (k *copier) copyBlock(b *ir.Block) {
	for _, in := range b.Instrs {
		if k.notes.drops(in) {
			continue
		}
		if k.plan.values[in.Index] != nil && len(in.DebugRecords()) == 0 {
			continue
		}
		copied := k.clone(in)
		switch {
		case k.plan.values[in.Index] != nil:
			k.records = copied.DebugRecords()
			continue
		case isStaticAlloca(in, k.plan):
			k.hoistAlloca(in, copied)
		case in.Op.IsTerminator():
			copied = k.terminate(in, copied)
		case in.Op == ir.OpCall:
			k.copyCall(b, copied)
		default:
			if in.Op == ir.OpLandingPad && k.handler != nil {
				k.handler.extend(copied)
			}
			k.e.Append(k.last[b.Index], copied)
		}
		k.instrs[in.Index] = copied
		k.e.SetOrigin(copied, step.Origin{Func: k.callee.f.Name, Index: int32(in.Index), Via: k.via})
		copied.EachGlobal(func(name string) { k.gained[name]++ })
	}
}

// clone copies an instruction with the caller's values and metadata. A phi comes back empty.
func (k *copier) clone(in *ir.Instr) *ir.Instr {
	copied := in.Clone()
	copied.Name = edit.Suffixed(in.Name, in.Unnamed, ".i")
	if in.Op == ir.OpPhi {
		copied.Args, copied.Blocks = nil, nil
	}
	copied.Remap(k.value)
	k.notes.attach(copied, isStaticAlloca(in, k.plan))
	if in.Op != ir.OpPhi {
		copied.PrependRecords(k.records)
		k.records = nil
	}
	return copied
}

func (k *copier) copyCall(b *ir.Block, call *ir.Instr) {
	// `tail` promises that the caller's stack is not read, which now is a larger stack.
	if site := k.site.call.Call.Marker; call.Call.Marker != "" && call.Call.Marker != "notail" {
		call.Call.Marker = ""
		if site == "tail" || site == "musttail" {
			call.Call.Marker = "tail"
		}
	}
	at := k.last[b.Index]
	call.Block = at
	if k.handler == nil || !k.mayUnwind(call) {
		k.e.Append(at, call)
		return
	}
	k.last[b.Index] = k.e.NewBlock(edit.Suffixed(call.Name, call.Unnamed, ".noexc"), at)
	k.copies[k.last[b.Index]] = true
	call.Op, call.Call.Marker, call.Blocks = ir.OpInvoke, "", []*ir.Block{k.last[b.Index], k.handler.block}
	k.e.Append(at, call)
	k.handler.addEdge(k.e, at)
}

// terminate ends the copy of a block, and returns the instruction that does so.
func (k *copier) terminate(in, copied *ir.Instr) *ir.Instr {
	at := k.last[in.Block.Index]
	jumpTo := func(target *ir.Block) {
		jump := edit.JumpInstead(copied, target)
		jump.PrependRecords(copied.DebugRecords())
		copied = jump
	}
	if in.Op == ir.OpRet || in.Op == ir.OpResume {
		for _, cleanup := range k.cleanups {
			cleanup(at)
		}
	}
	switch taken := k.plan.taken[in.Block.Index]; {
	case in.Op == ir.OpRet:
		k.returned.Args, k.returned.Blocks = append(k.returned.Args, copied.Args...), append(k.returned.Blocks, at)
		jumpTo(k.tail)
	case in.Op == ir.OpResume && k.handler != nil:
		jumpTo(k.resumeAt(at, copied.Args[0]))
	case taken != nil:
		jumpTo(k.first[taken.Index])
		k.seams[k.first[taken.Index]] = true
	default:
		for i, succ := range in.Blocks {
			copied.Blocks[i] = k.first[succ.Index]
		}
		if edit.IsJump(in) {
			k.seams[copied.Blocks[0]] = true
		}
	}
	k.e.Append(at, copied)
	return copied
}

func (k *copier) connectPhis(b *ir.Block) {
	for _, phi := range b.Phis() {
		copied := k.instrs[phi.Index]
		if copied == nil {
			continue
		}
		folded := make(map[*ir.Block]bool) // of the edges from a folded switch, one is left
		for i, from := range phi.Blocks {
			if k.plan.follows(from, b) && !folded[from] {
				k.e.AddIncoming(copied, k.value(phi.Args[i]), k.last[from.Index])
				if k.plan.taken[from.Index] != nil {
					folded[from] = true
				}
			}
		}
	}
}

// replaceCall sends the call's block into the copy, and gives the call's users the result.
func (k *copier) replaceCall() {
	call, b := k.site.call, k.site.call.Block
	var result ir.Value = ir.Poison(call.Typ)
	if len(k.returned.Args) == 1 {
		result = k.returned.Args[0]
	} else if len(k.returned.Args) > 1 && k.e.Used(call) {
		result = k.returned
	}
	jump := edit.Jump(k.first[0])
	jump.Meta = edit.LocationOf(call)
	if call.Op == ir.OpCall {
		k.e.Remove(call)
	}
	k.e.SetTerminator(b, jump)
	if result == ir.Value(k.returned) {
		k.e.Insert(k.tail, 0, k.returned)
	}
	k.e.ReplaceUses(call, result)
}

// account gives the copy its part of the profile, and queues its calls.
func (k *copier) account() {
	var counts []float64
	var l *ledger
	if k.site.count >= 0 {
		l = k.ledger(k.callee)
	}
	switch {
	case k.site.count == 0:
		counts = make([]float64, len(k.first))
	case l != nil:
		var arms [][]float64
		counts, arms = l.withdraw(k.callee, k.plan, k.site.count)
		k.weigh(l, counts, arms)
	case k.site.count > 0:
		counts = k.callee.blocks().Flow(profile.Whole(k.site.count), nil)
	}
	frequencies := k.callee.blocks()
	entry := frequencies.Frequency(k.callee.f.Blocks[0])
	for in := range k.callee.f.Instrs() {
		call := k.instrs[in.Index]
		if call == nil || call.Call == nil {
			continue
		}
		if l != nil {
			if scaled := profile.ScaledCall(call, l.part(in.Block, counts)); scaled != nil {
				k.e.SetMeta(call, "prof", scaled)
			}
		}
		if !k.candidate(call) {
			continue
		}
		site := callSite{call: call, count: -1, deadEnd: isDeadEnd(call) || k.site.deadEnd && in.Block.Term().Op == ir.OpRet}
		site.frequency = profile.MulDiv(frequencies.Frequency(in.Block), k.site.frequency, entry)
		if counts != nil {
			site.count = counts[in.Block.Index]
		}
		k.discourageCycle(call)
		k.enqueue(site)
	}
}

// weigh writes the weights that the copy does not share with its callee.
func (k *copier) weigh(l *ledger, blocks []float64, arms [][]float64) {
	for i, site := range l.sites {
		copied := k.instrs[site.Instr.Index]
		if copied == nil || edit.IsJump(copied) {
			continue
		}
		if l.guessed(i, blocks, arms[i]) {
			k.estimates[copied] = arms[i]
		}
		if l.uneven[i] {
			site.Func, site.Instr = k.e.Func, copied
			profile.SetClaim(site, profile.Claim{Kind: profile.Weights, Weights: l.shared[i]})
		}
	}
}

const costMultiplier = "function-inline-cost-multiplier"

// discourageCycle doubles the cost of a call that leads further round a cycle
// of the callee's, which would otherwise be unrolled along every path.
func (k *copier) discourageCycle(call *ir.Instr) {
	component := k.symbols.component
	if cycle := component[k.callee.f.Name]; cycle != component[call.CalleeName()] || cycle == component[k.e.Func.Name] {
		return
	}
	doubled := min(2*k.multiplier(k.site.call), 1<<20)
	call.Call.Attrs = replaceAttribute(k.e.Func.Scope, call.Call.Attrs, costMultiplier, stringAttribute(costMultiplier, strconv.Itoa(doubled)))
}

func (c *caller) multiplier(call *ir.Instr) int {
	text, _ := c.e.Func.Scope.Expand(call.Call.Attrs).Value(costMultiplier)
	if n, err := strconv.ParseInt(text, 10, 32); err == nil {
		return int(n)
	}
	return 1
}
