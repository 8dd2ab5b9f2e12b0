package reduce

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// litTest returns a test for lit and FileCheck: of the right weights if they are derivable, and otherwise of unknown.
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
	line("RUN: %s %%s | FileCheck %%s", opt)
	out.WriteByte('\n')
	if f.Verdict == finding.Derivable {
		line("The profile below is exact. After %s it should still be, with %s at this site.", f.Pass, profile.Ratio(f.Derived))
	} else {
		line("The profile below is exact. It was not shown to determine this site after %s, so the pass should not make a claim.", f.Pass)
	}
	out.WriteByte('\n')
	const attachment = "!prof [[PROF:![0-9]+]]"
	header := "define {{.*}}" + literal("@"+ir.Quote(f.Function)) + "("
	if b.site.Kind == profile.Entry {
		line("CHECK: %s{{.*}} %s", header, attachment)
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
			line("%s: %s", directive, strings.Replace(literal(strings.TrimSpace(text)), "\x00", "{{(,.*)?}}, "+attachment, 1))
			directive = "CHECK-NEXT"
		}
	}
	for _, expected := range expectedNode(f) {
		line("%s", expected)
	}
	return out.String() + "\n" + b.beforeText
}

// literal keeps FileCheck from reading text as a pattern.
func literal(text string) string {
	return strings.NewReplacer("{{", "{{[{][{]}}", "[[", `{{\[\[}}`).Replace(text)
}

// expectedNode returns the checks of the metadata. Weights are a ratio, so any
// multiple passes: the others are checked against the first that is not zero.
func expectedNode(f *finding.Finding) []string {
	const start = "CHECK: [[PROF]] = !{"
	switch {
	case f.Verdict != finding.Derivable:
		return []string{start + `!"unknown"`}
	case f.Site == profile.Entry:
		return []string{fmt.Sprintf(`%s!"function_entry_count", i64 %d}`, start, f.Derived[0])}
	}
	ratio := lowestTerms(profile.Fit(f.Derived))
	first := slices.IndexFunc(ratio, func(n uint64) bool { return n > 0 })
	if passesByRounding(f.Claimed, ratio, first) {
		return []string{start + `!"branch_weights", i32 ` + strings.ReplaceAll(profile.Ratio(profile.Fit(f.Derived)), ":", ", i32 ") + "}"}
	}
	checks := []string{start + `!"branch_weights"`}
	for arm, n := range ratio {
		switch {
		case n == 0:
			checks[len(checks)-1] += ", i32 0"
		case arm == first && n == profile.Sum(ratio):
			checks[len(checks)-1] += ", i32 {{-?[1-9][0-9]*}}"
		case arm == first:
			checks[len(checks)-1] += ", i32 [[#W:]]"
		default:
			// A variable cannot be used on the line that defines it.
			checks = append(checks, fmt.Sprintf("CHECK-SAME: {{^}}, i32 [[#div(mul(W,%d),%d)]]", n, ratio[first]))
		}
	}
	checks[len(checks)-1] += "}"
	return checks
}

// passesByRounding reports whether FileCheck's whole-number division would let a wrong claim through, as it does 1:0 for 3:1.
func passesByRounding(claimed, ratio []uint64, first int) bool {
	for arm, n := range claimed {
		if n != claimed[first]*ratio[arm]/ratio[first] {
			return false
		}
	}
	return claimed != nil
}

func lowestTerms(weights []uint64) []uint64 {
	divisor := new(big.Int)
	for _, n := range weights {
		divisor.GCD(nil, nil, divisor, new(big.Int).SetUint64(n))
	}
	ratio := make([]uint64, len(weights))
	for i, n := range weights {
		ratio[i] = n / max(divisor.Uint64(), 1)
	}
	return ratio
}
