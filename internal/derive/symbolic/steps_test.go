package symbolic

import (
	"math"
	"testing"

	"weighbridge/internal/ir"
)

func TestStepsOfACounter(t *testing.T) {
	for _, c := range []struct {
		stride, limit uint64
		steps         int64
		known         bool
	}{
		{1, 10, 10, true},
		{3, 9, 3, true},
		{2, 9, 0, false},
		{1, 1<<63 + 5, 0, false},
		{math.MaxUint64, 5, 0, false},
	} {
		table := NewTable()
		counter := table.Leaf(1, 0, 0, 64)
		next := table.Binary(ir.OpAdd, counter, table.Const(c.stride, 64), 64)
		if steps, known := table.Steps(counter, 0, next, table.In(counter, Only(c.limit))); known != c.known || known && steps != c.steps {
			t.Errorf("by %d to %d: %d, %v", c.stride, c.limit, steps, known)
		}
	}
}
