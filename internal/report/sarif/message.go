package sarif

import (
	"cmp"
	"fmt"
	"strings"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/symbol"
)

var escapes = strings.NewReplacer("[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

// plain keeps brackets from being read as a link, and braces as a placeholder (SARIF 3.11.5, 3.11.6).
func plain(text string) message { return message{escapes.Replace(symbol.Demangle(text))} }

// summary says most in its first sentence, which may be all that a viewer shows.
func summary(f *finding.Finding) string {
	who := fmt.Sprintf("%s (step %d)", cmp.Or(f.Pass, "the input"), f.Step)
	if f.Kind == finding.Behavior {
		return fmt.Sprintf("%s changed the program's behaviour: %s.", who, f.Because)
	}
	site := fmt.Sprintf("the %s in %%%s of @%s", f.Site, ir.Quote(f.Block), ir.Quote(f.Function))
	if f.Site == profile.Entry {
		site = "the entry count of @" + ir.Quote(f.Function)
	}
	if f.Site == profile.Targets || f.Site == profile.Sizes {
		site = fmt.Sprintf("the profile of %s (%s) in %%%s of @%s", f.Site, strings.Join(f.Arms, ", "), ir.Quote(f.Block), ir.Quote(f.Function))
	}
	if f.Site.OfFlow() {
		site = fmt.Sprintf("the %s of %%%s in @%s", f.Quantity(), ir.Quote(f.Block), ir.Quote(f.Function))
	}
	claim := "the claim is " + string(f.Kind)
	if f.Claimed != nil {
		claim = "claimed " + profile.Ratio(f.Claimed)
	}
	text := fmt.Sprintf("%s put %s off: %s", who, site, claim)
	if f.Measured != nil {
		text += ", measured " + profile.Ratio(f.Measured)
	}
	text += ". It is " + string(f.Verdict)
	if f.Derived != nil {
		text += " as " + profile.Ratio(f.Derived)
	}
	if f.Because != "" {
		text += ": " + f.Because
	}
	return strings.Join(append([]string{text}, evidence(f)...), ". ") + "."
}

func evidence(f *finding.Finding) (sentences []string) {
	if f.Confirmed {
		sentences = append(sentences, "An execution confirmed it")
	}
	if f.Formula != nil {
		sentences = append(sentences, "For any profile, the weights are "+strings.Join(f.Formula, " : "))
	}
	if f.Twin {
		sentences = append(sentences, "Two runs with one profile before the step prove that the pass had to guess")
	}
	if f.Crosses != nil {
		sentences = append(sentences, "Moreover, "+f.Crosses.String())
	}
	if f.Waived != "" {
		sentences = append(sentences, "It is waived: "+f.Waived)
	}
	return sentences
}

// tags are what viewers filter results by.
func tags(f *finding.Finding) (all []string) {
	for _, tag := range []struct {
		name string
		has  bool
	}{{"bug", f.Rank() <= finding.RankBug}, {"confirmed", f.Confirmed}, {"formula", f.Formula != nil}, {"twin", f.Twin}, {"waived", f.Waived != ""}} {
		if tag.has {
			all = append(all, tag.name)
		}
	}
	return all
}
