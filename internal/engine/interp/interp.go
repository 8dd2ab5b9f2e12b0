// Package interp runs a module without compiling it.
//
// It runs little-endian modules with 64-bit pointers that call only common libc
// functions. Exceptions, threads, files and inline assembly are
// *engine.Unsupported once execution reaches them. docs/engines.md has the lists.
//
// It also calls single functions of any module, for any target, on made-up
// arguments, memory and results of external calls: see Loader.
//
// A function is lowered once, at its first call, to flat operations over 64-bit
// registers (lower*.go), which one loop runs (loop.go). Lowered code names
// globals and callees by addresses that hold for the engine's whole life, so all
// versions of a program share it (cache.go). A run binds a global or a callee
// when it first touches it, so starting one does not depend on the module's size.
package interp

import (
	"cmp"
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"weighbridge/internal/bug"
	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// Limits beside those in engine.Options.
const (
	maxCallDepth     = 400_000
	maxStackWords    = 32 << 20  // registers of all active calls
	maxCallbackDepth = 1000      // calls from libc into the program, which use Go's stack
	maxObjectSize    = 1<<31 - 1 // bytes
	maxValueWords    = 1 << 14   // registers of one value
	maxFunctionOps   = 1 << 21
)

// Name is what --engine calls this engine.
const Name = "interp"

type interpreter struct {
	options  engine.Options
	libc     library
	created  time.Time
	linker   linker
	machines sync.Pool
}

// New returns an interpreter. It is safe for concurrent use.
func New(options engine.Options) engine.Engine { return newInterpreter(options) }

func newInterpreter(options engine.Options) *interpreter {
	options = options.WithDefaults()
	options.MaxSteps = cmp.Or(options.MaxSteps, math.MaxInt64)
	e := &interpreter{options: options, libc: libc(), created: time.Now()}
	e.linker.strict, e.linker.countsCalls, e.linker.countedKinds = options.Strict, true, profile.Instrumented
	e.machines.New = func() any { return &machine{engine: e} }
	return e
}

func (e *interpreter) Name() string { return Name }

func (e *interpreter) Run(ctx context.Context, modules []*ir.Module) ([]engine.Result, error) {
	return e.runAll(ctx, e.linker.link(modules))
}

func (e *interpreter) runAll(ctx context.Context, programs []*program) ([]engine.Result, error) {
	results := make([]engine.Result, len(programs))
	spent := spentAfter(programs)
	var next atomic.Int64
	work := func() {
		m := e.machines.Get().(*machine)
		for i := next.Add(1) - 1; i < int64(len(programs)) && ctx.Err() == nil; i = next.Add(1) - 1 {
			results[i] = m.run(ctx, programs[i])
			programs[i].forget(spent[i])
		}
		e.machines.Put(m) // not after a panic, which leaves it in the middle of a run
	}
	var workers bug.Group
	for range min(e.options.Jobs, len(programs)) - 1 {
		workers.Go(func() error { work(); return nil })
	}
	work()
	if err := cmp.Or(workers.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	return results, nil
}

func (e *interpreter) Retain(modules ...*ir.Module) { e.linker.retain(modules) }

func (e *interpreter) Close() error {
	e.Retain()
	return nil
}
