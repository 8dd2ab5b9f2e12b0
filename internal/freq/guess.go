package freq

import (
	"math/bits"
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/ir/fold"
)

// comparison returns the icmp or fcmp on which a conditional branch depends, or nil.
func comparison(term *ir.Instr) *ir.Instr {
	if term.Op != ir.OpBr || len(term.Args) == 0 {
		return nil
	}
	if cmp, ok := term.Args[0].(*ir.Instr); ok && (cmp.Op == ir.OpICmp || cmp.Op == ir.OpFCmp) {
		return cmp
	}
	return nil
}

// guessComparison returns weights for a branch from the form of its condition, or nil.
func guessComparison(m *ir.Module, term *ir.Instr) []uint64 {
	cmp := comparison(term)
	if cmp == nil {
		return nil
	}
	weights := []uint64{20, 12}
	var likely, unlikely []ir.Pred
	switch {
	case cmp.Pred == "ord" || cmp.Pred == "uno": // NaNs are rare
		weights, likely, unlikely = []uint64{1<<20 - 1, 1}, []ir.Pred{"ord"}, []ir.Pred{"uno"}
	case cmp.Op == ir.OpFCmp:
		likely, unlikely = []ir.Pred{"one", "une", "oeq"}, []ir.Pred{"ueq"}
	case cmp.Args[0].Type().Kind == ir.PointerKind:
		likely, unlikely = []ir.Pred{ir.NE}, []ir.Pred{ir.EQ}
	default:
		likely, unlikely = guessInteger(m, cmp)
	}
	switch {
	case slices.Contains(unlikely, cmp.Pred):
		slices.Reverse(weights)
	case !slices.Contains(likely, cmp.Pred):
		return nil
	}
	return weights
}

// guessInteger takes zero and negative numbers to be rare, and strings to differ.
func guessInteger(m *ir.Module, cmp *ir.Instr) (likely, unlikely []ir.Pred) {
	bound := castInt(cmp.Args[1])
	left, _ := cmp.Args[0].(*ir.Instr)
	if bound == nil || left != nil && left.Op == ir.OpAnd && isOneBit(castInt(left.Args[1])) {
		return nil, nil
	}
	switch ones := onesIn(bound); {
	case left != nil && comparesMemory(m, left):
		return []ir.Pred{ir.NE}, []ir.Pred{ir.EQ}
	case ones == 0:
		return []ir.Pred{ir.NE, ir.SGT}, []ir.Pred{ir.EQ, ir.SLT}
	case ones == 1 && bound.Bits == 1:
		return nil, []ir.Pred{ir.SLT}
	case ones == bound.Typ.Bits:
		return []ir.Pred{ir.NE, ir.SGT}, []ir.Pred{ir.EQ}
	}
	return nil, nil
}

// castInt returns the integer constant that v is, or that it is a bitcast of, or nil.
func castInt(v ir.Value) *ir.Const {
	if in, ok := v.(*ir.Instr); ok && in.Op == ir.OpBitCast {
		v = in.Args[0]
	}
	return ir.AsInt(v)
}

func isOneBit(c *ir.Const) bool { return c != nil && onesIn(c) == 1 }

func onesIn(c *ir.Const) (ones int) {
	if c.Wide == nil {
		return bits.OnesCount64(c.Bits)
	}
	for _, word := range c.Wide.Bits() {
		ones += bits.OnesCount(uint(word))
	}
	return ones
}

// comparesMemory reports whether in calls strcmp or one of its kin in the C library.
func comparesMemory(m *ir.Module, in *ir.Instr) bool {
	params := 3
	switch in.CalleeName() {
	case "strcmp", "strcasecmp":
		params = 2
	case "strncmp", "strncasecmp", "memcmp", "bcmp":
	default:
		return false
	}
	callee := m.Func(in.CalleeName())
	return in.Op == ir.OpCall && callee != nil && len(callee.Params) == params && callee.Result.IsInt(32)
}

// disarms reports whether going from b to succ, in loop l, sets a variable so
// that the next trip goes the other way, as in `if (++n == limit) n = 0`.
func disarms(b, succ *ir.Block, l *cfg.Loop) bool {
	cmp := comparison(b.Term())
	if l == nil || cmp == nil || !l.Contains(succ) {
		return false
	}
	// The condition must be a chain of operations with constants, ending in a phi.
	var steps []*ir.Instr
	in := cmp
	for in != nil && l.Contains(in.Block) && (in == cmp || in.Op.IsBinary()) {
		if !ir.IsConst(in.Args[1]) {
			return false
		}
		steps = append(steps, in)
		in, _ = in.Args[0].(*ir.Instr)
	}
	if in == nil || in.Op != ir.OpPhi || !l.Contains(in.Block) {
		return false
	}
	for _, value := range constantsFrom(in, succ, l) {
		for _, step := range slices.Backward(steps) {
			if value != nil {
				value = fold.SimplifyWith(step, []ir.Value{value, step.Args[1]})
			}
		}
		if outcome := ir.AsInt(value); outcome != nil && b.Succs()[outcome.Bits] == succ {
			return true
		}
	}
	return false
}

// constantsFrom returns the constants that reach a phi, through other phis, from one block of a loop.
func constantsFrom(phi *ir.Instr, from *ir.Block, l *cfg.Loop) (constants []ir.Value) {
	const farthest = 256 // phis; a longer web would make each branch in it cost its length
	seen := map[*ir.Instr]bool{phi: true}
	for work := []*ir.Instr{phi}; len(work) > 0 && len(seen) < farthest; work = work[1:] {
		for i, arg := range work[0].Args {
			switch v := arg.(type) {
			case *ir.Instr:
				if v.Op == ir.OpPhi && l.Contains(work[0].Blocks[i]) && !seen[v] {
					seen[v], work = true, append(work, v)
				}
			case *ir.Const:
				if work[0].Blocks[i] == from {
					constants = append(constants, v)
				}
			}
		}
	}
	return constants
}
