package interp

import (
	"context"
	"errors"
	"math"
	"sync"

	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
)

// callMemoryLimit is the bytes that one made-up call may use.
const callMemoryLimit = 64 << 20

// maxMadeUpDepth ends an explored call whose recursion seems endless. A replay may go deeper, since a pass may have outlined code.
const maxMadeUpDepth = 2_000

// Loader prepares modules for calls of single functions. The versions of a module
// that one Loader loads share what has been lowered. It is safe for concurrent use.
type Loader struct{ engine *interpreter }

// NewLoader returns a Loader that has lowered nothing.
func NewLoader() *Loader {
	// Fuel alone ends a call, so that its outcome does not depend on the machine.
	e := newInterpreter(engine.Options{Strict: true, Timeout: math.MaxInt64, MemoryLimit: callMemoryLimit})
	e.linker.madeUp, e.linker.countsCalls = true, false
	return &Loader{e}
}

// Load takes time in proportion to what differs from the module loaded before. m must not change while the result is in use.
func (l *Loader) Load(m *ir.Module) *Callable {
	return &Callable{l.engine, l.engine.linker.link([]*ir.Module{m})[0]}
}

// Retain lets the Loader forget every function that is not in the given modules.
func (l *Loader) Retain(modules ...*ir.Module) { l.engine.Retain(modules...) }

// Callable is a module whose functions can be called on made-up inputs. It is safe for concurrent use.
type Callable struct {
	engine  *interpreter
	program *program
}

// Module returns the module that was loaded.
func (c *Callable) Module() *ir.Module { return c.program.module }

// callers holds the machines for made-up calls, which serve any Loader.
var callers = sync.Pool{New: func() any { return &machine{world: newWorld()} }}

// Explore calls a function for at most fuel operations. It takes those of the input's choices that fit what the call
// asks for, and makes up the others. Most calls are of no interest, so what see is shown lasts only until it returns.
func (c *Callable) Explore(input Input, fuel int64, see func(Trial, []Comparison)) {
	m := callers.Get().(*machine)
	outcome := m.callFunction(c, input, fuel, false)
	input.Signature, input.Choices = m.world.signature, m.world.made
	see(Trial{input, outcome}, m.world.comparisons)
	callers.Put(m) // not after a panic, which leaves it in the middle of a call
}

// Replay makes a call again, on the module that its input was made for or on another version.
func (c *Callable) Replay(input Input, fuel int64) Outcome {
	m := callers.Get().(*machine)
	outcome := m.callFunction(c, input, fuel, true).clone()
	callers.Put(m)
	return outcome
}

// ReplayFuel is enough for another version of a module to make a call that took some steps.
func ReplayFuel(steps int64) int64 { return 16*steps + 10_000 }

func (m *machine) callFunction(c *Callable, input Input, fuel int64, replay bool) Outcome {
	w := m.world
	w.reset(input, replay)
	m.engine = c.engine
	m.start(context.Background(), c.program, fuel)
	err := catch(m.runFunction)
	outcome := Outcome{Counts: m.moduleCounts(w.counts), Calls: m.moduleCalls(), Ending: w.ending, Arbitrary: w.arbitrary}
	outcome.Steps = min(fuel-m.stepsLeft-m.fuel, fuel) // the operation that ran out was not done
	if _, crashed := errors.AsType[*engine.Crash](err); crashed {
		outcome.Ending = Exited
	} else if err != nil {
		outcome.Ending, outcome.Err = endingOf(err), err
	}
	outcome.Digest = mix(w.digest, uint64(outcome.Ending))
	m.reset()
	m.engine = nil
	return outcome
}

func endingOf(err error) Ending {
	trap, trapped := errors.AsType[*engine.Trap](err)
	switch {
	case trapped && trap.Name != TrapCallDepth:
		return Undefined
	case trapped, errors.Is(err, engine.ErrStepLimit), errors.Is(err, engine.ErrMemoryLimit):
		return OutOfFuel
	}
	return Unsupported
}

// runFunction makes up the arguments and calls the input's function.
func (m *machine) runFunction() {
	w, name := m.world, m.world.input.Function
	if f := m.program.module.Func(name); f == nil || !f.Defined {
		unsupported("@%s, which the module does not define", name)
	}
	callee := m.bind(m.addressOfSymbol(name))
	w.signature = callee.contract.signature
	if w.replay && w.signature != w.input.Signature {
		unsupported("@%s on an input made for the type %s", name, w.input.Signature)
	}
	m.adoptChoices()
	var args []uint64
	for i, wants := range callee.arguments {
		args = m.chooseValue(args, Origin{Source: Argument, Number: uint64(i)}, wants)
	}
	m.enter(callee, caller{stackTop: m.stackTop}, 0, args)
	m.set(reg(callee.params+1), 0) // there is no va_list
	m.floor = 1
	m.execute()
}

func (m *machine) addressOfSymbol(name string) uint64 {
	f := folder{program: m.program}
	return f.symbol(name)
}

// finish ends a made-up call other than by returning.
func (m *machine) finish(ending Ending) {
	m.world.ending = ending
	stop(nil)
}
