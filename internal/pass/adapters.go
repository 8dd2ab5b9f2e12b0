package pass

import (
	"cmp"
	"io"
	"regexp"

	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/pass/edit"
	"weighbridge/internal/pass/globalopt"
	"weighbridge/internal/pass/inline"
	"weighbridge/internal/pass/loops"
	"weighbridge/internal/pass/weigh"
	"weighbridge/internal/step"
)

// The functions here fit the passes, which know nothing of a Context, to the rows of the table.

func printProbabilities(c *Context, f *ir.Function) error {
	_, err := io.WriteString(c.Out, freq.Branches(c.Module, f).String())
	return err
}

func printFrequencies(c *Context, f *ir.Function) error {
	_, err := io.WriteString(c.Out, freq.Branches(c.Module, f).Blocks(c.Options.Scale).String())
	return err
}

// inlineCalls makes one step of each function that calls were inlined into.
func inlineCalls(c *Context, onlyMandatory bool) error {
	remarks := func(passes *regexp.Regexp) io.Writer {
		if passes == nil || !passes.MatchString("inline") {
			return nil
		}
		return c.Out
	}
	options := inline.Options{
		Limits: c.Options.Inline, Scale: c.Options.Scale, OnlyMandatory: onlyMandatory,
		Passed: remarks(c.Options.Remarks), Missed: remarks(c.Options.RemarksMissed),
	}
	others, background := weigh.Ignorance(c.Module), weigh.NewBackground(c.Options.Jobs)
	var failure error
	await := func(name string) { failure = cmp.Or(failure, background.Await(name)) }
	commit := func(r inline.Result) (*ir.Module, error) {
		caller := r.Changes[0].After.Name
		background.Copies(&step.Step{Function: caller, Before: c.Module, After: r.After, Changes: r.Changes}, others, r.Estimates)
		if c.run.isWatched() {
			await(caller)
		}
		if failure == nil {
			failure = c.Commit(r.After, caller, r.Changes)
		}
		return c.Module, failure
	}
	err := inline.Run(c.Module, options, inline.Host{Edit: c.Edit, Addressed: c.run.addressed, Commit: commit, Await: await})
	return cmp.Or(err, failure, background.AwaitAll())
}

func rotateLoops(c *Context, e *edit.Editor) {
	limits := loops.Limits{HeaderSize: limit(c.Options.MaxHeaderSize, loops.DefaultHeaderSize), KeepCalls: c.Param("prepare-for-lto", false)}
	if !c.Param("header-duplication", true) || e.Func.Attrs().Has("minsize") {
		limits.HeaderSize = 0
	}
	loops.Rotate(c.Module, e, limits)
}

func shrinkGlobals(c *Context) error {
	after := c.Module.Fork()
	changes := globalopt.Shrink(after, c.Edit)
	if len(changes) == 0 {
		return nil
	}
	if err := weigh.NewSites(&step.Step{Before: c.Module, After: after, Changes: changes}); err != nil {
		return err
	}
	return c.Commit(after, "", changes)
}
