package symbolic

import (
	"testing"

	"pgregory.net/rapid"

	"weighbridge/internal/ir"
)

// sample is a term with the value that it has for one choice of the leaves.
type sample struct {
	term  Term
	value uint64
}

func holds(pred ir.Pred, x, y int8) bool {
	a, b := int(x), int(y)
	if pred[0] == 'u' {
		a, b = int(uint8(x)), int(uint8(y))
	}
	return map[string]bool{"eq": a == b, "ne": a != b, "lt": a < b, "le": a <= b, "gt": a > b, "ge": a >= b}[string(pred[len(pred)-2:])]
}

// Whatever true things are assumed, no term may be denied the value that Go computes for it.
func TestFactsNeverExcludeTheTruth(t *testing.T) {
	preds := []ir.Pred{ir.EQ, ir.NE, ir.ULT, ir.ULE, ir.UGT, ir.UGE, ir.SLT, ir.SLE, ir.SGT, ir.SGE}
	rapid.Check(t, func(t *rapid.T) {
		table := NewTable()
		facts := NewFacts(table)
		var bytes []sample
		conditions := []sample{{True, 1}, {False, 0}}
		for i := range int32(2) {
			value, constant := uint64(rapid.Byte().Draw(t, "leaf")), uint64(rapid.Byte().Draw(t, "constant"))
			bytes = append(bytes, sample{table.Leaf(i, 0, False, 8), value}, sample{table.Const(constant, 8), constant})
		}
		condition := func(term Term, value bool) {
			conditions = append(conditions, sample{term, map[bool]uint64{true: 1}[value]})
		}
		for range 40 {
			x, y := rapid.SampledFrom(bytes).Draw(t, "x"), rapid.SampledFrom(bytes).Draw(t, "y")
			p, q := rapid.SampledFrom(conditions).Draw(t, "p"), rapid.SampledFrom(conditions).Draw(t, "q")
			pred := rapid.SampledFrom(preds).Draw(t, "pred")
			switch rapid.IntRange(0, 7).Draw(t, "kind") {
			case 0:
				bytes = append(bytes, sample{table.Binary(ir.OpSub, x.term, y.term, 8), (x.value - y.value) & 255})
			case 1:
				bytes = append(bytes, sample{table.Binary(ir.OpAnd, x.term, y.term, 8), x.value & y.value})
			case 2:
				bytes = append(bytes, sample{table.Select(p.term, x.term, y.term), p.value*x.value + (1-p.value)*y.value})
			case 3:
				condition(table.Compare(ir.OpICmp, pred, x.term, y.term), holds(pred, int8(x.value), int8(y.value)))
			case 4:
				wideX, wideY := table.Resize(ir.OpSExt, x.term, 32), table.Resize(ir.OpSExt, y.term, 32)
				condition(table.Compare(ir.OpICmp, pred, wideX, wideY), holds(pred, int8(x.value), int8(y.value)))
			case 5:
				condition(table.Binary(ir.OpXor, p.term, q.term, 1), p.value != q.value)
			case 6:
				condition(table.Binary(ir.OpOr, p.term, q.term.Not(), 1), p.value == 1 || q.value == 0)
			default:
				facts.Assume(p.term ^ Term(1-p.value))
			}
		}
		for _, s := range append(bytes, conditions...) {
			if possible := facts.Possible(s.term); !possible.Has(s.value) {
				t.Fatalf("term %d is %d, but only %v is allowed", s.term, s.value, possible)
			}
		}
	})
}

func TestOneConditionImpliesAnother(t *testing.T) {
	table := NewTable()
	x, y := table.Leaf(0, 0, False, 32), table.Leaf(1, 0, False, 32)
	icmp := func(pred ir.Pred, x, y Term) Term { return table.Compare(ir.OpICmp, pred, x, y) }
	number := func(n uint64) Term { return table.Const(n, 32) }
	f, g := table.Leaf(2, 0, False, 0), table.Leaf(3, 0, False, 0)
	for name, c := range map[string]struct{ assumed, implied Term }{
		"range":     {icmp(ir.ULT, x, number(5)), icmp(ir.SLE, x, number(9))},
		"offset":    {icmp(ir.ULT, table.Binary(ir.OpSub, x, number(3), 32), number(2)), icmp(ir.NE, x, number(5))},
		"order":     {icmp(ir.SLT, x, y), icmp(ir.SGE, y, x)},
		"float":     {table.Compare(ir.OpFCmp, "olt", f, g), table.Compare(ir.OpFCmp, "ule", g, f).Not()},
		"conjunct":  {table.Select(icmp(ir.EQ, x, y), icmp(ir.EQ, y, number(1)), False), icmp(ir.ULE, x, y)},
		"computing": {icmp(ir.EQ, x, number(6)), icmp(ir.EQ, table.Binary(ir.OpURem, x, number(4), 32), number(2))},
	} {
		facts := NewFacts(table)
		facts.Assume(c.assumed)
		if facts.Decide(c.implied) != True {
			t.Errorf("%s: the implication was missed", name)
		}
		if facts.Undo(0); facts.Decide(c.implied) <= True {
			t.Errorf("%s: decided without the assumption", name)
		}
	}
}
