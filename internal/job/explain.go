package job

import (
	"context"
	"errors"
	"fmt"

	"weighbridge/internal/engine"
	"weighbridge/internal/engine/native"
	"weighbridge/internal/llvm/toolchain"
)

// explain adds the file, and the flag that helps, to the reason why a module could not be run.
func (p *Program) explain(ctx context.Context, err error) error {
	unsupported, isUnsupported := errors.AsType[*engine.Unsupported](err)
	if isUnsupported && unsupported.Engine == native.Name {
		// clang's complaint about one function would hide that the whole module is from a later LLVM.
		if tooNew := p.tooNew(ctx); tooNew != nil {
			return tooNew
		}
	}
	crash, isCrash := errors.AsType[*engine.Crash](err)
	hint := ""
	switch {
	case errors.Is(err, engine.ErrNoMain), errors.As(err, new(*engine.Unresolved)):
		hint = "; `check --no-run` works on IR that cannot run"
	case errors.Is(err, engine.ErrTimeout):
		hint = "; --timeout raises it"
	case errors.Is(err, engine.ErrMemoryLimit):
		hint = "; --memory-limit raises it"
	case errors.Is(err, engine.ErrStepLimit):
		hint = "; --max-steps raises it"
	case errors.Is(err, engine.ErrOutputLimit):
		hint = fmt.Sprintf(" of %d MiB", engine.MaxOutput>>20)
	case errors.As(err, new(*engine.Trap)):
		hint = "\n`--engine native` does not look for undefined behaviour, and may run the program all the same"
	case isCrash && crash.Signal == "SIGSEGV":
		hint = fmt.Sprintf("\nthe cause is a bad address, or calls nested past the limit of %d MiB of stack", native.StackSize>>20)
	case isUnsupported, isCrash:
	default:
		return err
	}
	return fmt.Errorf("%s: %w%s", p.Module.File, err, hint)
}

// tooNew returns an error if the module comes from a later LLVM than the chosen one.
func (p *Program) tooNew(ctx context.Context) error {
	if llvm, err := p.job.LLVM.Toolchain(ctx); err == nil {
		refusal, refused := errors.AsType[*toolchain.OptError](llvm.Verify(ctx, p.Module))
		if refused && refusal.Failure == toolchain.InputTooNew {
			return refusal
		}
	}
	return nil
}
