package thread

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/fold"
	"weighbridge/internal/pass/edit"
)

// Limits on how far an arrival looks.
const (
	maxDepth = 5   // operations behind a value
	maxPath  = 8   // blocks before the edge
	maxScan  = 32  // instructions before a load
	maxCases = 256 // of a switch whose edges give facts
)

// arrival is what is known in a block when it is entered along one edge.
type arrival struct {
	module *ir.Module
	block  *ir.Block
	path   []*ir.Block // the edge's source, then its only predecessor, and so on; empty at the entry
	known  map[ir.Value]ir.Value
	facts  []comparison
}

// arrive gathers what holds on the edge from pred to b. pred is nil for the function's entry.
func (t *threader) arrive(pred, b *ir.Block) *arrival {
	a := &arrival{module: t.module, block: b}
	for to := b; pred != nil && pred != b && len(a.path) < maxPath; {
		a.path = append(a.path, pred)
		a.assumeEdge(pred.Term(), to)
		if to, pred = pred, nil; len(t.Preds(to)) == 1 {
			pred = t.Preds(to)[0]
		}
	}
	return a
}

func (a *arrival) assumeEdge(term *ir.Instr, to *ir.Block) {
	switch {
	case edit.IsBranch(term) && term.Blocks[0] != term.Blocks[1]:
		a.assume(term.Args[0], term.Blocks[0] == to, 0)
	case term.Op == ir.OpSwitch && len(term.Blocks) <= maxCases && !a.owns(term.Args[0]):
		arm := slices.Index(term.Blocks, to)
		if arm > 0 && !slices.Contains(term.Blocks[arm+1:], to) {
			a.learn(term.Args[0], term.Args[arm])
			return
		}
		for i := 1; i < len(term.Blocks); i++ {
			if term.Blocks[i] != to {
				a.facts = append(a.facts, comparison{ir.NE, term.Args[0], term.Args[i]})
			}
		}
	}
}

// owns reports whether v is computed in the block, so that before the edge it means an earlier visit's value.
func (a *arrival) owns(v ir.Value) bool {
	in, ok := v.(*ir.Instr)
	return ok && in.Block == a.block
}

func (a *arrival) learn(v, equal ir.Value) {
	if a.known == nil {
		a.known = make(map[ir.Value]ir.Value)
	}
	a.known[v] = equal
}

// assume records that a condition had a value before the edge, and what follows for its operands.
func (a *arrival) assume(condition ir.Value, truth bool, depth int) {
	if ir.IsConst(condition) || a.owns(condition) || depth > maxDepth {
		return
	}
	a.learn(condition, ir.NewBool(truth))
	in, ok := condition.(*ir.Instr)
	if !ok {
		return
	}
	switch x, y, both := logical(in); {
	case x != nil && both == truth:
		a.assume(x, truth, depth+1)
		a.assume(y, truth, depth+1)
	case in.Op == ir.OpXor && ir.AsInt(in.Args[1]) != nil:
		a.assume(in.Args[0], truth != (ir.AsInt(in.Args[1]).Bits == 1), depth+1)
	case in.Op == ir.OpICmp && !slices.ContainsFunc(in.Args, a.owns):
		fact := compare(in.Pred, in.Args[0], in.Args[1])
		if !truth {
			fact = fact.negated()
		}
		if a.facts = append(a.facts, fact); fact.pred == ir.EQ && ir.AsInt(fact.y) != nil {
			a.learn(fact.x, fact.y)
		}
	}
}

// logical returns the operands of an and or an or, also one written as a select, and the result that they then both have.
func logical(in *ir.Instr) (x, y ir.Value, both bool) {
	switch {
	case in.Op == ir.OpAnd || in.Op == ir.OpOr:
		return in.Args[0], in.Args[1], in.Op == ir.OpAnd
	case in.Op == ir.OpSelect && ir.SameValue(in.Args[2], ir.NewBool(false)):
		return in.Args[0], in.Args[1], true
	case in.Op == ir.OpSelect && ir.SameValue(in.Args[1], ir.NewBool(true)):
		return in.Args[0], in.Args[2], false
	}
	return nil, nil, false
}

// successor returns where the block's branch or switch goes, or nil if that is not settled.
func (a *arrival) successor(term *ir.Instr) *ir.Block {
	return edit.Taken(term, a.value(term.Args[0], 0))
}

// value returns the simplest thing that v, an operand in the block, is known to equal.
func (a *arrival) value(v ir.Value, depth int) ir.Value {
	if !a.owns(v) {
		return a.before(v, depth)
	}
	in := v.(*ir.Instr)
	switch {
	case a.known[v] != nil:
		return a.known[v]
	case depth > maxDepth:
		return v
	case in.Op == ir.OpPhi && len(a.path) > 0:
		return a.carried(in.Incoming(a.path[0]), in, depth)
	case in.Op == ir.OpLoad && edit.IsPlainAccess(in):
		return a.loaded(in, depth)
	}
	return a.evaluate(in, a.value, depth)
}

