package job

import (
	"context"
	"sync"

	"weighbridge/internal/llvm/toolchain"
)

// Builtin is the Opt that picks weighbridge's own passes. The other tools are then the newest LLVM's.
const Builtin = "builtin"

// LLVM is the user's choice of an LLVM, which is looked for when it is first needed. Jobs may share one.
type LLVM struct {
	Opt string // Builtin, or as toolchain.Find takes it

	once  sync.Once
	found *toolchain.Toolchain
	err   error
}

// Toolchain returns the LLVM's tools.
func (l *LLVM) Toolchain(ctx context.Context) (*toolchain.Toolchain, error) {
	l.once.Do(func() {
		path := l.Opt
		if path == Builtin {
			path = ""
		}
		l.found, l.err = toolchain.Find(ctx, path)
	})
	return l.found, l.err
}
