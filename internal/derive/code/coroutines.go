package code

import (
	"strings"

	"weighbridge/internal/ir"
)

// Until a coroutine is split, its runs are those of one function. A suspension returns
// once to leave it, and once more when the coroutine is resumed or destroyed.
//
//	%s = call i8 @llvm.coro.suspend(token none, i1 false)          ; made 10 times
//	switch i8 %s, label %leave [ i8 0, label %resume               ; 10:9:1
//	                             i8 1, label %destroy ]

// Suspends reports whether an instruction is a point at which a coroutine waits.
func Suspends(in *ir.Instr) bool { return strings.HasPrefix(in.CalleeName(), "llvm.coro.suspend") }

// EndsCoroutine reports whether an instruction is the point past which only a coroutine's first call goes on.
func EndsCoroutine(in *ir.Instr) bool { return strings.HasPrefix(in.CalleeName(), "llvm.coro.end") }

// runsCoroutine reports whether an intrinsic stands for a call through a pointer.
func runsCoroutine(name string) bool {
	return name == "llvm.coro.resume" || name == "llvm.coro.destroy" || strings.HasPrefix(name, "llvm.coro.await.suspend")
}
