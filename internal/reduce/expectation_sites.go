package reduce

import (
	"fmt"
	"strings"

	"weighbridge/internal/finding"
	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// This file has the expectations for the sites whose claim is not a list of weights.

// ofValueProfile demands the total where that is derivable and wrong. Which values a fix lists is its own choice.
func (b *bugReport) ofValueProfile() expectation {
	f, today := b.finding, profile.CallClaimOf(b.site.Instr)
	if total := profile.Sum(f.Derived); f.Verdict == finding.Derivable && (today == nil || today.Total != total) {
		return expectation{
			words:  fmt.Sprintf("this site should have a value profile with the total %d", total),
			checks: []string{fmt.Sprintf(`%s!"VP", i32 {{[0-9]+}}, i64 %d{{[,}]}}`, nodeCheck, total)},
		}
	}
	if today == nil {
		return expectation{words: "this site should have a value profile", checks: []string{nodeCheck + `!"VP"`}}
	}
	return b.otherClaim("this site should not keep this value profile")
}

func (b *bugReport) ofTrips() expectation {
	const estimate = `!{!"llvm.loop.estimated_trip_count", i32 %d}`
	f := b.finding
	if f.Verdict == finding.Derivable {
		return expectation{
			words: fmt.Sprintf("the loop should have an estimate of %d trips", f.Derived[0]), placeless: true,
			checks: []string{fmt.Sprintf("CHECK: "+estimate, f.Derived[0])},
		}
	}
	return expectation{
		words: fmt.Sprintf("the loop should not have an estimate of %d trips", f.Claimed[0]), placeless: true,
		checks: []string{fmt.Sprintf("CHECK-NOT: "+estimate, f.Claimed[0])},
	}
}

// ofBlock asks LLVM's own analysis. Of several copies only the sum is known, so it rejects what the hottest has today.
func (b *bugReport) ofBlock() expectation {
	f, block := b.finding, b.site.Block()
	e := expectation{placeless: true, printer: "print<block-freq>", checks: []string{"CHECK-LABEL: block-frequency-info: " + literal(ir.Printable(f.Function)) + "{{$}}"}}
	line := "- : "
	if !block.Unnamed {
		line = "- " + literal(ir.Printable(block.Name)) + ": "
	}
	probabilities := freq.Branches(b.after, b.site.Func)
	entries, counted := freq.EntryCount(b.site.Func)
	switch e.words = block.Ref() + " should not keep the frequency that the weights now give it"; {
	case counted && f.Verdict == finding.Derivable && f.Copies == nil:
		e.words = fmt.Sprintf("the weights should give %s the count %d", block.Ref(), f.Derived[0])
		e.checks = append(e.checks, fmt.Sprintf("CHECK: %s{{.*}}, count = %d{{$|,}}", line, f.Derived[0]))
	case counted:
		e.checks = append(e.checks, fmt.Sprintf("CHECK-NOT: %s{{.*}}, count = %d{{$|,}}", line, probabilities.Counts(entries)[block.Index]))
	default:
		// LLVM's analysis is approximate, so only the first digits are compared.
		digits, _, _ := strings.Cut(fmt.Sprintf("%.5g", probabilities.Flow(1, nil)[block.Index]), "e")
		e.checks = append(e.checks, fmt.Sprintf("CHECK-NOT: %sfloat = %.4s", line, digits))
	}
	e.checks = append(e.checks, "CHECK: {{^$}}")
	return e
}
