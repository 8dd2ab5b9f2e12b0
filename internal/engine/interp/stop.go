package interp

import (
	"errors"
	"fmt"
	"runtime"
	"strings"

	"weighbridge/internal/engine"
)

// The names of traps.
const (
	trapDivisionByZero   = "division by zero"
	trapDivisionOverflow = "division overflow"
	trapNull             = "null pointer access"
	trapOutOfBounds      = "out-of-bounds access"
	trapUseAfterFree     = "use after free"
	trapUseAfterReturn   = "use after return"
	trapStoreToConstant  = "store to constant"
	trapDoubleFree       = "double free"
	trapInvalidFree      = "invalid free"
	trapInvalidCall      = "call through an invalid pointer"
	trapInvalidJump      = "jump to an invalid address"
	trapUnreachable      = "unreachable"
	trapMissingArgument  = "missing argument"
	trapBrokenPromise    = "a value that breaks an attribute or metadata"
	trapMisaligned       = "misaligned access"
	trapUndefined        = "use of an undefined value"
)

// TrapCallDepth names the one trap that is a limit, and no undefined behaviour.
const TrapCallDepth = "call depth exceeded"

// errInternal marks a Go panic: IR that is ill-formed in a way that nothing checks, or a bug.
var errInternal = errors.New("the interpreter failed; the IR may be ill-formed")

// stopped unwinds a run, or the lowering of an instruction. Its error is nil when the program exits.
type stopped struct{ err error }

func stop(err error) { panic(stopped{err}) }

// catch returns the error with which work stopped.
func catch(work func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case stopped:
			err = cause.err
		case runtime.Error:
			err = fmt.Errorf("%w: %w", errInternal, cause)
		default:
			panic(cause)
		}
	}()
	work()
	return nil
}

// unsupported stops lowering. The run that gets there adds the function's name.
func unsupported(format string, args ...any) {
	stop(&engine.Unsupported{Engine: Name, What: fmt.Sprintf(format, args...)})
}

// require stops lowering an instruction that LLVM's verifier would reject.
func require(wellFormed bool) {
	if !wellFormed {
		unsupported("an ill-formed instruction or constant")
	}
}

// fail ends the run with an error, placed at the current operation.
func (m *machine) fail(err error) {
	if u, ok := errors.AsType[*engine.Unsupported](err); ok && m.fn != nil {
		err = &engine.Unsupported{Engine: u.Engine, What: u.What, Function: m.fn.source.Name}
	}
	stop(err)
}

func (m *machine) unsupported(format string, args ...any) {
	m.fail(&engine.Unsupported{Engine: Name, What: fmt.Sprintf(format, args...)})
}

func (m *machine) trap(name string) {
	trap := &engine.Trap{Name: name}
	if m.fn != nil {
		in := m.fn.places[m.fn.indexOf(m.pc)]
		trap.Function, trap.Block, trap.Instruction = m.fn.source.Name, in.Block.Name, strings.TrimSpace(in.String())
	}
	stop(trap)
}

func (m *machine) crash(signal string) {
	stop(&engine.Crash{Signal: signal, Stderr: strings.TrimSpace(string(m.process.stderr))})
}
