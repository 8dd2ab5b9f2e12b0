package toolchain

import (
	"context"
	"strings"

	"weighbridge/internal/proc"
)

// PassLevel is the unit of IR that a pass runs on, as a pipeline spells it.
type PassLevel string

// The levels that need more than their adaptor.
const (
	LoopPass PassLevel = "loop"
	Analysis PassLevel = "analysis"
)

// PassLevels asks opt for the passes and analyses of the new pass manager. It does not list those of targets.
func (t *Toolchain) PassLevels(ctx context.Context) (map[string]PassLevel, error) {
	listing, err := proc.Command{Args: []string{t.Opt, "--print-passes"}}.Output(ctx)
	levels := map[string]PassLevel{}
	var level PassLevel
	for line := range strings.Lines(string(listing)) {
		name, _, _ := strings.Cut(strings.TrimSpace(line), "<")
		switch heading := strings.ToLower(line); {
		case strings.HasPrefix(line, " "):
			if levels[name] == "" {
				levels[name] = level
			}
		case strings.HasPrefix(heading, "machine"):
			level = ""
		case strings.Contains(heading, "analyses"):
			level = Analysis
		case strings.HasPrefix(heading, "loop"):
			level = LoopPass
		default:
			first, _, _ := strings.Cut(heading, " ")
			level = PassLevel(first)
		}
	}
	return levels, err
}
