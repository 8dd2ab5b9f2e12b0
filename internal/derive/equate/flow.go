package equate

import (
	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/flow"
	"weighbridge/internal/derive/linear"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// unknowns returns new variables for the slots of a function. Arms that its premises close are 0.
func (e *Equations) unknowns(b *code.Body) flow.Counts {
	c := make(flow.Counts, b.NumSlots())
	for slot := range c {
		if b.Ran == nil || b.Known.At(slot).High > 0 {
			c[slot] = e.System.Var()
		}
	}
	e.gate(c[0], c[1:])
	return c
}

// gate says that nothing runs in code that is not entered.
func (e *Equations) gate(entries linear.Var, inside []linear.Var) {
	defer e.System.Under(e.System.Rules | rule.Flow)()
	e.System.Gate(entries, inside)
}

// Flow adds the flow of some runs of a function, on either side of the step, that were not walked.
func (e *Equations) Flow(b *code.Body, c flow.Counts) (*flow.Flow, rule.Set) {
	failing, rules := map[*ir.Instr]bool{}, rule.Flow
	for _, in := range b.Code {
		if in.Call != nil {
			fails, returnsBy := e.Sides.MayFail(b, in)
			if fails {
				failing[in] = true
			}
			rules |= returnsBy
		}
	}
	defer e.System.Under(e.System.Rules | rules)()
	return e.writeFlow(b, c, nil, func(call *ir.Instr) bool { return failing[call] }), rules
}

// writeFlow adds the flow of a function, and closes the arms that a constant condition never takes.
func (e *Equations) writeFlow(b *code.Body, c flow.Counts, byBlock []rule.Set, fails func(*ir.Instr) bool) *flow.Flow {
	for _, site := range b.Sites[1:] {
		if condition := ir.AsInt(site.Instr.Args[0]); condition != nil && site.Kind != profile.Switch {
			by := rule.ConstantCondition
			if byBlock != nil {
				by |= byBlock[site.Block().Index]
			}
			e.equate(by, linear.Zero, c.Of(b, site.Instr)[condition.Bits])
		}
	}
	return flow.Write(e.System, flow.Function{Body: b, Counts: c, Rules: byBlock, Outcomes: func(call *ir.Instr) flow.Outcomes {
		switch {
		case b.ReturnsTwice(call):
			return flow.Repeats | flow.Fails
		case fails(call):
			return flow.Fails
		}
		return 0
	}})
}