// carried returns the simplest form of v, which comes from before the edge, to stand for an instruction of the block.
func (a *arrival) carried(v ir.Value, in *ir.Instr, depth int) ir.Value {
	if a.owns(v) {
		return in
	}
	return a.before(v, depth+1)
}

// before returns the constant that v, computed before the edge, is known to be, or else v.
func (a *arrival) before(v ir.Value, depth int) ir.Value {
	if a.owns(v) {
		return v
	}
	if c := a.known[v]; c != nil {
		return c
	}
	if in, ok := v.(*ir.Instr); ok && depth <= maxDepth && len(a.known)+len(a.facts) > 0 {
		if c, ok := a.evaluate(in, a.before, depth).(*ir.Const); ok {
			return c
		}
	}
	return v
}

func (a *arrival) evaluate(in *ir.Instr, operand func(ir.Value, int) ir.Value, depth int) ir.Value {
	if !edit.IsPure(in) || in.Op == ir.OpGEP {
		return in
	}
	args := make([]ir.Value, len(in.Args))
	for i, arg := range in.Args {
		args[i] = operand(arg, depth+1)
	}
	if simpler := fold.SimplifyWith(in, args); simpler != nil {
		return simpler
	}
	if in.Op == ir.OpICmp && in.Typ.Kind == ir.IntKind {
		if result, settled := a.decide(compare(in.Pred, args[0], args[1])); settled {
			return ir.NewBool(result)
		}
	}
	return in
}

func (a *arrival) decide(question comparison) (result, settled bool) {
	if null, ok := question.y.(*ir.Const); ok && null.Kind == ir.NullConst && a.neverNull(question.x) &&
		(question.pred == ir.EQ || question.pred == ir.NE) {
		return question.pred == ir.NE, true
	}
	for _, fact := range a.facts {
		if fact.implies(question) {
			return true, true
		}
		if fact.implies(question.negated()) {
			return false, true
		}
	}
	return false, false
}

func (a *arrival) neverNull(pointer ir.Value) bool {
	return pointer.Type().AddrSpace == 0 && a.isObject(pointer) && !a.block.Func.Attrs().Has("null_pointer_is_valid")
}

// isObject reports whether a pointer is the start of a variable that certainly exists and has no other name.
func (a *arrival) isObject(pointer ir.Value) bool {
	switch p := pointer.(type) {
	case *ir.Instr:
		return p.Op == ir.OpAlloca
	case *ir.Const:
		if p.Kind == ir.GlobalConst {
			g := a.module.Global(p.Name)
			return g != nil && g.Init != nil && g.IsVariable()
		}
	}
	return false
}

// loaded returns what a load of the block reads, if an earlier access on the way in tells.
func (a *arrival) loaded(load *ir.Instr, depth int) ir.Value {
	address := a.value(load.Args[0], depth+1)
	own := a.block.Instrs[:max(slices.Index(a.block.Instrs, load), 0)]
	budget := maxScan
	held, open := a.lastAccess(own, address, load.Typ, &budget)
	if held != nil {
		return a.value(held, depth+1)
	}
	for i := 0; open && i < len(a.path) && !a.owns(address); i++ {
		if held, open = a.lastAccess(a.path[i].Instrs, address, load.Typ, &budget); held != nil {
			return a.carried(held, load, depth)
		}
	}
	return load
}

// lastAccess returns the value that the last of the instructions to touch address stored
// or loaded. If it finds none, open says whether what lay there before them still does.
func (a *arrival) lastAccess(instrs []*ir.Instr, address ir.Value, t *ir.Type, budget *int) (held ir.Value, open bool) {
	for _, in := range slices.Backward(instrs) {
		if edit.IsAnnotation(in) && !slices.ContainsFunc(in.CallArgs(), isPointer) {
			continue
		}
		if *budget--; *budget < 0 {
			return nil, false
		}
		switch {
		case in.Op == ir.OpLoad && edit.IsPlainAccess(in):
			if ir.SameValue(in.Args[0], address) && in.Typ.Equal(t) {
				return in, false
			}
		case edit.IsPlainAccess(in):
			if ir.SameValue(in.Args[1], address) && in.Args[0].Type().Equal(t) {
				return in.Args[0], false
			}
			if x, y := edit.Base(in.Args[1]), edit.Base(address); !a.isObject(x) || !a.isObject(y) || ir.SameValue(x, y) {
				return nil, false
			}
		case edit.HasEffect(in) && in.Op != ir.OpBr && in.Op != ir.OpSwitch:
			return nil, false
		}
	}
	return nil, true
}

func isPointer(v ir.Value) bool { return v.Type().Kind == ir.PointerKind }
