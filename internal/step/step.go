// Package step is what an optimiser tells about a pipeline: a stream of steps.
// LLVM's opt and the built-in passes both speak it.
package step

import (
	"context"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// Step is one run of one pass that changed the IR.
type Step struct {
	Index    int    // from 1
	Pass     string // the name that -passes takes: "loop-rotate"
	Pipeline string // replays the step: "function(loop(loop-rotate))"
	Function string // the function that the pass ran on; empty for a module pass
	OnLoop   bool   // it ran on one loop of that function

	// Before and After share every function and global that the step left
	// alone, and Before is the previous step's After. Neither may be edited.
	Before, After *ir.Module

	// Changes has one entry for each definition that the step made, changed or deleted.
	Changes []Change
}

// Change is one definition before and after a step. Neither need be loaded yet.
type Change struct {
	Before *ir.Function // nil if the step made the function
	After  *ir.Function // nil if the step deleted it, or left only a declaration

	// Origins is nil if the optimiser cannot tell. An origin is a hint, never a proof.
	Origins Origins
}

// Optimizer runs pipelines.
type Optimizer interface {
	// Version describes the optimiser: "LLVM 22.1.8" or "builtin".
	Version() string

	// Record runs the pipeline on m, which it does not edit, and tells the
	// observer of every step in order. It returns the last module, which is what
	// Optimize gives unless weights were fed back. When the optimiser fails, the
	// steps so far have been delivered.
	Record(ctx context.Context, m *ir.Module, request Request) (*ir.Module, error)

	// Optimize runs the pipeline on m, which it does not edit.
	Optimize(ctx context.Context, m *ir.Module, pipeline string) (*ir.Module, error)
}

// Request says what to record and who is told.
type Request struct {
	Pipeline string // as -passes takes it: "default<O2>"

	// Skip names definitions that the observer does not care for. In the steps'
	// modules they may be stubs, whose body is one `unreachable`, and changes to
	// them alone may make no step. The last module is whole.
	Skip map[string]bool

	// Start is called once, before any step, with the input as the optimiser
	// read it: the first step's Before. It may be nil.
	Start func(*ir.Module) error

	// Step is called for each step. An error ends the recording and is returned.
	Step func(*Step) error

	// Feed, if set, is called in place of Step while the optimiser waits, and the
	// claims that it returns are written into the running pipeline. The next
	// step's Before then differs from this step's After by those claims.
	Feed func(*Step) ([]Weights, error)
}

// Weights is a new claim for a site of Step.After.
type Weights struct {
	Site  profile.Site
	Claim profile.Claim
}

// Identity returns the change from a loaded definition to one with the same instructions in the same order.
func Identity(before, after *ir.Function) Change {
	return Change{Before: before, After: after, Origins: Origins{{Origin{Func: before.Name, Same: true}, 0, before.NumInstrs()}}}
}
