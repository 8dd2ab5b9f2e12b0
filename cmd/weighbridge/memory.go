package main

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"

	"weighbridge/internal/engine"
)

// The heap may grow to five times what is live, but between these sizes. Above the second it grows by half.
const (
	leastHeap = 64 << 20
	roomyHeap = 1 << 30
)

// spareAddressSpace starts weighbridge again with one arena for malloc, if `ulimit -v` is set. A build that
// links glibc, as `go install` does by default, otherwise reserves 64 MiB for each thread and never uses it.
func spareAddressSpace() {
	const setting = "MALLOC_ARENA_MAX"
	if runtime.GOOS != "linux" || addressSpaceLeft() == math.MaxInt64 || os.Getenv(setting) != "" {
		return
	}
	if self, err := os.Executable(); err == nil && os.Setenv(setting, "1") == nil {
		_ = syscall.Exec(self, os.Args, os.Environ()) // if that fails, there is only less room
	}
}

// tuneCollector trades memory for speed, unless the user has tuned the collector.
func tuneCollector() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	room := addressSpaceLeft() / 4 * 3
	var retune func(struct{})
	retune = func(struct{}) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		live := max(int64(sample[0].Value.Uint64()), 4<<20) // the collector assumes no less
		if live > room {
			// An allocation will soon fail, and the runtime would answer that with a dump of every stack.
			notify(os.Stderr, fmt.Sprintf("out of memory: the job needs more than the %d MiB that `ulimit -v` leaves for it", room>>20))
			os.Exit(statusTrouble)
		}
		debug.SetGCPercent(int(100*max(5*live, leastHeap)/live - 100))
		debug.SetMemoryLimit(min(max(roomyHeap, live+live/2), room))
		runtime.AddCleanup(new([4]*int), retune, struct{}{}) // runs after the next collection
	}
	retune(struct{}{})
}

// addressSpaceLeft returns how much more this process may map under `ulimit -v`, of which Go's runtime takes much.
func addressSpaceLeft() int64 {
	var limit syscall.Rlimit
	var pages int64
	if syscall.Getrlimit(syscall.RLIMIT_AS, &limit) != nil || limit.Cur >= math.MaxInt64 {
		return math.MaxInt64
	}
	if usage, err := os.ReadFile("/proc/self/statm"); err == nil {
		_, _ = fmt.Sscan(string(usage), &pages) // on failure nothing counts as used
	}
	return max(int64(limit.Cur)-pages*int64(os.Getpagesize()), leastHeap)
}

// defaultRunMemory is the memory limit of one run: the engines' default, or less under `ulimit -v`.
// The interpreter's tables are copied as they grow, so a run needs several times its limit before it is refused.
func defaultRunMemory() int64 {
	return min(engine.DefaultMemoryLimit, addressSpaceLeft()/6>>20<<20)
}
