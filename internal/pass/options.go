package pass

import (
	"io"
	"regexp"
	"slices"

	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/pass/edit"
	"weighbridge/internal/pass/inline"
	"weighbridge/internal/step"
)

// Options are the settings of the built-in optimiser. The zero value is LLVM's defaults, and silent.
type Options struct {
	Stderr io.Writer // printers and remarks write here, as LLVM's do
	Jobs   int       // functions in work at once; 0 for one on each core

	Scale      freq.Scale // -bfi-scale
	VerifyEach bool       // verify what each step changed

	// Which passes explain what they did, did not do, and found: -pass-remarks, -missed and -analysis.
	Remarks, RemarksMissed, RemarksAnalysis *regexp.Regexp

	// Limits, for which nil means the default.
	MaxHeaderSize   *int          // -rotation-max-header-size
	ThreadThreshold *int          // -jump-threading-threshold
	Inline          inline.Limits // -inline-threshold and its kin
}

func limit(given *int, standard int) int {
	if given == nil {
		return standard
	}
	return *given
}

// Context is what a running pass sees.
type Context struct {
	// Module is the module as it stands, with all bodies loaded. It must not be edited.
	// A function pass may see other functions as they were when its stage began.
	Module  *ir.Module
	Options *Options
	Out     io.Writer // for printers and remarks; what is written comes out in the order of the functions

	invocation Invocation
	run        *run
}

// Param reports whether a parameter is on: as given last, with or without "no-", or else as standard says.
func (c *Context) Param(name string, standard bool) bool {
	for _, param := range slices.Backward(c.invocation.Params) {
		if param == name || param == "no-"+name {
			return param == name
		}
	}
	return standard
}

// Edit opens an editor on a copy of a definition.
func (c *Context) Edit(f *ir.Function) *edit.Editor { return edit.New(f, c.run.addressed[f.Name]) }

// Commit makes after, a fork of Module, the next step. function names the function that the
// pass ran on, if there is one. Module then is after, with any weights that were fed back.
func (c *Context) Commit(after *ir.Module, function string, changes []step.Change) error {
	err := c.run.commit(c.invocation, after, function, changes)
	c.Module = c.run.module
	return err
}
