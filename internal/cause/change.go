package cause

import (
	"slices"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// Change is one function before and after a step, analysed once for all its findings.
type Change struct {
	before, after *ir.Function
	lineage       *step.Lineage
	loops         *cfg.Forest
	locator       finding.Locator
}

// Between takes loaded definitions. before is nil if the step made the function.
func Between(before, after *ir.Function) *Change {
	return &Change{before: before, after: after, locator: finding.Locator{Func: after}}
}

func (c *Change) analyse() {
	s := &step.Step{Before: ir.NewModule(), After: ir.NewModule(), Changes: []step.Change{{Before: c.before, After: c.after}}}
	s.Before.SetFunc(c.before)
	s.After.SetFunc(c.after)
	graph := cfg.New(c.after)
	// Guessing, even where the recorder knew, keeps keys the same with every recorder.
	c.lineage, c.loops = s.Lineage(), graph.Loops(graph.Dominators())
}

// Pattern returns that of a finding in the function.
func (c *Change) Pattern(f *finding.Finding) Pattern {
	site, found := c.locator.Locate(f)
	switch {
	case c.before == nil:
		return Pattern{Role: Role(f.Site), Relation: InNewFunction}
	case !found || !testsAValue(site):
		return Pattern{Role: Role(f.Site)}
	case c.lineage == nil:
		c.analyse()
	}
	in, s := site.Instr, Pattern{Role: c.role(site), Condition: conditionOf(site.Instr)}
	old, same := c.lineage.Instr(in)
	var oldKind profile.SiteKind
	if old != nil {
		oldKind, _ = profile.SiteOf(old)
	}
	switch {
	case oldKind == "":
		s.Relation = New
	case oldKind != site.Kind:
		s.Relation, s.MadeFrom = Converted, oldKind
	case !same:
		s.Relation = Copied
	case !c.sameCondition(in, old):
		s.Relation = OtherCondition
	case len(in.Blocks) != len(old.Blocks):
		s.Relation = OtherCases
	default:
		s.Relation = Kept
	}
	return s
}

// testsAValue reports whether a site's first operand decides its way. Of other sites, a pattern has only the kind.
func testsAValue(site profile.Site) bool {
	if site.Instr == nil || site.Instr.Call != nil {
		return false
	}
	kind, _ := profile.SiteOf(site.Instr)
	return kind == site.Kind
}

func (c *Change) sameCondition(in, old *ir.Instr) bool {
	now, isInstr := in.Args[0].(*ir.Instr)
	was, wasInstr := old.Args[0].(*ir.Instr)
	if !isInstr || !wasInstr {
		return conditionOf(in) == conditionOf(old)
	}
	origin, _ := c.lineage.Instr(now)
	return origin == was && now.Op == was.Op && now.Pred == was.Pred
}

func (c *Change) role(site profile.Site) Role {
	in, loop := site.Instr, c.loops.Of(site.Block())
	switch {
	case site.Kind == profile.Select && isLogic(in):
		return LogicalSelect
	case site.Kind != profile.Branch || loop == nil:
	case slices.Contains(in.Blocks, loop.Header):
		return LoopLatch
	case !loop.Contains(in.Blocks[0]) || !loop.Contains(in.Blocks[1]):
		return LoopExit
	}
	return Role(site.Kind)
}

func isLogic(in *ir.Instr) bool {
	if in.Op == ir.OpSelect {
		return in.Typ.IsInt(1) && (ir.AsInt(in.Args[1]) != nil || ir.AsInt(in.Args[2]) != nil)
	}
	return in.Typ.IsInt(1) && (in.Op == ir.OpAnd || in.Op == ir.OpOr)
}

func conditionOf(site *ir.Instr) Condition {
	switch condition := site.Args[0].(type) {
	case *ir.Const:
		return Constant
	case *ir.Instr:
		switch {
		case condition.Op == ir.OpICmp || condition.Op == ir.OpFCmp:
			return Comparison
		case condition.Op == ir.OpPhi:
			return Phi
		case isLogic(condition):
			return Joined
		}
	}
	return Value
}
