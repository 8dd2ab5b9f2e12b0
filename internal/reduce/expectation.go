package reduce

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"weighbridge/internal/finding"
	"weighbridge/internal/profile"
)

// expectation is what a test demands of the site's metadata, which FileCheck knows as PROF.
type expectation struct {
	words  string
	checks []string // nil if the site is to have none

	placeless bool   // the checks find the site by themselves, and have no PROF
	printer   string // the pass whose output they read, if it is not the IR
}

const nodeCheck = "CHECK: [[PROF]] = !{"

// expectation demands numbers only where they are derivable, and the mark of a guess only where nothing better is known.
func (b *bugReport) expectation() expectation {
	f := b.finding
	switch {
	case f.Site == profile.Block:
		return b.ofBlock()
	case f.Site == profile.Trips:
		return b.ofTrips()
	case f.Site == profile.Targets || f.Site == profile.Sizes:
		return b.ofValueProfile()
	case f.Verdict == finding.Derivable && (f.Kind != finding.Wrong || !b.needsScaling()):
		return b.derived()
	case f.Verdict == finding.Derivable:
		return b.otherClaim("this site should have the ratio " + profile.Ratio(lowestTerms(f.Derived)) + ", scaled to fit in 32 bits")
	case f.Kind == finding.Wrong && (f.Verdict == finding.Impossible || f.Verdict == finding.Inherited):
		return b.otherClaim("this site should not claim " + profile.Ratio(f.Claimed))
	case f.Kind == finding.Invented:
		return expectation{words: "this site should have no weights"}
	case f.Remedy == finding.Compute || f.Verdict == finding.Impossible:
		return b.anyWeights("this site should have weights, which follow from those before")
	case b.unknownMarker() != "" && f.Twin:
		return expectation{words: "this site should be marked " + b.unknownMarker() + ", since the profile does not determine its weights", checks: []string{b.unknownCheck()}}
	case b.unknownMarker() != "":
		return expectation{words: "this site should be marked " + b.unknownMarker() + ", since its weights were not shown to follow from the profile", checks: []string{b.unknownCheck()}}
	case f.Kind == finding.Wrong:
		return expectation{words: "this site should have no weights, since this LLVM cannot mark a guess"}
	}
	return b.anyWeights("this site should have an estimate, since this LLVM cannot mark a guess")
}

// unknownMarker spells the claim that says nothing as the optimiser does. It is empty before LLVM 21, and for a function before 22.
func (b *bugReport) unknownMarker() string {
	major := math.MaxInt                              // the built-in passes write the newest form
	_, _ = fmt.Sscanf(b.optimizer, "LLVM %d", &major) // and have no number
	switch {
	case major > 21:
		return fmt.Sprintf(`!{!"unknown", !"%s"}`, b.finding.Pass)
	case major == 21 && b.finding.Site != profile.Entry:
		return `!{!"unknown"}`
	}
	return ""
}

// unknownCheck takes any name, since a pass may give that of a utility.
func (b *bugReport) unknownCheck() string {
	if strings.Contains(b.unknownMarker(), ",") {
		return nodeCheck + `!"unknown", !"{{.*}}"}`
	}
	return nodeCheck + `!"unknown"}`
}

func (b *bugReport) nodeText(weights []uint64) string {
	return profile.ClaimNode(b.site, profile.Claim{Kind: profile.Weights, Weights: weights}).Text()
}

func (b *bugReport) anyWeights(words string) expectation {
	name, _, _ := strings.Cut(b.nodeText(slices.Repeat([]uint64{1}, b.site.Arms)), ",")
	return expectation{words: words, checks: []string{"CHECK: [[PROF]] = " + name}}
}

// otherClaim rejects the claim that the pass makes today.
func (b *bugReport) otherClaim(words string) expectation {
	today := b.site.Func.Meta
	if b.site.Instr != nil {
		today = b.site.Instr.Meta
	}
	return expectation{words: words, checks: []string{"CHECK-NOT: [[PROF]] = " + literal(today.Get("prof").Text())}}
}

// needsScaling reports whether the function has weights so large that a fix must round them, in whichever way.
func (b *bugReport) needsScaling() bool {
	return b.site.Arms > 1 && slices.ContainsFunc(b.Counts[b.finding.Function], func(n uint64) bool { return n > math.MaxInt32/2 })
}

func (b *bugReport) derived() expectation {
	f := b.finding
	node := b.nodeText(f.Derived)
	if isRatio := len(f.Derived) > 1 && strings.HasPrefix(node, `!{!"branch_weights"`); isRatio {
		return expectation{words: "this site should have the weights " + profile.Ratio(f.Derived) + ", or any multiple", checks: ratioChecks(f.Derived, f.Claimed)}
	}
	return expectation{words: "this site should have the count " + profile.Ratio(f.Derived), checks: []string{"CHECK: [[PROF]] = " + literal(node)}}
}

// ratioChecks let any multiple of the derived weights pass: the others are checked against the first that is not zero.
func ratioChecks(derived, claimed []uint64) []string {
	ratio := lowestTerms(profile.Fit(derived))
	first := slices.IndexFunc(ratio, func(n uint64) bool { return n > 0 })
	if passesByRounding(claimed, ratio, first) {
		return []string{nodeCheck + `!"branch_weights", i32 ` + strings.ReplaceAll(profile.Ratio(profile.Fit(derived)), ":", ", i32 ") + "}"}
	}
	checks := []string{nodeCheck + `!"branch_weights"`}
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
	ratio := slices.Clone(weights)
	profile.LowestTerms(ratio)
	return ratio
}
