package premise

import (
	"weighbridge/internal/derive"
	"weighbridge/internal/derive/bound"
	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/flow"
	"weighbridge/internal/derive/linear"
	"weighbridge/internal/ir"
)

// calling says what calls are taken to do.
type calling bool

const (
	allReturn calling = false // once, unless they are marked noreturn
	mayLeave  calling = true  // exit, unwind or longjmp, unless an attribute rules that out
)

// flow reads the weights as counts. It returns nil if no flow has them.
func (b *body) flow(weights [][]uint64, entry uint64, calls calling) *Reading {
	if b.indexed == nil {
		b.indexed = code.NewBody(b.module, b.Function)
	}
	system := linear.New()
	counts := flow.Counts{system.Bounded(entry, entry)}
	for i, site := range b.sites[1:] {
		for arm := range site.Arms {
			if given := weights[i+1]; given != nil {
				counts = append(counts, system.Bounded(given[arm], given[arm]))
			} else {
				counts = append(counts, system.Var())
			}
		}
	}
	f := flow.Write(system, flow.Function{Body: b.indexed, Counts: counts, Outcomes: func(call *ir.Instr) flow.Outcomes {
		return calls.outcomes(b, call)
	}})
	// Flow alone lets a cycle run that nothing enters.
	_, graph := b.open(weights)
	for _, block := range b.Blocks {
		if !graph.Reachable(block) {
			system.Equate(linear.Zero, f.Blocks[block.Index])
		}
	}
	if !system.Propagate() {
		return nil
	}
	reading := &Reading{Known: &derive.Known{}, calls: map[string]derive.Interval{}}
	for _, count := range counts {
		reading.Known.Counts = append(reading.Known.Counts, bound.Between(system.Interval(count)))
	}
	for call, count := range f.Calls {
		if name := call.CalleeName(); name != "" {
			reading.calls[name] = reading.calls[name].Plus(bound.Between(system.Interval(count)))
		}
	}
	return reading
}

// outcomes returns what a call of b is taken to do other than return once.
func (c calling) outcomes(b *body, call *ir.Instr) (may flow.Outcomes) {
	m := b.module
	if c == mayLeave || call.Meta.Get("prof") != nil {
		may = flow.Unwinds
	}
	switch {
	case c == mayLeave && b.exits.ReturnsTwice(m, call):
		may |= flow.Repeats
	case c == mayLeave && code.MayFail(m, call), code.NeverReturns(m, call):
		may |= flow.Exits
	}
	return may
}
