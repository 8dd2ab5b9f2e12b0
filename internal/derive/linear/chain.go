package linear

// Chain joins the equations of many systems, which share some variables, and finds single values by substitution.
//
// It is for counts that a real workload gave. Those miss some equations by a little, since a process may be
// killed anywhere, so a variable keeps the first value that it gets, and nothing is a contradiction.
type Chain struct {
	values []int64 // -1 until known
	rounds []uint8 // in which each became known
	round  uint8

	terms  []link
	starts []int32 // of each row in terms, and then their end
	gated  map[Var][]Var

	// These are made by the first Set.
	firstUse, usedIn []int32 // by variable, its rows
	open             []int32 // by row, its unknown terms
	queue            []int32
	queued           []bool
}

type link struct {
	coef int32
	v    Var
}

// NewChain returns a chain that has only Zero.
func NewChain() *Chain {
	return &Chain{values: []int64{0}, rounds: []uint8{0}, starts: []int32{0}, gated: map[Var][]Var{}}
}

// Var adds a variable.
func (c *Chain) Var() Var {
	c.values, c.rounds = append(c.values, -1), append(c.rounds, 0)
	return Var(len(c.values) - 1)
}

// Joint is a system that is being added to a chain.
type Joint struct {
	chain  *Chain
	system *System
	equal  []Var // by the system's variable: another that a row makes equal to it, or itself
	names  []Var // by the last of those: the chain's variable, or -1
}

// Join begins to add a system, which must not have been propagated. No value may have been set yet.
func (c *Chain) Join(s *System) *Joint {
	j := &Joint{chain: c, system: s, equal: make([]Var, len(s.vars)), names: make([]Var, len(s.vars))}
	for v := range j.equal {
		j.equal[v], j.names[v] = Var(v), -1
	}
	j.names[Zero] = Zero
	for _, row := range s.rows {
		if isEquality(row) {
			a, b := j.root(row[0].Var), j.root(row[1].Var)
			j.equal[max(a, b)] = min(a, b)
		}
	}
	return j
}

func isEquality(row []Term) bool { return len(row) == 2 && row[0].Coef == -row[1].Coef }

func (j *Joint) root(v Var) Var {
	for j.equal[v] != v {
		j.equal[v] = j.equal[j.equal[v]]
		v = j.equal[v]
	}
	return v
}

// Share says that a variable of the system is one of the chain.
func (j *Joint) Share(own, shared Var) {
	if name := &j.names[j.root(own)]; *name < 0 {
		*name = shared
	} else {
		j.chain.add([]Term{{1, *name}, {-1, shared}})
	}
}

// Of returns the chain's variable for one of the system.
func (j *Joint) Of(own Var) Var {
	name := &j.names[j.root(own)]
	if *name < 0 {
		*name = j.chain.Var()
	}
	return *name
}

// Finish adds the system's equations.
func (j *Joint) Finish() {
	c := j.chain
	var renamed []Term
	for _, row := range j.system.rows {
		if isEquality(row) {
			continue
		}
		renamed = renamed[:0]
		for _, t := range row {
			renamed = append(renamed, Term{t.Coef, j.Of(t.Var)})
		}
		c.add(renamed)
	}
	for _, g := range j.system.gates {
		key := j.Of(g.key)
		for _, member := range g.members {
			c.gated[key] = append(c.gated[key], j.Of(member))
		}
	}
	for own, v := range j.system.vars {
		if name := j.names[j.root(Var(own))]; v.lo == v.hi && name > Zero {
			c.values[name] = v.lo
		}
	}
}

func (c *Chain) add(row []Term) {
	row = combine(row)
	for _, t := range row {
		if t.Coef != int64(int32(t.Coef)) {
			return
		}
	}
	for _, t := range row {
		c.terms = append(c.terms, link{int32(t.Coef), t.Var})
	}
	if len(row) > 0 {
		c.starts = append(c.starts, int32(len(c.terms)))
	}
}

func (c *Chain) row(r int32) []link { return c.terms[c.starts[r]:c.starts[r+1]] }

// index finds the rows of each variable.
func (c *Chain) index() {
	rows := int32(len(c.starts) - 1)
	c.firstUse, c.usedIn = make([]int32, len(c.values)+1), make([]int32, len(c.terms))
	c.open, c.queued = make([]int32, rows), make([]bool, rows)
	for _, t := range c.terms {
		c.firstUse[t.v]++
	}
	for v := range c.values {
		c.firstUse[v+1] += c.firstUse[v]
	}
	for r := range rows {
		for _, t := range c.row(r) {
			c.firstUse[t.v]--
			if c.usedIn[c.firstUse[t.v]] = r; c.values[t.v] < 0 {
				c.open[r]++
			}
		}
	}
	for r := rows - 1; r >= 0; r-- {
		c.enqueue(r)
	}
}

func (c *Chain) enqueue(r int32) {
	if !c.queued[r] && c.open[r] > 0 {
		c.queue, c.queued[r] = append(c.queue, r), true
	}
}

// Value returns a variable's value and the round in which it got that, if it has one.
func (c *Chain) Value(v Var) (value uint64, round uint8, known bool) {
	return uint64(max(c.values[v], 0)), c.rounds[v], c.values[v] >= 0
}

// Begin starts a round. The caller numbers them, to tell later what a value rests on.
func (c *Chain) Begin(round uint8) { c.round = round }

// Set gives a variable a value, unless it has one.
func (c *Chain) Set(v Var, value uint64) {
	if c.open == nil {
		c.index()
	}
	if c.values[v] >= 0 {
		return
	}
	c.values[v], c.rounds[v] = int64(min(value, huge)), c.round
	for _, r := range c.usedIn[c.firstUse[v]:c.firstUse[v+1]] {
		c.open[r]--
		c.enqueue(r)
	}
	if value == 0 {
		for _, member := range c.gated[v] {
			c.Set(member, 0)
		}
	}
}

// Substitute finds all values that follow from single rows.
func (c *Chain) Substitute() {
	for ; len(c.queue) > 0; c.queue = c.queue[1:] {
		r := c.queue[0]
		c.queued[r] = false
		c.solve(c.row(r))
	}
}

// solve settles a row that has one unknown, or whose unknowns must add up to nothing.
func (c *Chain) solve(row []link) {
	var rest int64 // what the unknown terms add up to
	var positive, negative int
	for _, t := range row {
		switch {
		case c.values[t.v] >= 0:
			rest -= int64(t.coef) * c.values[t.v]
		case t.coef > 0:
			positive++
		default:
			negative++
		}
	}
	allZero := negative == 0 && rest <= 0 || positive == 0 && rest >= 0
	if !allZero && positive+negative != 1 {
		return
	}
	for _, t := range row {
		if c.values[t.v] < 0 {
			c.Set(t.v, uint64(max(rest/int64(t.coef), 0)))
		}
	}
}
