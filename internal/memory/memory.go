// Package memory knows what the system lets this process use. Go's runtime answers a failed allocation
// with a dump of every stack, and a container with a silent kill, so work is refused before either happens.
package memory

import (
	"fmt"
	"math"
	"os"
	"sync"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// arena is how much Go's runtime maps for the heap at a time.
const arena = 64 << 20

// Cap is a limit on this process's memory.
type Cap struct {
	Left int64  // bytes, when it was first asked for
	Name string // as a message calls it
	// CountsReserved is set if memory counts once it is mapped, even if it is unused or has been freed.
	CountsReserved bool
}

// Room returns how much live data fits. The rest is for garbage and the runtime.
func (c Cap) Room() int64 {
	usable := c.Left
	if c.CountsReserved { // what is too small for one more arena cannot be had
		usable = max(usable-arena, usable/2)
	}
	return usable / 4 * 3
}

// Exceeded returns the error for something that does not fit.
func (c Cap) Exceeded(what string) error {
	return fmt.Errorf("out of memory: %s needs more than the %d MiB that %s leaves for it", what, c.Room()>>20, c.Name)
}

// Admit refuses an input of some bytes, unless so many copies of it fit.
func (c Cap) Admit(name string, size int, copies int64) error {
	if int64(size) > c.Room()/copies {
		return c.Exceeded(fmt.Sprintf("reading the %d MiB of %s", size>>20, name))
	}
	return nil
}

// Tightest returns the cap that leaves the least. Without any, Left is the largest number.
var Tightest = sync.OnceValue(func() Cap {
	var pages struct{ mapped, resident, data, other int64 }
	if text, err := os.ReadFile("/proc/self/statm"); err == nil { // on failure nothing counts as used
		_, _ = fmt.Sscan(string(text), &pages.mapped, &pages.resident, &pages.other, &pages.other, &pages.other, &pages.data)
	}
	container, err := memlimit.FromCgroup()
	if err != nil {
		container = math.MaxUint64
	}
	page := int64(os.Getpagesize())
	return tightest(
		limit{"`ulimit -v`", resourceLimit(syscall.RLIMIT_AS), pages.mapped * page, true},
		limit{"`ulimit -d`", resourceLimit(syscall.RLIMIT_DATA), pages.data * page, true},
		limit{"the cgroup's limit", container, pages.resident * page, false},
	)
})

// LimitsMapping reports whether `ulimit -v` or `ulimit -d` is set, under which an allocation can fail.
func LimitsMapping() bool {
	return min(resourceLimit(syscall.RLIMIT_AS), resourceLimit(syscall.RLIMIT_DATA)) < math.MaxInt64
}

type limit struct {
	name           string
	bytes          uint64
	used           int64
	countsReserved bool
}

func tightest(limits ...limit) Cap {
	const leastLeft = arena // the runtime has mapped one already
	least := Cap{Left: math.MaxInt64}
	for _, l := range limits {
		if left := max(int64(l.bytes)-l.used, leastLeft); l.bytes < math.MaxInt64 && left < least.Left {
			least = Cap{left, l.name, l.countsReserved}
		}
	}
	return least
}

func resourceLimit(resource int) uint64 {
	var current syscall.Rlimit
	if syscall.Getrlimit(resource, &current) != nil {
		return math.MaxUint64
	}
	return current.Cur
}
