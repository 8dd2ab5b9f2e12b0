package runs

import (
	"maps"
	"slices"

	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
)

// lookahead foresees the versions that the plans of a window will run.
type lookahead struct {
	*counter
	segment  *tracker // nil between segments
	versions []engine.Version
	size     int // of their text
	seen     map[*ir.Function]bool
}

// add returns the size of the versions that have gathered.
func (l *lookahead) add(s *analysedStep) int {
	if l.segment == nil {
		l.segment = newTracker(l.Scope, func(string) bool { return false })
	}
	if !l.standsAlone(s) {
		for _, name := range l.segment.step(s) {
			l.ask(s.Before, name)
		}
		return l.size
	}
	for _, name := range slices.Sorted(maps.Keys(l.segment.chains)) {
		if l.segment.chains[name].ended == 0 {
			l.ask(s.Before, name)
		}
	}
	for _, e := range s.edits {
		if !e.kills {
			l.ask(s.After, e.name)
		}
	}
	l.segment = nil
	return l.size
}

func (l *lookahead) ask(m *ir.Module, name string) {
	if f := m.Func(name); !l.seen[f] {
		l.seen[f], l.size = true, l.size+f.TextSize()
		l.versions = append(l.versions, engine.Version{Module: m, Func: f})
	}
}

func (l *lookahead) take() (versions []engine.Version) {
	versions, l.versions, l.size = l.versions, nil, 0
	return versions
}
