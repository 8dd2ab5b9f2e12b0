package hunt

import (
	"errors"
	"strings"
	"syscall"

	"weighbridge/internal/engine"
	"weighbridge/internal/hunt/store"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/proc"
)

var errUnstable = errors.New("the program counts differently from run to run")

// outcomeOf says what an error tells of the program or the optimiser. It is empty if it tells nothing.
func outcomeOf(err error) store.Outcome {
	if failure, ok := errors.AsType[*toolchain.OptError](err); ok {
		if failure.Failure == toolchain.Crashed || failure.Failure == toolchain.TimedOut {
			return store.Crashed
		}
		return store.Unusable
	}
	switch {
	case errors.Is(err, errUnstable):
		return store.Unstable
	case errors.Is(err, engine.ErrTimeout), errors.Is(err, engine.ErrStepLimit),
		errors.Is(err, engine.ErrMemoryLimit), errors.Is(err, engine.ErrOutputLimit):
		return store.Endless
	case errors.Is(err, engine.ErrNoMain), errors.As(err, new(*engine.Trap)), errors.As(err, new(*engine.Crash)),
		errors.As(err, new(*engine.Unresolved)), errors.As(err, new(*engine.Unsupported)):
		return store.Unusable
	}
	return ""
}

// isMachineFault reports whether another machine, or this one later, would not meet the error.
func isMachineFault(err error) bool {
	return err != nil && (errors.As(err, new(*toolchain.MissingError)) || errors.Is(err, syscall.EMFILE) ||
		errors.Is(err, syscall.ENOMEM) || errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.ENOENT) ||
		strings.Contains(strings.ToLower(err.Error()), syscall.ENOSPC.Error()))
}

func wasKilled(err error) bool {
	if crash, ok := errors.AsType[*engine.Crash](err); ok {
		return crash.Signal == "SIGKILL"
	}
	failure, ok := errors.AsType[*proc.Error](err)
	return ok && (failure.Signal == syscall.SIGKILL || failure.Signal == syscall.SIGTERM || failure.Signal == syscall.SIGINT)
}
