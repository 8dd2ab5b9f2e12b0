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
	SwitchFlag
	NumberFlag
	ChoiceFlag
	TextFlag // which may name a file
)

// FlagKinds holds the kind of each flag, by its name without dashes.
type FlagKinds map[string]FlagKind

// The options are indented by two spaces; the passes of the old pass manager by more.
var helpLine = regexp.MustCompile(`(?m)^  --?([\w.-]+)(?:[= ]<([^>\n]*)>)?.*\n( +=)?`)

// FlagKinds asks opt for its flags.
func (t *Toolchain) FlagKinds(ctx context.Context) (FlagKinds, error) {
	help, err := proc.Command{Args: []string{t.Opt, "--help-hidden"}}.Output(ctx)
	if err != nil {
		return nil, err
	}
	kinds := FlagKinds{}
	for _, match := range helpLine.FindAllStringSubmatch(string(help), -1) {
		kind := TextFlag
		switch name, value := match[1], match[2]; {
		case match[3] != "":
			kind = ChoiceFlag
		case value == "" && !strings.Contains(match[0], name+"["):
			kind = SwitchFlag
		case slices.Contains([]string{"int", "uint", "long", "ulong", "number"}, value):
			kind = NumberFlag
		}
		kinds[match[1]] = max(kinds[match[1]], kind)
	}
	return kinds, nil
}
