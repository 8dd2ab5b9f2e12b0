package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"weighbridge/internal/derive/rule"
	"weighbridge/internal/finding"
	"weighbridge/internal/llvm/replay"
	"weighbridge/internal/measure/inject"
	"weighbridge/internal/proc"
)

// coverage runs the tests' commands and then the check, and says what the check made of them.
func (b *bench) coverage(ctx context.Context, files []string) error {
	// Warms the plugin's cache.
	warm := []string{b.weighbridge, "check", "examples/drain.ll", "--opt", b.opt, "--passes", "dce", "--fail-on", "none"}
	if err := (proc.Command{Args: warm}).Run(ctx); err != nil {
		return err
	}
	plain, err := childTime(func() error {
		return forEach(ctx, b.tests, func(_ int, t *test) {
			for i, plan := range t.plans {
				_, err := plan.Result(ctx)
				t.accepted[i] = err == nil || errors.Is(err, replay.ErrUnsafe)
			}
		})
	})
	if err != nil {
		return err
	}
	var text []byte
	checking, err := childTime(func() (err error) {
		b.report, text, err = b.check(ctx, files, "--opt", b.opt)
		return err
	})
	if err == nil && b.json != "" {
		err = renameio.WriteFile(b.json, text, 0o644)
	}
	if err != nil {
		return err
	}
	b.printFiles()
	b.printFindings()
	heading("processor time", "of the opt commands", "of the check", "times (target 3)")
	row("", fmt.Sprintf("%.1f s", plain.Seconds()), fmt.Sprintf("%.1f s", checking.Seconds()), fmt.Sprintf("%.1f", checking.Seconds()/plain.Seconds()))
	return nil
}

func (b *bench) printFiles() {
	files := b.report.Files
	skipped, reasons, runnable := map[string]string{}, map[string]int{}, 0
	for _, skip := range files.Skipped {
		skipped[skip.File] = skip.Reason
	}
	for _, t := range b.tests {
		if slices.Contains(t.accepted, true) {
			runnable++
			reasons[skipped[t.file]]++
		}
	}
	checked := reasons[""]
	delete(reasons, "")
	heading("files", "")
	row("that run opt on themselves, and opt succeeds", runnable)
	row("checked (target 97%)", share(checked, runnable))
	row("checked, of those that have a pass and a function", share(checked, runnable-reasons[finding.NoPipeline]-reasons[finding.NoFunction]))
	row("checked on guessed weights, for lost ones only", count(files.Notes, func(note string) bool { return strings.HasSuffix(note, inject.GuessedNote) }))
	row("checked but for some function", count(files.Notes, func(note string) bool { return strings.Contains(note, "so not checked") }))
	for _, reason := range slices.Sorted(maps.Keys(reasons)) {
		row("skipped: "+reason, reasons[reason])
	}
	row("panics (target 0)", count(slices.Concat(files.Skipped, files.SkippedCommands), func(s finding.Skip) bool { return s.Reason == finding.Panicked }))
}

func (b *bench) printFindings() {
	all := b.report.Findings
	bugs := slices.DeleteFunc(slices.Clone(all), func(f *finding.Finding) bool { return f.Rank() > finding.RankBug })
	heading("", "findings", "causes")
	row("all", len(all), len(finding.Causes(all)))
	row("bugs", len(bugs), len(finding.Causes(bugs)))
	for _, kind := range []struct {
		name string
		is   func(*finding.Finding) bool
	}{
		{"bugs with a formula", func(f *finding.Finding) bool { return f.Formula != nil }},
		{"bugs neither confirmed nor on proved rules (target 0)", func(f *finding.Finding) bool { return !f.Confirmed && !proved(f.Rules) }},
	} {
		some := slices.DeleteFunc(slices.Clone(bugs), func(f *finding.Finding) bool { return !kind.is(f) })
		row(kind.name, len(some), len(finding.Causes(some)))
	}
}

func proved(rules []string) bool {
	assumed := (^rule.Set(0)).Assumed().Names()
	return !slices.ContainsFunc(rules, func(name string) bool { return slices.Contains(assumed, name) })
}

func count[T any](all []T, holds func(T) bool) (n int) {
	for _, x := range all {
		if holds(x) {
			n++
		}
	}
	return n
}
