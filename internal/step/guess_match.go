package step

import (
	"slices"

	"weighbridge/internal/ir"
)

// matcher pairs the instructions after a step with those before it, surest first.
type matcher struct {
	after *prints
	from  []*ir.Instr // by Index after the step
	same  []bool
	taken map[*ir.Instr]bool // the instructions before the step that survived
	queue []*ir.Instr        // paired, but their neighbours not yet tried
}

func newMatcher(after *ir.Function) *matcher {
	n := after.NumInstrs()
	return &matcher{after: fingerprint(after), from: make([]*ir.Instr, n), same: make([]bool, n), taken: make(map[*ir.Instr]bool, n)}
}

func alike(a, b *ir.Instr) bool {
	return a.Op == b.Op && a.Typ.Equal(b.Typ) && a.CalleeName() == b.CalleeName() &&
		(a.Op != ir.OpBr || len(a.Blocks) == len(b.Blocks)) && (a.Op != ir.OpExtractValue || slices.Equal(a.Indices, b.Indices))
}

// pair takes in for old itself, or for a copy of it, unless either is spoken for.
func (m *matcher) pair(in, old *ir.Instr, same bool) {
	if old == nil || m.from[in.Index] != nil || same && m.taken[old] || !alike(in, old) {
		return
	}
	m.from[in.Index], m.same[in.Index] = old, same
	if same {
		m.taken[old] = true
	}
	m.queue = append(m.queue, in)
}

// spread pairs the operands and the neighbours of each new pair.
func (m *matcher) spread(same bool) {
	for ; len(m.queue) > 0; m.queue = m.queue[1:] {
		in := m.queue[0]
		old := m.from[in.Index]
		if in.Op != ir.OpPhi && len(in.Args) == len(old.Args) {
			for i, arg := range in.Args {
				operand, isInstr := arg.(*ir.Instr)
				if oldOperand, wasInstr := old.Args[i].(*ir.Instr); isInstr && wasInstr {
					m.pair(operand, oldOperand, same)
				}
			}
		}
		for _, offset := range []int{-1, 1} {
			if next, oldNext := neighbour(in, offset), neighbour(old, offset); next != nil && oldNext != nil {
				m.pair(next, oldNext, same)
			}
		}
	}
}

func neighbour(in *ir.Instr, offset int) *ir.Instr {
	instrs := in.Block.Instrs
	if at := in.Position() + offset; at >= 0 && at < len(instrs) {
		return instrs[at]
	}
	return nil
}

func byName(p *prints) map[string]*ir.Instr {
	named := map[string]*ir.Instr{}
	for _, in := range p.instrs {
		if !in.Unnamed && in.Name != "" {
			named[in.Name] = in
		}
	}
	return named
}

func (m *matcher) matchSurvivors(old *prints) {
	named := byName(old)
	for _, in := range m.after.instrs {
		if !in.Unnamed {
			m.pair(in, named[in.Name], true)
		}
	}
	m.matchByCondition(old, true)
	for depth := depths - 1; depth >= 0; depth-- {
		m.matchGroups(old, depth, false)
		m.spread(true)
	}
	for depth := depths - 1; depth > 0; depth-- {
		m.matchGroups(old, depth, true)
		m.spread(true)
	}
	m.matchByCondition(old, true)
	m.spread(true)
}

// matchGroups pairs, in order, the instructions that have the same fingerprint:
// if there are as many before as after, or with uneven set, in any case.
func (m *matcher) matchGroups(old *prints, depth int, uneven bool) {
	waiting := map[uint64][]*ir.Instr{}
	for i, in := range old.instrs {
		if !m.taken[in] {
			waiting[old.at[depth][i]] = append(waiting[old.at[depth][i]], in)
		}
	}
	wanted := map[uint64]int{}
	for i, from := range m.from {
		if from == nil {
			wanted[m.after.at[depth][i]]++
		}
	}
	for i, in := range m.after.instrs {
		hash := m.after.at[depth][i]
		group := waiting[hash]
		if m.from[i] == nil && len(group) > 0 && (uneven || len(group) == wanted[hash]) && (depth > 0 || len(group) == 1) {
			m.pair(in, group[0], true)
			waiting[hash] = group[1:]
			wanted[hash]--
		}
	}
}

