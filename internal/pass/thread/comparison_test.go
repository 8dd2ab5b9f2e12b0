package thread

import (
	"testing"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/fold"
)

// Every pair of comparisons of three-bit numbers is tried on every value.
func TestImpliesAgreesWithEnumeration(t *testing.T) {
	const values = 8
	narrow := ir.Int(3)
	x, y := &ir.Param{Typ: narrow}, &ir.Param{Typ: narrow}
	var all []comparison
	for _, pred := range []ir.Pred{ir.EQ, ir.NE, ir.UGT, ir.UGE, ir.ULT, ir.ULE, ir.SGT, ir.SGE, ir.SLT, ir.SLE} {
		all = append(all, compare(pred, x, y), compare(pred, y, x).negated())
		for c := range int64(values) {
			all = append(all, compare(pred, ir.NewInt(narrow, c), x))
		}
	}
	holds := func(c comparison, at int64) bool {
		given := map[ir.Value]ir.Value{c.x: c.x, c.y: c.y}
		given[x], given[y] = ir.NewInt(narrow, at%values), ir.NewInt(narrow, at/values)
		result, _ := fold.Compare(c.pred, given[c.x], given[c.y])
		return result
	}
	for _, fact := range all {
		for at := range int64(values * values) {
			if holds(fact.negated(), at) == holds(fact, at) || holds(fact.swapped(), at) != holds(fact, at) {
				t.Fatalf("%v is wrongly negated or swapped", fact)
			}
		}
		for _, question := range all {
			want, possible := true, false
			for at := range int64(values * values) {
				if holds(fact, at) {
					want, possible = want && holds(question, at), true
				}
			}
			complete := possible && ir.AsInt(fact.y) != nil && ir.AsInt(question.y) != nil
			if got := fact.implies(question); got && !want || complete && got != want {
				t.Fatalf("does %v imply %v? got %v", fact, question, got)
			}
		}
	}
}
