package auto

import (
	"cmp"
	"iter"
	"time"

	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
)

// First guesses, in time on one core. Measurements replace those that matter most.
const (
	launchCost     = 120 * time.Millisecond // of clang, once to compile and once to link
	byteCost       = 200 * time.Nanosecond  // to compile a byte of IR
	execCost       = time.Millisecond
	stepCost       = 3 * time.Nanosecond // of the interpreter
	nativeSpeedup  = 8                   // of unoptimised code with counters over the interpreter
	instrBytes     = 60                  // of text, for code that was not read from any
	leastBytesTold = 200 << 10           // a smaller build says little about the cost of a byte
)

// costs estimates what a batch takes on each engine.
type costs struct {
	jobs      time.Duration
	interpRun time.Duration // the mean of the latest batch
	nativeRun time.Duration // likewise; 0 until there is one
	perByte   time.Duration

	compiled map[*ir.Function]bool
	// regret is what the native engine would have saved so far, had its first build
	// been free. Building when the two are equal at most doubles the best possible cost.
	regret time.Duration
}

func newCosts(jobs int) costs {
	return costs{jobs: time.Duration(jobs), perByte: byteCost, compiled: map[*ir.Function]bool{}}
}

// definitions yields those of each module that the module before it lacks.
func definitions(previous *ir.Module, modules []*ir.Module) iter.Seq[*ir.Function] {
	return func(yield func(*ir.Function) bool) {
		for _, m := range modules {
			for _, name := range ir.Diff(previous, m).Funcs {
				if f := m.Func(name); f != nil && f.Defined && !yield(f) {
					return
				}
			}
			previous = m
		}
	}
}

// uncompiled returns the bytes of IR that the native engine would have to compile, beyond previous.
func (c *costs) uncompiled(previous *ir.Module, modules ...*ir.Module) (bytes time.Duration) {
	seen := map[*ir.Function]bool{}
	for f := range definitions(previous, modules) {
		if !c.compiled[f] && !seen[f] {
			seen[f], bytes = true, bytes+time.Duration(cmp.Or(f.TextSize(), f.NumInstrs()*instrBytes))
		}
	}
	return bytes
}

// stepBudget returns how many steps the interpreter takes while m would be built.
func (c *costs) stepBudget(m *ir.Module) int64 {
	return int64((launchCost + c.uncompiled(ir.NewModule(), m)*c.perByte/c.jobs) / stepCost)
}

// favorNative reports whether the native engine should get the batch.
func (c *costs) favorNative(modules []*ir.Module) bool {
	n := time.Duration(len(modules))
	nativeRun := c.nativeRun
	if nativeRun == 0 {
		nativeRun = execCost + c.interpRun/nativeSpeedup
	}
	saved := n*(c.interpRun-nativeRun)/min(n, c.jobs) - launchCost
	if saved <= 0 {
		return false
	}
	if saved -= c.uncompiled(modules[0], modules...) * c.perByte / c.jobs; saved <= 0 {
		return false
	}
	setUp := c.uncompiled(ir.NewModule(), modules[0]) * c.perByte / c.jobs
	if c.nativeRun == 0 {
		setUp = 2*setUp + launchCost // the engines are compared on a sample first
	}
	if c.regret += saved; c.regret < setUp {
		return false
	}
	c.regret = 0
	return true
}

func (c *costs) interpreted(results []engine.Result) {
	c.interpRun = totalElapsed(results) / time.Duration(len(results))
}

// built records a call of the native engine.
func (c *costs) built(modules []*ir.Module, results []engine.Result, took time.Duration) {
	n, running := time.Duration(len(results)), totalElapsed(results)
	c.nativeRun = max(running/n, execCost)
	if bytes := c.uncompiled(ir.NewModule(), modules...); bytes >= leastBytesTold {
		c.perByte = max((took-launchCost-running/min(n, c.jobs))*c.jobs/bytes, byteCost/4)
	}
	for f := range definitions(ir.NewModule(), modules) {
		c.compiled[f] = true
	}
}

func (c *costs) retain(modules []*ir.Module) {
	if len(c.compiled) == 0 {
		return
	}
	kept := map[*ir.Function]bool{}
	for f := range definitions(ir.NewModule(), modules) {
		if c.compiled[f] {
			kept[f] = true
		}
	}
	c.compiled = kept
}

func totalElapsed(results []engine.Result) (total time.Duration) {
	for _, r := range results {
		total += r.Elapsed
	}
	return total
}
