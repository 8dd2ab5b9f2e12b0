// Package pass runs the built-in passes. They are the rows of one table, and one
// loop runs them, records their lineage and has their weights set.
package pass

import (
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/verify"
	"weighbridge/internal/pass/edit"
	"weighbridge/internal/pass/loops"
	"weighbridge/internal/pass/thread"
)

// Level is the unit that a pass runs on, from the largest to the smallest.
type Level uint8

// The levels, each named for its adaptor in a pipeline.
const (
	ModuleLevel Level = iota
	CGSCCLevel
	FunctionLevel
	LoopLevel
)

func (l Level) String() string { return [...]string{"module", "cgscc", "function", "loop"}[l] }

// Pass is one row of the table. It sets one of Transform, Inspect and Module.
type Pass struct {
	Name    string // as -passes takes it
	Level   Level
	Summary string
	Params  []string // each may also be given with "no-" before it

	// Transform edits one definition; the sites that it affects then get their
	// weights from package weigh. It runs on many functions at once, but not on an optnone one.
	Transform func(*Context, *edit.Editor)
	// Wants, if set, is a cheap test that spares Transform the functions that it would not change.
	Wants func(*ir.Function) bool
	// Inspect reads one definition, and may write to Context.Out. It runs on many functions at once.
	Inspect func(*Context, *ir.Function) error
	// Module runs once, and publishes what it changed by Context.Commit.
	Module func(*Context) error
}

// Table returns the built-in passes.
func Table() []Pass {
	return []Pass{
		{
			Name: "always-inline", Level: ModuleLevel, Module: func(c *Context) error { return inlineCalls(c, true) },
			Summary: "inline the calls that are marked alwaysinline",
		},
		{
			Name: "globalopt", Level: ModuleLevel, Module: shrinkGlobals,
			Summary: "turn internal globals that hold two values into an i1",
		},
		{
			Name: "inline", Level: CGSCCLevel, Module: func(c *Context) error { return inlineCalls(c, c.Param("only-mandatory", false)) },
			Summary: "inline the calls that are cheap or hot, callees first",
			Params:  []string{"only-mandatory"},
		},
		{
			Name: "jump-threading", Level: FunctionLevel, Wants: thread.HasWork,
			Summary: "send a way into a block past a branch that it settles; unfold selects to that end",
			Transform: func(c *Context, e *edit.Editor) {
				thread.Run(c.Module, e, limit(c.Options.ThreadThreshold, thread.DefaultThreshold))
			},
		},
		{
			Name: "lcssa", Level: FunctionLevel, Wants: loops.MayLoop,
			Summary:   "pass each value that leaves a loop through a phi at the exit",
			Transform: func(_ *Context, e *edit.Editor) { loops.CloseSSA(e) },
		},
		{
			Name: "loop-rotate", Level: LoopLevel, Wants: loops.MayLoop, Transform: rotateLoops,
			Summary: "move a loop's exit test to its end, behind a guard",
			Params:  []string{"header-duplication", "prepare-for-lto"},
		},
		{
			Name: "loop-simplify", Level: FunctionLevel, Wants: loops.MayLoop,
			Summary:   "give each loop a preheader, one latch and exits of its own",
			Transform: func(_ *Context, e *edit.Editor) { loops.Simplify(e) },
		},
		{
			Name: "print<block-freq>", Level: FunctionLevel, Inspect: printFrequencies,
			Summary: "print how often each block runs",
		},
		{
			Name: "print<branch-prob>", Level: FunctionLevel, Inspect: printProbabilities,
			Summary: "print the probability of each edge",
		},
		{
			Name: "verify", Level: FunctionLevel, Summary: "fail if the IR is not well formed",
			Inspect: func(c *Context, f *ir.Function) error { return verify.Function(c.Module, f) },
		},
	}
}

// defaultPipeline returns what default<level> stands for.
func defaultPipeline(level string) (pipeline string, known bool) {
	switch level {
	case "O0":
		return "", true
	case "O1":
		return "globalopt,always-inline,function(loop(loop-rotate))", true
	case "O2", "O3":
		return "globalopt,cgscc(inline),function(jump-threading,loop(loop-rotate),jump-threading)", true
	}
	return "", false
}
