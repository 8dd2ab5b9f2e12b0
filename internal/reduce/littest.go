package reduce

import (
	"fmt"
	"strings"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// litTest returns a test for lit and FileCheck of the expectation.
func (b *bugReport) litTest() string {
	var out strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&out, "; "+format+"\n", args...) }
	opt := strings.ReplaceAll(b.command(), "%", "%%")
	f := b.finding
	if f.Kind == finding.Behavior {
		const run = `sh -c 'lli "$0"; echo status $?'` // lit's own shell cannot tell one failure from another
		line("RUN: %s %%s -o %%t.ll", opt)
		line("RUN: %s %%s > %%t.before", run)
		line("RUN: %s %%t.ll > %%t.after", run)
		line("RUN: diff %%t.before %%t.after")
		return out.String() + "\n" + b.beforeText
	}
	expected := b.expectation()
	if expected.printer != "" {
		line("RUN: %s %%s | opt -passes='%s' -disable-output 2>&1 | FileCheck %%s", opt, expected.printer)
	} else {
		line("RUN: %s %%s | FileCheck %%s", opt)
	}
	out.WriteByte('\n')
	line("%s", b.provenance())
	line("After %s, %s.", f.Pass, expected.words)
	out.WriteByte('\n')
	if !expected.placeless {
		expected.checks = b.checksAtSite(expected.checks)
	}
	for _, check := range expected.checks {
		line("%s", check)
	}
	return out.String() + "\n" + b.beforeText
}

// checksAtSite puts in front of some checks those that find the site, and name its metadata PROF.
func (b *bugReport) checksAtSite(checks []string) (all []string) {
	line := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	f := b.finding
	ending := "{{(,.*)?}}, !prof [[PROF:![0-9]+]]"
	if checks == nil {
		ending, checks = "", []string{"CHECK-NOT: !prof", "CHECK: {{^}}{{.}}"}
	}
	header := "define {{.*}}" + literal("@"+ir.Quote(f.Function)) + "("
	if b.site.Kind == profile.Entry {
		line("CHECK: %s%s", header, strings.Replace(ending, "{{(,.*)?}},", "{{.*}}", 1))
	} else {
		line("CHECK-LABEL: %s", header)
		if b := b.site.Block(); b.Index > 0 {
			line("CHECK: {{^}}%s:", literal(ir.Quote(b.Name)))
		}
		bare := *b.site.Instr
		bare.Meta = nil
		lines := strings.Split(bare.String(), "\n")
		lines[len(lines)-1] += "\x00"
		directive := "CHECK"
		for _, text := range lines {
			line("%s: %s", directive, strings.Replace(literal(strings.TrimSpace(text)), "\x00", ending, 1))
			directive = "CHECK-NEXT"
		}
	}
	return append(all, checks...)
}

// literal keeps FileCheck from reading text as a pattern.
func literal(text string) string {
	return strings.NewReplacer("{{", "{{[{][{]}}", "[[", `{{\[\[}}`).Replace(text)
}
