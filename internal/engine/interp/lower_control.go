package interp

import (
	"cmp"
	"math/big"
	"slices"

	"weighbridge/internal/ir"
)

// Until resolveLabels has run, jumps hold labels.

func (l *lowerer) labelHere() int32 {
	l.labels = append(l.labels, int32(len(l.ops)))
	return int32(len(l.labels) - 1)
}

// shortenJumps replaces a jump to a branch by the branch, which saves an operation in each turn of a loop that tests first.
func (l *lowerer) shortenJumps() {
	for i := range l.ops {
		if o := &l.ops[i]; o.code == opJump {
			if target := l.ops[l.labels[o.yes]]; target.code >= opJump && target.code <= opBranchSGT {
				target.aux = min(target.aux+o.aux, maxFunctionOps)
				*o = target
			}
		}
	}
}

func (l *lowerer) resolveLabels() {
	for i := range l.ops {
		resolve := func(jump *int32) { *jump = (l.labels[*jump] - int32(i)) * opSize }
		switch o := &l.ops[i]; {
		case o.code == opJump, o.code == opMoveJump:
			resolve(&o.yes)
		case o.code >= opBranchEQ && o.code <= opBranchSGT:
			resolve(&o.yes)
			resolve(&o.no)
		case o.code == opSwitch:
			table := &l.code.tables[o.index]
			resolve(&table.otherwise.jump)
			for j := range table.arms {
				resolve(&table.arms[j].jump)
			}
		}
	}
}

// transfer emits an operation that passes control on, and charges it with the operations since the last such.
func (l *lowerer) transfer(o op) int {
	o.aux = uint64(max(len(l.ops)-l.charged, 0) + 1)
	l.emit(o)
	l.charged = len(l.ops)
	return len(l.ops) - 1
}

func (l *lowerer) ret(in *ir.Instr) {
	var result operand
	if len(in.Args) > 0 && isWord(in.Args[0].Type()) {
		result = l.operand(in.Args[0])
	} else if len(in.Args) > 0 {
		if v := l.value(in.Args[0]); len(v.words) > 0 {
			l.helper(func(m *machine) { m.leave(m.gather(v)...) })
			return
		}
	}
	l.transfer(op{code: opReturn, b: result.reg, imm: result.imm})
}

func (l *lowerer) branch(in *ir.Instr) {
	if len(in.Blocks) == 1 {
		l.goTo(in.Blocks[0], true)
		return
	}
	var o op
	if test, ok := in.Args[0].(*ir.Instr); ok && test.Op == ir.OpICmp && l.facts[test.Index].folded {
		o = l.comparing(test.Pred, test.Args[0].Type(), l.operand(test.Args[0]), l.operand(test.Args[1]))
	} else {
		o = l.comparing(ir.NE, ir.I64, l.operand(in.Args[0]), constant(0))
	}
	o.code += opBranchEQ - opEQ
	o.index = l.facts[in.Index].counter
	at := l.transfer(o)
	yes, no := l.edge(in.Blocks[o.flag]), l.edge(in.Blocks[o.flag^1])
	l.ops[at].yes, l.ops[at].no = yes, no
}

// edge returns the label that leads from the current block to another, setting its phis on the way.
func (l *lowerer) edge(to *ir.Block) int32 {
	if to.Instrs[0].Op != ir.OpPhi {
		return int32(to.Index)
	}
	label := l.labelHere()
	l.goTo(to, false)
	return label
}

func (l *lowerer) goTo(to *ir.Block, mayFallThrough bool) {
	moves := l.sequence(l.phiMoves(to))
	if mayFallThrough && to.Index == l.current.Block.Index+1 {
		l.emitMoves(moves)
		return
	}
	jump := op{code: opJump, yes: int32(to.Index)}
	if n := len(moves) - 1; n >= 0 {
		l.emitMoves(moves[:n])
		jump.code, jump.dst, jump.b, jump.imm = opMoveJump, moves[n].dst, moves[n].from.reg, moves[n].from.imm
	}
	l.transfer(jump)
}

type move struct {
	dst  reg
	from operand
}

func (l *lowerer) phiMoves(to *ir.Block) []move {
	var moves []move
	for _, phi := range to.Phis() {
		v, dst := l.phis.Incoming(phi, l.current.Block), l.facts[phi.Index].reg
		require(v != nil)
		moves = l.shadowPhi(moves, phi, v)
		if isWord(phi.Typ) {
			moves = append(moves, move{dst, l.operand(v)})
			continue
		}
		words := l.value(v).words
		require(len(words) == wordsOf(phi.Typ))
		for i, word := range words {
			moves = append(moves, move{dst + reg(i), word})
		}
	}
	return moves
}

