package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"weighbridge/internal/engine"
	"weighbridge/internal/memory"
)

// The heap may grow to five times what is live, but between the least and a roomy size. Above that it grows by a third.
const (
	leastHeap = 64 << 20
	roomyHeap = 160 << 20
	// The built-in passes keep their whole module and make much garbage, so collecting it is dear.
	roomyHeapOfOpt = 1 << 30
)

// tuneCollector trades memory for speed, unless the user has tuned the collector.
func tuneCollector(roomy int64) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	room := memory.Tightest().Room()
	debug.SetMemoryLimit(room) // near a limit the collector runs all the time, so that is only for a real one
	var retune func(struct{})
	retune = func(struct{}) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		live := max(int64(sample[0].Value.Uint64()), 4<<20) // the collector assumes no less
		if live > room {
			// An allocation will soon fail, and the runtime would answer that with a dump of every stack.
			notify(os.Stderr, memory.Tightest().Exceeded("the job").Error())
			os.Exit(statusTrouble)
		}
		debug.SetGCPercent(int(100*max(min(5*live, roomy), leastHeap, live+live/3)/live - 100))
		runtime.AddCleanup(new([4]*int), retune, struct{}{}) // runs after the next collection
	}
	retune(struct{}{})
}

// defaultRunMemory is the memory limit of one run: the engines' default, or less under a cap.
func defaultRunMemory() int64 {
	limit, share := memory.Tightest(), int64(2)
	if limit.CountsReserved {
		share = 6 // the interpreter's tables are copied as they grow, and what they leave behind still counts
	}
	return min(engine.DefaultMemoryLimit, limit.Left/share>>20<<20)
}
