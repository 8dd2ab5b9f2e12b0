package main

import (
	"fmt"
	"slices"
	"strings"

	"weighbridge/internal/check"
)

// failOn is the --fail-on flag: the verdicts and kinds that make the exit status 1.
type failOn []string

func defaultFailOn() failOn {
	return failOn{string(check.Derivable), string(check.Impossible), string(check.Behavior)}
}

func failOnWords() []string {
	return append(defaultFailOn(), string(check.Inherited), string(check.Undetermined),
		string(check.Wrong), string(check.Missing), string(check.Unknown), "any", "none")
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

func (f failOn) matches(finding *check.Finding) bool {
	return slices.Contains(f, "any") || slices.Contains(f, string(finding.Kind)) ||
		finding.Kind != check.Behavior && slices.Contains(f, string(finding.Verdict))
}
