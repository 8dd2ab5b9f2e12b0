package toolchain

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"weighbridge/internal/proc"
)

// FlagKind says what value a flag of opt takes.
type FlagKind uint8

// The kinds of flag. Those after SwitchFlag need a value.
const (
	UnknownFlag FlagKind = iota
	PassFlag             // runs a pass of the old pass manager
	SwitchFlag
	NumberFlag
	ChoiceFlag
	TextFlag // which may name a file
)

// FlagKinds holds the kind of each flag, by its name without dashes.
type FlagKinds map[string]FlagKind

// The options are indented by two spaces; the passes of the old pass manager by more.
var (
	helpLine = regexp.MustCompile(`(?m)^  --?([\w.-]+)(?:[= ]<([^>\n]*)>)?.*\n( +=)?`)
	passList = regexp.MustCompile(`(?m)^  Optimizations available.*\n(?:    .*\n)+`)
	passLine = regexp.MustCompile(`(?m)^ +--?([\w.-]+)`)
)

// FlagKinds asks opt for its flags.
func (t *Toolchain) FlagKinds(ctx context.Context) (FlagKinds, error) {
	help, err := proc.Command{Args: []string{t.Opt, "--help-hidden"}}.Output(ctx)
	if err != nil {
		return nil, err
	}
	kinds := FlagKinds{}
	for _, match := range passLine.FindAllStringSubmatch(passList.FindString(string(help)), -1) {
		kinds[match[1]] = PassFlag
	}
	for _, match := range helpLine.FindAllStringSubmatch(string(help), -1) {
		kind := TextFlag
		switch name, value := match[1], match[2]; {
		case match[3] != "":
			kind = ChoiceFlag
		case value == "" && !strings.Contains(match[0], name+"["):
			kind = SwitchFlag
		case slices.Contains([]string{"int", "uint", "long", "ulong", "number", "N", "seed"}, value):
			kind = NumberFlag
		}
		// A flag that is listed with and without a value takes one only after =.
		if kinds[match[1]] != SwitchFlag {
			kinds[match[1]] = kind
		}
	}
	return kinds, nil
}
