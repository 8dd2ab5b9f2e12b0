package runs

import (
	"hash/maphash"
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// skeleton is all about a function that decides its counts and those of its
// callees: the paths between its sites and calls, and how their operands are
// computed. It leaves out names, flags, metadata, the order of blocks, blocks
// that only pass control on, and where a value is computed. A correct step that
// keeps a function's skeleton keeps its counts.
type skeleton struct {
	hash  [2]uint64
	order []int32 // the reachable sites, in an order that depends on the skeleton alone
	calls []int   // likewise, the Index of each that is counted
}

type skeletonHasher struct {
	skeleton
	version  *version
	forward  []*ir.Block   // by block: where control goes, past blocks that do nothing
	entries  []int32       // by block: how many edges lead to it, after forwarding
	numbers  []int32       // by block: 1 + the order of discovery, for blocks with several entries
	arrivals [][]*ir.Block // by block: the predecessor on each way in, in the order of discovery
	values   []int32       // by instruction: 1 + the order of discovery
	next     int32
	spelled  map[*ir.Const]uint64
	phis     ir.PhiIndex
	operands []*ir.Instr // numbered, but their operands not yet hashed
}

var skeletonSeed = maphash.MakeSeed()

func (s *skeletonHasher) add(words ...uint64) {
	for _, word := range words {
		s.hash[0] = (s.hash[0] ^ word) * 0x9E3779B97F4A7C15
		s.hash[0] ^= s.hash[0] >> 31
		s.hash[1] = s.hash[1]*0xD6E8FEB86659FD93 + s.hash[0]
	}
}

func (s *skeletonHasher) addText(text string) { s.add(maphash.String(skeletonSeed, text)) }

func skeletonOf(v *version) skeleton {
	f := v.IR
	blocks := len(f.Blocks)
	s := &skeletonHasher{
		skeleton: skeleton{order: []int32{0}}, version: v, forward: make([]*ir.Block, blocks), entries: make([]int32, blocks),
		numbers: make([]int32, blocks), arrivals: make([][]*ir.Block, blocks), values: make([]int32, f.NumInstrs()),
		spelled: map[*ir.Const]uint64{},
	}
	s.countEntries(f.Blocks[0])
	s.hashPaths(f.Blocks[0])
	for i := 0; i < len(s.operands); i++ {
		s.hashOperands(s.operands[i])
	}
	return s.skeleton
}

// isEvent reports whether an instruction is counted, or can change a count by running.
func isEvent(in *ir.Instr) bool {
	switch in.Op {
	case ir.OpBr:
		return len(in.Blocks) > 1
	case ir.OpCall:
		return !in.CallsIntrinsic() || profile.CanHave(in, profile.SizeValues)
	case ir.OpSelect:
		return true
	default:
		return in.Op.IsTerminator() || in.Op == ir.OpUnknown
	}
}

// onlyValue returns the value of a phi that has just one, such as those of LCSSA.
func onlyValue(in *ir.Instr) ir.Value {
	if in.Op != ir.OpPhi || len(in.Args) == 0 || slices.ContainsFunc(in.Args, func(v ir.Value) bool { return v != in.Args[0] }) {
		return nil
	}
	return in.Args[0]
}

func passesOn(b *ir.Block) bool {
	return !slices.ContainsFunc(b.Instrs, func(in *ir.Instr) bool {
		return isEvent(in) || in.Op == ir.OpPhi && onlyValue(in) == nil
	})
}

// lastBefore returns the last of the blocks that only pass control on, starting with b, or nil if b does more.
func (s *skeletonHasher) lastBefore(b *ir.Block) *ir.Block {
	var chain []*ir.Block
	for ; s.forward[b.Index] == nil && passesOn(b); b = b.Succs()[0] {
		s.forward[b.Index] = b // ends the walk round an empty loop
		chain = append(chain, b)
	}
	last := s.forward[b.Index]
	if last == nil && len(chain) > 0 {
		last = chain[len(chain)-1]
	}
	for _, passed := range chain {
		s.forward[passed.Index] = last
	}
	return last
}

// follow takes an edge to the next block that does something, and tells from which block it is entered.
func (s *skeletonHasher) follow(from, to *ir.Block) (pred, target *ir.Block) {
	if last := s.lastBefore(to); last != nil {
		return last, last.Succs()[0]
	}
	return from, to
}

func (s *skeletonHasher) countEntries(entry *ir.Block) {
	s.entries[entry.Index] = 1
	for stack := []*ir.Block{entry}; len(stack) > 0; {
		b := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for _, succ := range b.Succs() {
			_, target := s.follow(b, succ)
			if s.entries[target.Index]++; s.entries[target.Index] == 1 {
				stack = append(stack, target)
			}
		}
	}
}

// hashPaths walks the control flow depth first. A block with one way in leaves no trace of its own.
func (s *skeletonHasher) hashPaths(entry *ir.Block) {
	type edge struct{ pred, target *ir.Block }
	joins := int32(0)
	for stack := []edge{{nil, entry}}; len(stack) > 0; {
		pred, b := stack[len(stack)-1].pred, stack[len(stack)-1].target
		stack = stack[:len(stack)-1]
		s.arrivals[b.Index] = append(s.arrivals[b.Index], pred)
		if s.entries[b.Index] > 1 {
			seen := s.numbers[b.Index] != 0
			if !seen {
				joins++
				s.numbers[b.Index] = joins
			}
			if s.add('J', uint64(s.numbers[b.Index])); seen {
				continue
			}
		}
		for _, in := range b.Instrs {
			if isEvent(in) {
				s.hashEvent(in)
			}
		}
		for _, succ := range slices.Backward(b.Succs()) {
			from, target := s.follow(b, succ)
			stack = append(stack, edge{from, target})
		}
	}
}

func (s *skeletonHasher) hashEvent(in *ir.Instr) {
	s.add('E', uint64(in.Op), uint64(len(in.Blocks)))
	if i, isSite := s.version.siteAt(in.Index); isSite {
		s.order = append(s.order, int32(i))
	}
	if in.Call != nil && s.version.counted != nil {
		s.hashCounted(profile.VTableLoad(in))
		s.hashCounted(in)
	}
	s.hashValue(in)
}

func (s *skeletonHasher) hashCounted(in *ir.Instr) {
	if in == nil {
		return
	}
	if kind, counted := s.version.counted[in.Index]; counted {
		s.calls = append(s.calls, in.Index)
		s.add('K', uint64(kind))
	}
}

func (s *skeletonHasher) hashOperands(in *ir.Instr) {
	s.add(uint64(in.Op), uint64(in.Typ.Kind), uint64(in.Typ.Bits), uint64(in.Typ.Len), uint64(len(in.Args)))
	if in.Pred != "" {
		s.addText(string(in.Pred))
	}
	switch {
	case in.Op == ir.OpPhi:
		s.hashPhi(in)
		return
	case in.Op == ir.OpGEP:
		s.addText(in.Elem.String())
	case in.Rare != nil:
		s.addText(in.Form)
		for _, index := range in.Indices {
			s.add(uint64(index))
		}
	}
	for _, arg := range in.Args {
		s.hashValue(arg)
	}
}

func (s *skeletonHasher) hashPhi(phi *ir.Instr) {
	s.add(uint64(s.numbers[phi.Block.Index]))
	for _, pred := range s.arrivals[phi.Block.Index] {
		s.hashValue(s.phis.Incoming(phi, pred))
	}
}

// hashOfText spells a constant only once, since the parser shares one among the lines that are alike.
func (s *skeletonHasher) hashOfText(c *ir.Const) uint64 {
	hash, found := s.spelled[c]
	if !found {
		hash = maphash.String(skeletonSeed, ir.Ref(c))
		s.spelled[c] = hash
	}
	return hash
}

func (s *skeletonHasher) hashValue(v ir.Value) {
	const longestChain = 64 // of phis with one value, which in dead code may be a ring
	for range longestChain {
		in, isInstr := v.(*ir.Instr)
		if !isInstr || onlyValue(in) == nil {
			break
		}
		v = in.Args[0]
	}
	switch v := v.(type) {
	case *ir.Instr:
		if s.values[v.Index] == 0 {
			s.next++
			s.values[v.Index], s.operands = s.next, append(s.operands, v)
		}
		s.add('I', uint64(s.values[v.Index]))
	case *ir.Param:
		s.add('P', uint64(v.Index))
	case *ir.Const:
		switch {
		case v.Kind == ir.IntConst && v.Wide == nil:
			s.add('C', v.Bits)
		case v.Kind == ir.GlobalConst:
			s.addText(v.Name)
		default:
			s.add(s.hashOfText(v))
		}
	}
}
