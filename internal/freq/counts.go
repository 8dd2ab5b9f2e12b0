package freq

import (
	"math"
	"math/big"
	"math/bits"
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/profile"
)

// Counts is how often the parts of one function run if its claims are true.
//
// A count is nil where the claims do not settle it: in the arms of a site that
// runs and has no weights, from there until the arms meet again, and in a cycle
// that the weights never leave. Calls are taken to return, and not to unwind
// unless an invoke has weights. The numbers are shared and must not be changed.
type Counts struct {
	Blocks []*big.Rat // by Index
	Slots  []*big.Rat // as in profile.Counts
	// Relative says that the function claims no entry count, so that the counts are for one entry.
	Relative bool
	// Exact is false if the fractions grew too long, or the graph was too dense,
	// and the counts were rounded.
	Exact bool
}

// Claimed returns the counts that follow from the claims of a loaded definition.
// Weights that are `expected` are hints, and settle nothing.
func Claimed(f *ir.Function) *Counts {
	entry, known := EntryCount(f)
	if !known {
		entry = 1
	}
	counts := Solve(f, entry, func(site profile.Site) []uint64 {
		if claim := profile.ClaimOf(site); claim.Kind == profile.Weights {
			return claim.Weights
		}
		return nil
	})
	counts.Relative = !known
	return counts
}

// EntryCount returns the entry count that a function claims, if it claims one.
func EntryCount(f *ir.Function) (count uint64, known bool) {
	claim := profile.EntryClaim(f)
	if claim.Kind != profile.Weights {
		return 0, false
	}
	return claim.Weights[0], true
}

// Solve is [Claimed] for other claims than the function's own. weights returns
// those of a site other than the entry, or nil if they are unknown.
func Solve(f *ir.Function, entry uint64, weights func(profile.Site) []uint64) *Counts {
	sites := profile.Sites(f)
	arms := make([][]uint64, len(sites))
	edges := make([][]uint64, len(f.Blocks))
	var unknown []*ir.Block
	for i, site := range sites[1:] {
		if arms[i+1] = usable(weights(site), site.Arms); site.Kind != profile.Select {
			edges[site.Block().Index] = arms[i+1]
		}
	}
	for _, b := range f.Blocks {
		if b.Term().Op == ir.OpInvoke {
			edges[b.Index] = invokeWeights(b.Term())
		} else if edges[b.Index] == nil {
			edges[b.Index], unknown = even(len(b.Succs())), append(unknown, b)
		}
	}
	c := newChain(f, edges)
	counts, endless := c.counts(entry)
	unknown = slices.DeleteFunc(unknown, func(b *ir.Block) bool { return len(b.Succs()) < 2 || counts.Blocks[b.Index].Sign() == 0 })
	for _, v := range slices.Concat(c.dependents(f, unknown), slices.Concat(endless...)) {
		counts.Blocks[v] = nil
	}
	counts.Slots = make([]*big.Rat, profile.Slots(sites))
	counts.Slots[0] = new(big.Rat).SetUint64(entry)
	for i, site := range sites[1:] {
		divide(counts.Slots[site.Slot:site.Slot+site.Arms], counts.Blocks[site.Block().Index], arms[i+1])
	}
	return counts
}

// Round returns the integer nearest to a count. It saturates.
func Round(count *big.Rat) uint64 {
	n := count.Num()
	if !count.IsInt() {
		n = new(big.Int).Rsh(count.Denom(), 1)
		n.Quo(n.Add(n, count.Num()), count.Denom())
	}
	if !n.IsUint64() {
		return math.MaxUint64
	}
	return n.Uint64()
}

// usable returns weights that have a positive sum that fits, or nil if there is not one for each arm.
func usable(weights []uint64, arms int) []uint64 {
	switch sum := profile.Sum(weights); {
	case len(weights) != arms:
		return nil
	case sum == 0:
		return even(arms)
	case sum == math.MaxUint64:
		weights = slices.Clone(weights)
		for i, w := range weights {
			weights[i] = max(w>>bits.Len(uint(arms)), min(w, 1))
		}
	}
	return weights
}

func even(arms int) []uint64 { return slices.Repeat([]uint64{1}, arms) }

func invokeWeights(invoke *ir.Instr) []uint64 {
	if weights := usable(branchWeights(invoke), 2); weights != nil {
		return weights
	}
	return []uint64{1, 0}
}

