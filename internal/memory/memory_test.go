package memory

import (
	"fmt"
	"math"
	"testing"
)

func TestTheTightestCapDecides(t *testing.T) {
	const mebibyte, none = 1 << 20, math.MaxUint64
	for _, c := range []struct {
		addresses, container uint64
		want                 string
	}{
		{none, none, "<nil>"},
		{4096 * mebibyte, 2048 * mebibyte, "<nil>"},
		{2100 * mebibyte, 2048 * mebibyte, "out of memory: reading the 200 MiB of a.ll needs more than the 552 MiB that ulimit leaves for it"},
		{2100 * mebibyte, 412 * mebibyte, "out of memory: reading the 200 MiB of a.ll needs more than the 300 MiB that the cgroup leaves for it"},
	} {
		limit := tightest(limit{"ulimit", c.addresses, 1300 * mebibyte, true}, limit{"the cgroup", c.container, 12 * mebibyte, false})
		if got := fmt.Sprint(limit.Admit("a.ll", 200*mebibyte, 4)); got != c.want {
			t.Errorf("under %d and %d: got %s, want %s", c.addresses, c.container, got, c.want)
		}
	}
}
