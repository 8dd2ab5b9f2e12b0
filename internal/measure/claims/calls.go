package claims

import (
	"weighbridge/internal/derive"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// readCalls adds the claims on calls to the premises, as far as they fit the flow that the other claims give.
func (c *carrier) readCalls() {
	symbols, shared := profile.NewSymbols(c.module), map[string]*derive.Known{}
	for name := range c.reading.Functions {
		f, known, own := c.module.Func(name), c.shared.Of(name), c.own[name]
		if own != nil {
			known = own
		}
		claims := profile.CallClaims(f)
		if known == nil || claims == nil {
			continue
		}
		flow, calls := derive.NewCallFlow(c.module, f, known, c.shared.Exits), map[int]*derive.CallBounds{}
		for _, claim := range claims {
			if premise := flow.Premise(symbols.Read(c.module, claim, false), own == nil, c.tolerance); premise != nil {
				calls[claim.Instr.Index] = premise
			}
		}
		if own != nil {
			c.own[name] = known.WithCalls(calls)
		} else {
			shared[name] = known.WithCalls(calls)
		}
	}
	c.shared = c.shared.With(shared)
}

// call is measure.Function.Calls. Counts in a function's own unit say nothing about a claim that is a count.
func (b *bounded) call(in *ir.Instr, kind profile.ValueKind) *derive.CallBounds {
	if b.result == nil || b.assumedCalls > 0 && kind != profile.EdgeValues {
		return nil
	}
	return b.result.Call(in, kind)
}

// renumberCalls moves the premises on a function's calls to another reading of it.
func (c *carrier) renumberCalls(b *bounded, from *ir.Function) {
	name, renumber := b.IR.Name, profile.Renumbering(from, b.IR)
	if own := c.own[name]; own != nil {
		c.own[name] = own.WithCalls(profile.Renumbered(own.Calls, renumber))
	} else if known := c.shared.Of(name); known != nil && known.Calls != nil {
		c.shared = c.shared.With(map[string]*derive.Known{name: known.WithCalls(profile.Renumbered(known.Calls, renumber))})
	}
}
