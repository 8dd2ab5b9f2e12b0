package main

import (
	"fmt"
	"slices"
	"strings"

	"weighbridge/internal/finding"
)

// failOn is the --fail-on flag: the verdicts and kinds that make the exit status 1.
type failOn []string

func defaultFailOn() failOn {
	return failOn{string(finding.Derivable), string(finding.Impossible), string(finding.Behavior)}
}

func failOnWords() []string {
	return append(defaultFailOn(), string(finding.Inherited), string(finding.Undetermined),
		string(finding.Wrong), string(finding.Missing), string(finding.Unknown), string(finding.Invented), "any", "none")
}

func (f *failOn) String() string { return strings.Join(*f, ",") }
func (f *failOn) Type() string   { return "LIST" }

func (f *failOn) Set(text string) error {
	*f = nil
	for word := range strings.SplitSeq(text, ",") {
		if word = strings.TrimSpace(word); !slices.Contains(failOnWords(), word) {
			return fmt.Errorf("%q is none of %s", word, strings.Join(failOnWords(), ", "))
		}
		*f = append(*f, word)
	}
	return nil
}

func (f failOn) matches(found *finding.Finding) bool {
	if found.Waived != "" || found.Effect == finding.Gone {
		return slices.Contains(f, "any")
	}
	return slices.Contains(f, "any") || slices.Contains(f, string(found.Kind)) ||
		found.Kind != finding.Behavior && slices.Contains(f, string(found.Verdict))
}

// mayBeUndetermined reports whether a word of --fail-on can match an undetermined finding.
func mayBeUndetermined(word string) bool {
	return word != "none" && word != string(finding.Inherited) && !slices.Contains(defaultFailOn(), word)
}
