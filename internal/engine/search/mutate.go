package search

import (
	"slices"

	"weighbridge/internal/engine/interp"
	"weighbridge/internal/ir"
)

// mutation returns the choices of an earlier call, changed. A choice that is left out is made up anew.
// It also returns the site that it aims at, if any.
func (s *Search) mutation() ([]interp.Choice, *reached) {
	const triesPerCall = 12
	if s.random.IntN(4) == 0 {
		return s.goFurther(), nil
	}
	if site := s.openSite(); site != nil && s.random.IntN(4) > 0 {
		if site.tries++; site.tries%triesPerCall == 0 && !slices.Contains(s.coverage.stuck, site) {
			s.coverage.stuck = append(s.coverage.stuck, site)
		}
		return s.turn(site), site
	}
	return s.blindMutation(), nil
}

// goFurther turns one of the last comparisons of a recent call, which may be what ended it.
func (s *Search) goFurther() []interp.Choice {
	p := s.parents[s.recent(len(s.parents))]
	if len(p.comparisons) == 0 {
		return s.blindMutation()
	}
	if p.inOrder == nil {
		p.inOrder = slices.Clone(p.comparisons)
		slices.SortStableFunc(p.inOrder, func(a, b interp.Comparison) int { return a.Choices - b.Choices })
	}
	return s.solve(p.inOrder[s.recent(len(p.inOrder))], s.choicesOf(p))
}

// choicesOf returns a copy that lasts until the next.
func (s *Search) choicesOf(p *parent) []interp.Choice {
	s.choices = append(s.choices[:0], p.Input.Choices...)
	return s.choices
}

func (s *Search) blindMutation() []interp.Choice {
	p := s.parents[s.random.IntN(len(s.parents))]
	if rival := s.parents[s.random.IntN(len(s.parents))]; rival.distance < p.distance || !p.Outcome.Valid() {
		p = rival
	}
	choices := s.choicesOf(p)
	if !p.Outcome.Valid() { // what went wrong is mostly among the last choices
		return s.change(choices, s.recent(len(choices)))
	}
	for n := 1 + s.random.IntN(3); n > 0 && len(choices) > 0; n-- {
		choices = s.change(choices, s.random.IntN(len(choices)))
	}
	return choices
}

// openSite returns a site with an arm that no valid call has taken, or nil. Of a few, it takes the one most worth a try.
func (s *Search) openSite() (best *reached) {
	cost := func(r *reached) int {
		cost := r.tries + 1
		if r.Func.Name != s.function && !s.aim.functions[r.Func] {
			cost *= 4
		}
		if s.aim.missing > 0 {
			cost *= min(s.aim.distance(r.Block()), 16) + 1
		}
		return cost
	}
	for looks := 0; looks < 4 && len(s.coverage.frontier) > 0; {
		frontier := s.coverage.frontier
		i := s.random.IntN(len(frontier))
		if r := frontier[i]; !slices.Contains(r.of.sizes[r.Slot:r.Slot+r.Arms], 0) {
			frontier[i], s.coverage.frontier = frontier[len(frontier)-1], frontier[:len(frontier)-1]
		} else if looks++; best == nil || cost(r) < cost(best) {
			best = r
		}
	}
	return best
}

// recent returns a position below n, more often a late one; -1 if there is none.
func (s *Search) recent(n int) int {
	if n == 0 {
		return -1
	}
	return n - 1 - s.random.IntN(min(n, 1<<s.random.IntN(7)))
}

// turn changes a call so that a site may go another way.
func (s *Search) turn(site *reached) []interp.Choice {
	choices, comparisons := s.choicesOf(site.by), site.comparisons()
	if len(comparisons) == 0 || !site.by.Outcome.Valid() && s.random.IntN(2) == 0 {
		return s.change(choices, s.recent(len(choices)))
	}
	c := comparisons[s.random.IntN(len(comparisons))]
	if arms := site.openArms(); site.Instr.Op == ir.OpSwitch {
		if label := ir.AsInt(site.Instr.Args[arms[s.random.IntN(len(arms))]]); label != nil {
			c.Y = label.Bits
		}
	}
	return s.solve(c, choices)
}

// solve changes a choice so that the operands of a comparison become equal, or differ by one.
func (s *Search) solve(c interp.Comparison, choices []interp.Choice) []interp.Choice {
	nudge := [...]uint64{0, 0, 1, ^uint64(0)}[s.random.IntN(4)]
	if c.X == c.Y && nudge == 0 {
		nudge = 1
	}
	if at, other := s.operandOf(c, choices); at >= 0 && s.random.IntN(4) > 0 {
		return s.set(choices, at, other+nudge)
	}
	// The operand was worked out from some choice, perhaps by adding to it.
	at := s.recent(c.Choices)
	if at < 0 || s.random.IntN(2) == 0 {
		return s.change(choices, at)
	}
	difference := uint64(int64((c.Y-c.X)<<(64-c.Width)) >> (64 - c.Width))
	if s.random.IntN(3) == 0 {
		difference = -difference
	}
	return s.set(choices, at, choices[at].Bits+difference+nudge)
}

// operandOf returns the position of a choice that equals one operand of a comparison, and the other operand; or -1.
func (s *Search) operandOf(c interp.Comparison, choices []interp.Choice) (at int, other uint64) {
	at = -1
	for i, choice := range slices.Backward(choices[:c.Choices]) {
		unused := 64 - min(choice.Width, c.Width)
		switch bits := choice.Bits << unused; {
		case bits == c.X<<unused:
			at, other = i, c.Y
		case bits == c.Y<<unused && (c.Y != 0 || choice.Kind == interp.Pointer):
			at, other = i, c.X
		default:
			continue
		}
		if s.random.IntN(3) > 0 {
			break
		}
	}
	return at, other
}

// set gives a choice a value. A pointer can become null, point into a made-up object, as the end of a
// buffer does, or be made up anew. The interpreter refuses one that must not overlap another.
func (s *Search) set(choices []interp.Choice, at int, bits uint64) []interp.Choice {
	switch c := &choices[at]; {
	case c.Kind != interp.Pointer:
		c.Bits = bits << (64 - c.Width) >> (64 - c.Width)
	case c.Bits != bits && interp.InMadeUpObject(bits):
		c.Bits, c.Symbol = bits, ""
	case (c.Bits != 0 || c.Symbol != "") && bits+1 <= 2:
		c.Bits, c.Symbol = 0, ""
	default:
		return slices.Delete(choices, at, at+1)
	}
	return choices
}

// change alters one choice blindly.
func (s *Search) change(choices []interp.Choice, at int) []interp.Choice {
	if at < 0 {
		return choices
	}
	c := choices[at]
	switch way := s.random.IntN(10); {
	case c.Width == 1:
		return s.set(choices, at, c.Bits^1)
	case c.Kind != interp.Integer:
	case way == 0:
		return s.set(choices, at, c.Bits^1<<s.random.IntN(int(c.Width)))
	case way == 1:
		return s.set(choices, at, c.Bits+s.random.Uint64N(9)-4)
	case way == 2: // enough trips for a loop that is vectorised and unrolled
		return s.set(choices, at, s.random.Uint64N(32<<s.random.IntN(5)))
	case way < 6 && len(s.Numbers) > 0:
		return s.set(choices, at, uint64(s.Numbers[s.random.IntN(len(s.Numbers))]))
	}
	return slices.Delete(choices, at, at+1)
}