// sequence makes simultaneous moves safe to run in order, by first saving each source that an earlier move overwrites.
func (l *lowerer) sequence(moves []move) []move {
	moves = slices.DeleteFunc(moves, func(m move) bool { return m.from == operand{reg: m.dst} })
	slices.SortFunc(moves, func(a, b move) int { return cmp.Compare(a.dst, b.dst) })
	var saves []move
	for i := range moves {
		from := &moves[i].from
		if _, overwritten := slices.BinarySearchFunc(moves[:i], from.reg, func(m move, r reg) int { return cmp.Compare(m.dst, r) }); overwritten {
			saves = append(saves, move{l.temp(), *from})
			*from = operand{reg: saves[len(saves)-1].dst}
		}
	}
	if saves == nil {
		return moves
	}
	return append(saves, moves...)
}

func (l *lowerer) emitMoves(moves []move) {
	for ; len(moves) >= 2; moves = moves[2:] {
		x, y := moves[0], moves[1]
		l.emit(op{code: opMove2, dst: x.dst, b: x.from.reg, imm: x.from.imm, a: y.dst, c: y.from.reg, aux: y.from.imm})
	}
	if len(moves) == 1 {
		l.move(moves[0].dst, moves[0].from)
	}
}

// keyedArm is an arm of a switch or an indirectbr with the value that picks it.
type keyedArm struct {
	key uint64
	arm
}

func (l *lowerer) switchOn(in *ir.Instr) {
	subject, keys := l.value(in.Args[0]), make([]uint64, len(in.Args)-1)
	positions := make(map[string]uint64)
	for i, arg := range in.Args[1:] {
		c := ir.AsInt(arg)
		require(c != nil)
		if keys[i] = c.Bits; len(subject.words) > 1 {
			keys[i] = uint64(i + 1)
			positions[string(c.Big().Bytes())] = keys[i]
		}
	}
	if len(subject.words) > 1 {
		position := func(a []*big.Int) *big.Int { return new(big.Int).SetUint64(positions[string(a[0].Bytes())]) }
		subject = l.exactly(total(position), ir.I64, subject)
	}
	index, arms := l.dispatch(in, subject.word())
	l.code.tables[index] = newJumpTable(keys, arms[1:], arms[0])
}

func (l *lowerer) indirectBranch(in *ir.Instr) {
	keys, owners := make([]uint64, len(in.Blocks)), make(map[uint64]*ir.Block)
	for i, to := range in.Blocks {
		keys[i] = l.blockAddress(l.source.Name, to.Name)
		if other := owners[keys[i]]; other != nil && other != to {
			unsupported("the labels %%%s and %%%s, which hash to one address", other.Name, to.Name)
		}
		owners[keys[i]] = to
	}
	index, arms := l.dispatch(in, l.operand(in.Args[0]))
	l.code.tables[index] = newJumpTable(keys, arms, arm{l.labelHere(), l.noCounter()})
	l.trap(trapInvalidJump)
}

// dispatch emits a jump through a table that the caller fills, and returns an arm for each successor.
func (l *lowerer) dispatch(in *ir.Instr, subject operand) (table int, arms []arm) {
	table = len(l.code.tables)
	l.code.tables = append(l.code.tables, jumpTable{})
	l.transfer(op{code: opSwitch, a: l.inRegister(subject), index: int32(table)})
	labels := make(map[*ir.Block]int32)
	for i, to := range in.Blocks {
		if _, found := labels[to]; !found {
			labels[to] = l.edge(to)
		}
		arms = append(arms, arm{labels[to], l.facts[in.Index].counter + int32(i)})
	}
	return table, arms
}

// newJumpTable lets the first of equal keys win.
func newJumpTable(keys []uint64, arms []arm, otherwise arm) jumpTable {
	table := jumpTable{otherwise: otherwise}
	if len(keys) == 0 {
		return table
	}
	cases := make([]keyedArm, len(keys))
	for i, key := range keys {
		cases[i] = keyedArm{key, arms[i]}
	}
	slices.SortFunc(cases, func(a, b keyedArm) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.counter, b.counter)) })
	cases = slices.CompactFunc(cases, func(a, b keyedArm) bool { return a.key == b.key })
	if span := cases[len(cases)-1].key - cases[0].key; span < uint64(4*len(cases)+64) {
		table.low, table.arms = cases[0].key, slices.Repeat([]arm{otherwise}, int(span)+1)
		for _, c := range cases {
			table.arms[c.key-table.low] = c.arm
		}
		return table
	}
	for _, c := range cases {
		table.keys, table.arms = append(table.keys, c.key), append(table.arms, c.arm)
	}
	return table
}
