package reduce

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/pass/edit"
	"weighbridge/internal/reduce/shrink"
	"weighbridge/internal/report"
)

// polish makes the best so far fit to be read, and to be run elsewhere.
func (j *judge) polish(ctx context.Context) {
	j.consultWitness(ctx)
	hasInput := len(j.options.Program.Args) > 0 || len(j.options.Program.Stdin) > 0
	if j.best.rigour != anyEngine {
		j.shortenPipeline(ctx)
		var trials []trial
		for _, noInput := range slices.Compact([]bool{hasInput, false}) {
			for _, noSummary := range []bool{true, false} {
				t := j.trialOf(renamed(j.best.Module))
				t.accepts = func(f *finding.Finding) bool { return goalOf(f) == j.goal } // only names have changed
				t.noInput, t.noSummary = noInput, noSummary && j.best.Module.Named("llvm.dbg.cu") == nil
				trials = append(trials, t)
			}
		}
		j.takeFirst(ctx, trials)
	}
	if hasInput && !j.best.noInput {
		j.note("Run the program as it was checked: with the arguments %q and %s of standard input.",
			j.options.Program.Args, report.Count(len(j.options.Program.Stdin), "byte"))
	}
	if !j.best.lasting {
		j.note("The pass runs several times on this program, and a later run hides the fault. %s is the module after run %d, so %s cannot show it.", AfterFile, j.best.finding.Step, TestFile)
	}
	switch {
	case j.best.rigour != lenient:
	case j.goal.kind == finding.Behavior:
		j.note("This program uses an undefined value, as the input did. That may be why its behaviour changes, and the pass may be right.")
	default:
		j.note("An undefined value decides a site in this program, as it did in the input, so other ways of running it may count differently.")
	}
}

// shortenPipeline leaves out the parameters and the analyses that the fault does not need.
func (j *judge) shortenPipeline(ctx context.Context) {
	analyses, parameters := regexp.MustCompile(`require<[^<>]*>,`), regexp.MustCompile(`<[^<>]*>`)
	plain := analyses.ReplaceAllString(j.pipeline, "")
	var trials []trial
	for _, pipeline := range slices.Compact([]string{j.goal.pass, parameters.ReplaceAllString(plain, ""), plain}) {
		if t := j.trialOf(j.best.Module); len(pipeline) < len(j.pipeline) {
			t.pipeline = pipeline
			trials = append(trials, t)
		}
	}
	if j.takeFirst(ctx, trials) {
		j.pipeline = j.best.pipeline
	}
}

// consultWitness goes back to the smallest module that the second engine counts as the first did.
func (j *judge) consultWitness(ctx context.Context) {
	if j.options.Witness == nil {
		return
	}
	for _, s := range slices.Backward(append(j.earlier, j.best)) {
		if s.rigour == anyEngine || shrink.Instructions(s.Module) > smallProgram {
			break
		}
		confirmed, err := j.witnessConfirms(ctx, s)
		if err != nil {
			return // there is no compiler, for instance
		}
		if confirmed {
			j.best = s
			return
		}
	}
	if j.best.rigour != anyEngine && shrink.Instructions(j.best.Module) <= smallProgram {
		j.note("This is what the interpreter saw. The %s engine did not confirm it.", j.options.Witness.Name())
	}
}

// witnessConfirms reports whether the second engine counts as the first did, and sees a change of behaviour too.
func (j *judge) witnessConfirms(ctx context.Context, s *specimen) (bool, error) {
	modules := []*ir.Module{s.Module}
	if j.goal.kind == finding.Behavior {
		modules = append(modules, s.step.After)
	}
	results, err := j.options.Witness.Run(ctx, modules)
	if err != nil {
		return false, err
	}
	before, after := results[0], results[len(results)-1]
	return before.Err == nil && maps.EqualFunc(before.Counts, s.Counts, slices.Equal) &&
		(j.goal.kind != finding.Behavior || after.Err != nil || after.Behavior != before.Behavior), nil
}

// renamed gives every value a short name. Unlike numbers, names stay when a pass or a reader edits the function.
func renamed(m *ir.Module) *ir.Module {
	const maxLength = 24
	rename := func(name *string, unnamed *bool, otherwise string) {
		if *name, *unnamed = cmp.Or(stem(*name), otherwise), false; len(*name) > maxLength || ir.Quote(*name) != *name {
			*name = otherwise
		}
	}
	m = m.Fork()
	addressed := edit.AddressedBlocks(m)
	for _, f := range m.Funcs() {
		if !f.Defined || addressed[f.Name] != nil {
			continue
		}
		f = f.Clone()
		for _, p := range f.Params {
			rename(&p.Name, &p.Unnamed, "arg")
		}
		for _, b := range f.Blocks {
			rename(&b.Name, &b.Unnamed, "bb")
			for _, in := range b.Instrs {
				rename(&in.Name, &in.Unnamed, in.Op.String())
			}
		}
		f.Blocks[0].Name = "entry"
		f.Renumber()
		m.SetFunc(f)
	}
	m.Compact()
	return m
}