func condition(in *ir.Instr) *ir.Instr {
	if (in.Op == ir.OpBr || in.Op == ir.OpSwitch || in.Op == ir.OpSelect) && len(in.Args) > 0 {
		cond, _ := in.Args[0].(*ir.Instr)
		return cond
	}
	return nil
}

// matchByCondition pairs the branches, switches and selects whose conditions are paired.
func (m *matcher) matchByCondition(old *prints, same bool) {
	users := map[*ir.Instr][]*ir.Instr{}
	for _, in := range old.instrs {
		if cond := condition(in); cond != nil {
			users[cond] = append(users[cond], in)
		}
	}
	for _, in := range m.after.instrs {
		cond := condition(in)
		if cond == nil || m.from[cond.Index] == nil {
			continue
		}
		tested := m.from[cond.Index]
		for len(users[tested]) > 0 && same && m.taken[users[tested][0]] {
			users[tested] = users[tested][1:]
		}
		for _, candidate := range users[tested][:min(len(users[tested]), 8)] {
			m.pair(in, candidate, same)
		}
	}
}

// matchCopies takes what is left for copies of instructions in any of the sources.
func (m *matcher) matchCopies(sources []*prints) {
	names := make([]map[string]*ir.Instr, len(sources))
	for i, source := range sources {
		names[i] = byName(source)
	}
	for depth := depths - 1; depth > 0; depth-- {
		unique := map[uint64]*ir.Instr{}
		for _, source := range sources {
			for i, in := range source.instrs {
				if _, seen := unique[source.at[depth][i]]; seen {
					in = nil
				}
				unique[source.at[depth][i]] = in
			}
		}
		for i, in := range m.after.instrs {
			m.pair(in, unique[m.after.at[depth][i]], false)
		}
		m.spread(false)
	}
	for _, in := range m.after.instrs {
		for name := in.Name; name != "" && !in.Unnamed && m.from[in.Index] == nil; name = stem(name) {
			// Callees come first: a name that is also in the function itself is likely a coincidence.
			for i := range names {
				m.pair(in, names[(i+1)%len(names)][name], false)
			}
		}
	}
	m.matchComparisons(sources[0])
	for _, source := range sources {
		m.matchByCondition(source, false)
	}
	m.spread(false)
}

// matchComparisons takes a comparison for a copy of the only one that tested its operand in the same way.
func (m *matcher) matchComparisons(old *prints) {
	type use struct {
		operand  ir.Value
		position int
		pred     ir.Pred
	}
	only := map[use]*ir.Instr{}
	for _, in := range old.instrs {
		for i := 0; in.Pred != "" && i < len(in.Args); i++ {
			key := use{in.Args[i], i, in.Pred}
			if _, seen := only[key]; seen {
				only[key] = nil
			} else {
				only[key] = in
			}
		}
	}
	for _, in := range m.after.instrs {
		for i := 0; in.Pred != "" && i < len(in.Args); i++ {
			operand, isInstr := in.Args[i].(*ir.Instr)
			if !isInstr || m.from[operand.Index] == nil {
				continue
			}
			// Against a constant, it is another test unless the constant is the same.
			if match := only[use{m.from[operand.Index], i, in.Pred}]; match != nil &&
				(ir.AsInt(match.Args[1-i]) == nil || ir.SameValue(match.Args[1-i], in.Args[1-i])) {
				m.pair(in, match, false)
			}
		}
	}
}

// matchTerminators gives a terminator that is still alone that of the block its last paired neighbour came from.
func (m *matcher) matchTerminators() {
	for _, in := range m.after.instrs {
		if !in.Op.IsTerminator() {
			continue
		}
		for other := neighbour(in, -1); other != nil && m.from[in.Index] == nil; other = neighbour(other, -1) {
			if old := m.from[other.Index]; old != nil {
				m.pair(in, old.Block.Term(), m.same[other.Index])
				break
			}
		}
	}
}
