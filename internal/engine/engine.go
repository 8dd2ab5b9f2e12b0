// Package engine is the interface between the checker and the two ways of
// running a module: the interpreter (interp) and compiled code (native).
package engine

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"time"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// Engine runs modules from main and counts their sites.
type Engine interface {
	// Name returns "interp" or "native".
	Name() string

	// Run runs each module once, on Options.Jobs cores, and returns one result
	// for each. The modules are versions of one program and share most of their
	// functions and globals; an engine lowers or builds each *ir.Function once,
	// across calls. The error is for what stops all runs, such as cancellation.
	Run(ctx context.Context, modules []*ir.Module) ([]Result, error)

	// Retain lets the engine forget every function that is not in the given modules.
	Retain(modules ...*ir.Module)

	// Close removes what the engine left on disk.
	Close() error
}

// Builder is an Engine that gains by hearing early of what it will run.
type Builder interface {
	// Build may get some versions ready. Whatever is wrong with one is told when it is run.
	Build(ctx context.Context, versions []Version) error
}

// Version is a definition, and a module that holds it.
type Version struct {
	Module *ir.Module
	Func   *ir.Function
}

// Arbiter is an Engine that can ask for a second opinion.
type Arbiter interface {
	// Overrule reports whether another engine runs both modules to the same behaviour.
	// If so, that one does all the work from now on, and earlier counts no longer hold.
	Overrule(ctx context.Context, before, after *ir.Module) bool
}

// Options describe how the program is run. A zero limit means the default.
type Options struct {
	Args        []string // after the program's name
	Stdin       []byte
	Timeout     time.Duration // of one run
	MemoryLimit int64         // of one run, in bytes
	MaxSteps    int64         // operations of one run, in the interpreter
	LDFlags     []string      // for the native engine
	Jobs        int
	// Strict makes the interpreter trap when memory that was never written, undef
	// or poison decides what the program does. It is several times slower.
	Strict bool
}

// WithDefaults fills in the limits that both engines have.
func (o Options) WithDefaults() Options {
	o.Timeout, o.MemoryLimit = cmp.Or(o.Timeout, DefaultTimeout), cmp.Or(o.MemoryLimit, DefaultMemoryLimit)
	if o.Jobs <= 0 {
		o.Jobs = runtime.GOMAXPROCS(0)
	}
	return o
}

// ProgramName is argv[0].
const ProgramName = "program"

// Default limits of one run.
const (
	DefaultTimeout     = time.Minute
	DefaultMemoryLimit = 1 << 30
	MaxOutput          = 256 << 20 // bytes on standard output
	KeptOutput         = 64 << 10  // of those, how many a Result holds
	KeptStderr         = 1 << 10
)

// Result is what one run did.
type Result struct {
	Counts   profile.ModuleCounts // of the functions that ran
	Calls    profile.ModuleCalls  // those that have a claim, or that LLVM's instrumentation would count
	Behavior Behavior
	Output   []byte // the first KeptOutput bytes of standard output
	Stderr   []byte // the first KeptStderr bytes of standard error
	Elapsed  time.Duration
	// Sensitive is set if code ran that reads the clock, chance, or an address as a number.
	Sensitive bool
	// Approximate is set if the interpreter gave an answer that compiled code would not: the last
	// bit of a function of libm, or the distance between two objects.
	Approximate bool
	// Doubt is the trap that the interpreter met, if the native engine has given this result in its place.
	// It is nil where the program's use of addresses may have misled the interpreter.
	Doubt error
	// Err is why the program did not end by itself: a *Trap, a *Crash, an
	// *Unsupported, an *Unresolved, or one that wraps an Err variable below.
	Err error
}

// Behavior is what a step must not change. It is comparable.
type Behavior struct {
	Status     int
	OutputHash [32]byte // SHA-256 of standard output
}

// Reasons for a run not to end by itself.
var (
	ErrNoMain      = errors.New("the module defines no @main")
	ErrTimeout     = errors.New("the program ran past the time limit")
	ErrStepLimit   = errors.New("the program ran past the interpreter's step limit")
	ErrMemoryLimit = errors.New("the program ran past the memory limit")
	ErrOutputLimit = errors.New("the program wrote more than the output limit")
)

// Trap is undefined behaviour that the interpreter met.
type Trap struct {
	Name        string // "division by zero"
	Function    string
	Block       string
	Instruction string // as printed
}

func (t *Trap) Error() string {
	return "the program trapped: " + t.Name + " in @" + t.Function + ", block %" + t.Block + ": " + t.Instruction
}

// Crash is the end of a program by a signal, or by abort.
type Crash struct {
	Signal string // "SIGSEGV"
	Stderr string // the end of standard error
}

func (c *Crash) Error() string {
	if c.Stderr == "" {
		return "the program crashed with " + c.Signal
	}
	return "the program crashed with " + c.Signal + ":\n" + c.Stderr
}

// Unsupported is something that this engine cannot run, though the other may.
type Unsupported struct {
	Engine   string
	What     string // "a call to @pthread_create"
	Function string
}

func (u *Unsupported) Error() string {
	text := "the " + u.Engine + " engine cannot run " + u.What
	if u.Function != "" {
		text += " (in @" + u.Function + ")"
	}
	return text
}

// Unresolved is a symbol that neither the module nor a library defines.
type Unresolved struct{ Symbol string }

func (u *Unresolved) Error() string {
	return "unresolved symbol @" + u.Symbol + ": give the file that defines it as another input, or its library with --ldflags"
}
