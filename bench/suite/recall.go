package main

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"weighbridge/internal/check"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/replay"
	"weighbridge/internal/measure/placeholder"
	"weighbridge/internal/profile"
)

const withoutFixes = "-profcheck-disable-metadata-fixes"

// fix is how the claims that two optimisers leave in one function differ.
type fix int

const (
	noFix        fix = iota
	marksUnknown     // only in that the later one writes `unknown`
	writesWeights
)

// function is one of a test.
type function struct{ file, name string }

// measureRecall finds the fixes without weighbridge's help. It gives each test LLVM's placeholder weights and runs its commands
// with and without the fixes. A function counts if it comes out with the same sites both times, and with better claims the second.
// Its fault is found again if the check has more findings in it without the fixes than with them.
func (b *bench) measureRecall(ctx context.Context) error {
	files := make([]string, len(b.tests))
	for i, t := range b.tests {
		files[i] = t.file
	}
	old, err := readTests(ctx, b.oldOpt, files)
	if err != nil {
		return err
	}
	byFlag, byRelease := make([]map[function]fix, len(files)), make([]map[function]fix, len(files))
	err = forEach(ctx, b.tests, func(at int, t *test) {
		byFlag[at], byRelease[at] = map[function]fix{}, map[function]fix{}
		for i, plan := range t.plans {
			input := withPlaceholders(ctx, plan)
			if !t.accepted[i] || input == nil {
				continue
			}
			fixed := optimised(ctx, plan, input)
			if fixed == nil {
				continue
			}
			noteFixes(byFlag[at], t.file, optimised(ctx, plan, input, withoutFixes), fixed)
			if len(old[at].plans) == len(t.plans) {
				noteFixes(byRelease[at], t.file, optimised(ctx, old[at].plans[i], input), fixed)
			}
		}
	})
	if err != nil {
		return err
	}
	heading("without the fixes", "the fix", "functions with a further finding", "with a further bug", "files with a further finding", "with a further bug")
	if err := b.printRecall(ctx, withoutFixes, byFlag, "--opt", b.opt, "--opt-flags="+withoutFixes); err != nil {
		return err
	}
	return b.printRecall(ctx, b.oldOpt, byRelease, "--opt", b.oldOpt)
}

func withPlaceholders(ctx context.Context, plan *replay.Plan) replay.File {
	data, err := plan.Input(ctx)
	if err != nil {
		return nil
	}
	m := parsed(data)
	if m == nil {
		return nil
	}
	filled := []byte(placeholder.Fill(m).String())
	return func(context.Context) ([]byte, error) { return filled, nil }
}

// optimised returns nil if opt fails.
func optimised(ctx context.Context, plan *replay.Plan, input replay.File, flags ...string) *ir.Module {
	other := *plan
	other.Input = input
	text, err := other.ResultWith(ctx, flags...)
	if err != nil {
		return nil
	}
	return parsed(text)
}

func parsed(text []byte) *ir.Module {
	m, err := ir.Read("test", text)
	if err != nil || m.LoadAll() != nil {
		return nil
	}
	return m
}

func noteFixes(fixes map[function]fix, file string, faulty, fixed *ir.Module) {
	if faulty == nil {
		return
	}
	for _, f := range fixed.Funcs() {
		if earlier := faulty.Func(f.Name); f.Defined && earlier != nil && earlier.Defined {
			if found := fixBetween(earlier, f); found > fixes[function{file, f.Name}] {
				fixes[function{file, f.Name}] = found
			}
		}
	}
}

func fixBetween(faulty, fixed *ir.Function) (found fix) {
	before, after := profile.Sites(faulty), profile.Sites(fixed)
	if !slices.EqualFunc(before, after, sameChoice) {
		return noFix
	}
	for i, site := range after {
		switch was, is := profile.ClaimOf(before[i]), profile.ClaimOf(site); {
		case is.Kind == profile.Unknown && was.Kind == profile.NoClaim:
			found = max(found, marksUnknown)
		case is.Kind != profile.Weights:
		case was.Weights == nil || profile.Exceeds(profile.Error(was, is.Weights), check.DefaultTolerance):
			found = writesWeights
		}
	}
	return found
}

// sameChoice keeps a branch that another release turns round from passing for one with other weights.
func sameChoice(a, b profile.Site) bool {
	if a.Kind != b.Kind || a.Arms != b.Arms {
		return false
	}
	return a.Instr == nil || slices.EqualFunc(a.Instr.Blocks, b.Instr.Blocks, func(x, y *ir.Block) bool { return x.Index == y.Index })
}

func (b *bench) printRecall(ctx context.Context, name string, byTest []map[function]fix, flags ...string) error {
	var files []string
	fixes := map[function]fix{}
	for i, some := range byTest {
		if maps.Copy(fixes, some); len(some) > 0 {
			files = append(files, b.tests[i].file)
		}
	}
	faulty, _, err := b.check(ctx, files, flags...)
	if err != nil {
		return err
	}
	findings := surplus(faulty, b.report, func(f *finding.Finding) bool { return f.Kind != finding.Unknown })
	bugs := surplus(faulty, b.report, func(f *finding.Finding) bool { return f.Rank() <= finding.RankBug })
	for kind, words := range []string{marksUnknown: "only writes `unknown`", writesWeights: "writes weights"} {
		var functions []function
		for f, found := range fixes {
			if found == fix(kind) {
				functions = append(functions, f)
			}
		}
		if fix(kind) != noFix {
			findingIn, filesWithFinding := shares(functions, findings)
			bugIn, filesWithBug := shares(functions, bugs)
			row(fmt.Sprintf("`%s`", name), words, findingIn, bugIn, filesWithFinding, filesWithBug)
		}
	}
	return nil
}

// surplus returns how many more findings of some sort one report has than another in each function.
func surplus(report, other *finding.Report, counts func(*finding.Finding) bool) map[function]int {
	more := map[function]int{}
	for r, sign := range map[*finding.Report]int{report: 1, other: -1} {
		for _, f := range r.Findings {
			if f.Step > 0 && counts(f) {
				more[function{f.File, f.Function}] += sign
			}
		}
	}
	return more
}

func shares(functions []function, more map[function]int) (ofFunctions, ofFiles string) {
	found, files := 0, map[string]bool{}
	for _, f := range functions {
		if files[f.file] = files[f.file] || more[f] > 0; more[f] > 0 {
			found++
		}
	}
	return share(found, len(functions)), share(count(slices.Collect(maps.Values(files)), func(is bool) bool { return is }), len(files))
}
