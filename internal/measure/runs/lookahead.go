package runs

import (
	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
)

// lookahead foresees the versions that the plans of a window will run.
type lookahead struct {
	*counter
	segment *tracker
	runs    int            // of the segments that have ended
	mostOf  map[string]int // how many versions of each function this segment runs
	most    int

	work engine.Work
	size int // of its text
	seen map[*ir.Function]bool
}

func (c *counter) newLookahead() *lookahead {
	l := &lookahead{counter: c, seen: map[*ir.Function]bool{}}
	l.beginSegment()
	return l
}

func (l *lookahead) beginSegment() {
	l.segment = newTracker(l.Scope, func(name string) bool { return false })
	l.runs, l.most, l.mostOf = l.runs+l.most, 0, map[string]int{}
}

// add returns the size of the work that has gathered.
func (l *lookahead) add(s *analysedStep) int {
	if !l.standsAlone(s) {
		for _, name := range l.segment.step(s) {
			l.mostOf[name]++
			l.most = max(l.most, l.mostOf[name])
			l.ask(s.Before, name)
		}
		return l.size
	}
	for name, chain := range l.segment.chains {
		if chain.ended == 0 {
			l.ask(s.Before, name)
		}
	}
	for _, e := range s.edits {
		if !e.kills {
			l.ask(s.After, e.name)
		}
	}
	l.runs += 2
	l.beginSegment()
	return l.size
}

func (l *lookahead) ask(m *ir.Module, name string) {
	if f := m.Func(name); !l.seen[f] {
		l.seen[f], l.size = true, l.size+f.TextSize()
		l.work.Versions = append(l.work.Versions, engine.Version{Module: m, Func: f})
	}
}

func (l *lookahead) take() (work engine.Work) {
	work, l.work, l.size = l.work, engine.Work{}, 0
	work.Runs = l.runs + l.most
	return work
}