// divide shares the count of a site, which may be nil, among its arms.
func divide(arms []*big.Rat, count *big.Rat, weights []uint64) {
	sum := profile.Sum(weights)
	for i := range arms {
		switch {
		case count != nil && count.Sign() == 0:
			arms[i] = count
		case weights == nil:
		case weights[i] == 0:
			arms[i] = new(big.Rat)
		case count == nil:
		case count.IsInt() && count.Num().IsUint64() && count.Num().Uint64() == sum:
			arms[i] = new(big.Rat).SetUint64(weights[i])
		default:
			arms[i] = new(big.Rat).SetFrac(new(big.Int).SetUint64(weights[i]), new(big.Int).SetUint64(sum))
			arms[i].Mul(arms[i], count)
		}
	}
}

// newChain returns the edges of f that have a positive weight.
func newChain(f *ir.Function, weights [][]uint64) chain {
	c := chain{succs: make([][]int, len(f.Blocks)), weights: make([][]uint64, len(f.Blocks))}
	succs, kept := make([]int, 0, 2*len(f.Blocks)), make([]uint64, 0, 2*len(f.Blocks))
	for v, b := range f.Blocks {
		start := len(succs)
		for i, succ := range b.Succs() {
			if w := weights[v][i]; w > 0 {
				succs, kept = append(succs, succ.Index), append(kept, w)
			}
		}
		c.succs[v], c.weights[v] = succs[start:], kept[start:]
	}
	return c
}

// counts solves the chain as exactly as is affordable. A measured profile has a
// solution in integers, which fast arithmetic finds and a check confirms.
func (c chain) counts(entry uint64) (counts *Counts, endless [][]int) {
	approximate := solve(c, entry, wideOf)
	counts = &Counts{Blocks: make([]*big.Rat, len(c.succs)), Exact: true}
	values := make([]big.Rat, len(c.succs))
	for v := range values {
		counts.Blocks[v] = &values[v]
	}
	if whole, ok := c.integral(entry, approximate.flow); ok {
		for v, n := range whole {
			values[v].SetUint64(n)
		}
		return counts, approximate.endless
	}
	var flow []exact
	if !approximate.rough {
		flow = solve(c, entry, exactOf).flow
	}
	for v := range values {
		if flow == nil || flow[v].tooLong {
			counts.Exact = false
			x := approximate.flow[v]
			x.exp = max(-maxExactBits, min(x.exp, maxExactBits))
			x.big().Rat(&values[v])
		} else if flow[v].value != nil {
			counts.Blocks[v] = flow[v].value
		}
	}
	return counts, approximate.endless
}

// integral rounds a solution, and reports whether the result solves the equations exactly.
func (c chain) integral(entry uint64, flow []wide) ([]uint64, bool) {
	whole, arriving := make([]uint64, len(flow)), make([]uint64, len(flow))
	arriving[0] = entry
	for v, x := range flow {
		whole[v] = x.round()
		sum := profile.Sum(c.weights[v])
		for i, succ := range c.succs[v] {
			high, low := bits.Mul64(whole[v], c.weights[v][i])
			n, rest := bits.Div64(high, low, sum)
			if arriving[succ] += n; rest != 0 || arriving[succ] < n {
				return nil, false
			}
		}
	}
	return whole, slices.Equal(whole, arriving)
}

// dependents returns the blocks whose count depends on which way some
// blocks go: those that are control dependent on them, directly or not.
func (c chain) dependents(f *ir.Function, work []*ir.Block) (found []int) {
	if len(work) == 0 {
		return nil
	}
	post := cfg.FromEdges(f, c.succs).PostDominators()
	above := make(map[*ir.Block]*ir.Block) // of a block that was found: an ancestor, with only such blocks between
	unfound := func(b *ir.Block) *ir.Block {
		top := b
		for next, ok := above[top]; ok; next, ok = above[top] {
			top = next
		}
		for b != top {
			b, above[b] = above[b], top
		}
		return top
	}
	for ; len(work) > 0; work = work[1:] {
		join := post.Parent(work[0])
		for _, succ := range c.succs[work[0].Index] {
			for b := unfound(f.Blocks[succ]); b != nil && (join == nil || post.StrictlyDominates(join, b)); b = unfound(b) {
				above[b] = post.Parent(b)
				found, work = append(found, b.Index), append(work, b)
			}
		}
	}
	return found
}
