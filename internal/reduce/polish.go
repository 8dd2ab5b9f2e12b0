package reduce

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/pass/edit"
	"weighbridge/internal/reduce/compose"
	"weighbridge/internal/reduce/shrink"
	"weighbridge/internal/report"
)

// polish makes the best so far fit to be read, and to be run elsewhere.
func (r *reducer) polish(ctx context.Context) {
	r.crossCheck(ctx)
	hasInput := !r.best.Fragment && (len(r.options.Program.Args) > 0 || len(r.options.Program.Stdin) > 0)
	if r.best.mode != anyEngine {
		r.shortenPipeline(ctx)
		r.dropFlags(ctx)
		var candidates []candidate
		for _, noInput := range slices.Compact([]bool{hasInput, false}) {
			for _, noSummary := range slices.Compact([]bool{!r.best.Fragment, false}) {
				c := r.candidateOf(renamed(r.best.Module))
				c.accepts = func(f *finding.Finding) bool { return goalOf(f) == r.goal && keepsEvidence(f, r.best.finding) } // only names have changed
				c.noInput, c.noSummary = noInput, noSummary && r.best.Module.Named("llvm.dbg.cu") == nil
				candidates = append(candidates, c)
			}
		}
		r.takeFirst(ctx, candidates)
	}
	if r.best.basis == madeUpCalls {
		r.simplifyCounts(ctx)
	}
	if hasInput && !r.best.noInput {
		r.note("Run the program as it was checked: with the arguments %q and %s of standard input.",
			r.options.Program.Args, report.Count(len(r.options.Program.Stdin), "byte"))
	}
	if !r.best.lasting {
		r.note("The pass runs several times on this program, and a later run hides the fault. %s is the module after run %d, so %s cannot show it.", AfterFile, r.best.finding.Step, TestFile)
	}
	switch {
	case r.best.mode != lenient:
	case r.goal.kind == finding.Behavior:
		r.note("This program uses an undefined value, as the input did. That may be why its behaviour changes, and the pass may be right.")
	default:
		r.note("An undefined value decides a site in this program, as it did in the input, so other ways of running it may count differently.")
	}
}

// shortenPipeline leaves out the parameters and the analyses that the fault does not need.
func (r *reducer) shortenPipeline(ctx context.Context) {
	analyses, parameters := regexp.MustCompile(`require<[^<>]*>,`), regexp.MustCompile(`<[^<>]*>`)
	plain := analyses.ReplaceAllString(r.pipeline, "")
	asGiven := plain
	if given := r.options.Check.Pipeline; strings.HasPrefix(given, r.goal.pass+"<") && !strings.Contains(given, ",") {
		asGiven = given // it names only the parameters that differ from the default
	}
	var candidates []candidate
	for _, pipeline := range slices.Compact([]string{r.goal.pass, parameters.ReplaceAllString(plain, ""), asGiven, plain}) {
		if c := r.candidateOf(r.best.Module); len(pipeline) < len(r.pipeline) {
			c.pipeline = pipeline
			candidates = append(candidates, c)
		}
	}
	if r.takeFirst(ctx, candidates) {
		r.pipeline = r.best.pipeline
	}
}

// dropFlags leaves out the flags of a test or a log that the fault does not need.
func (r *reducer) dropFlags(ctx context.Context) {
	for at := len(r.options.CommandFlags) - 1; at >= 0; at-- {
		fewer, c := slices.Delete(slices.Clone(r.options.CommandFlags), at, at+1), r.candidateOf(r.best.Module)
		if c.optimizer = r.options.WithFlags(fewer); r.takeFirst(ctx, []candidate{c}) {
			r.options.CommandFlags, r.options.Check.Optimizer = fewer, c.optimizer
		}
	}
}

// crossCheck goes back to the smallest module that the second engine counts as the first did.
func (r *reducer) crossCheck(ctx context.Context) {
	if r.options.SecondEngine == nil || r.best.Fragment {
		return
	}
	for _, shown := range slices.Backward(append(r.earlier, r.best)) {
		if shown.mode == anyEngine || shrink.Instructions(shown.Module) > smallProgram {
			break
		}
		confirmed, err := r.enginesAgree(ctx, shown)
		if err != nil {
			return // there is no compiler, for instance
		}
		if confirmed {
			r.best = shown
			return
		}
	}
	if r.best.mode != anyEngine && shrink.Instructions(r.best.Module) <= smallProgram {
		r.note("This is what the interpreter saw. The %s engine did not confirm it.", r.options.SecondEngine.Name())
	}
}

// enginesAgree reports whether the second engine counts as the first did, and sees a change of behaviour too.
func (r *reducer) enginesAgree(ctx context.Context, shown *reproducer) (bool, error) {
	modules := []*ir.Module{shown.Module}
	if r.goal.kind == finding.Behavior {
		modules = append(modules, shown.step.After)
	}
	results, err := r.options.SecondEngine.Run(ctx, modules)
	if err != nil {
		return false, err
	}
	before, after := results[0], results[len(results)-1]
	return before.Err == nil && maps.EqualFunc(before.Counts, shown.Counts, slices.Equal) &&
		(r.goal.kind != finding.Behavior || after.Err != nil || after.Behavior != before.Behavior), nil
}

// maxLength is that of the longest name that is kept.
const maxLength = 24

// withShortSymbols replaces the long and the mangled names of definitions.
func withShortSymbols(m *ir.Module) *ir.Module {
	names, taken := map[string]string{}, m.Fork()
	shorten := func(name, plain string) {
		isPlain := len(name) <= maxLength && ir.Quote(name) == name && !strings.HasPrefix(name, "_Z")
		if !isPlain && !strings.HasPrefix(name, "llvm.") {
			names[name] = compose.UnusedName(taken, plain)
			compose.Variable(taken, names[name], ir.Zero(ir.I64))
		}
	}
	for _, name := range compose.Definitions(m) {
		shorten(name, "f")
	}
	for _, g := range m.Globals() {
		if g.Init != nil {
			shorten(g.Name, "g")
		}
	}
	short, err := compose.Renamed(m, names)
	if err != nil {
		return m
	}
	return short
}

// renamed gives every value a short name. Unlike numbers, names stay when a pass or a reader edits the function.
func renamed(m *ir.Module) *ir.Module {
	rename := func(name *string, unnamed *bool, otherwise string) {
		if *name, *unnamed = cmp.Or(stem(*name), otherwise), false; len(*name) > maxLength || ir.Quote(*name) != *name {
			*name = otherwise
		}
	}
	m = withShortSymbols(m).Fork()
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
