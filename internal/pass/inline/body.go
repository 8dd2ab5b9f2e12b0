package inline

import (
	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/ir/fold"
	"weighbridge/internal/pass/edit"
	"weighbridge/internal/profile"
)

// body is what the inliner has worked out about one definition. It goes by
// Index, so it outlives changes to the function's claims.
type body struct {
	f     *ir.Function
	m     *ir.Module
	scale freq.Scale
	attrs ir.Words
	graph *cfg.Graph
	await func(name string) // see Host.Await

	frequencies *freq.Frequencies // see blocks
	counts      []float64         // see flow
	ledger      *ledger
	marks       *marks
	read        int    // see judgesByBenefit
	marked      []bool // see marksLifetimes
	ephemeral   []bool // see findEphemeral
}

func (r *inliner) body(f *ir.Function) *body {
	if b := r.bodies[f.Name]; b != nil && b.f == f {
		return b
	}
	b := &body{f: f, m: r.m, scale: r.Scale, attrs: f.Attrs(), graph: cfg.New(f), await: r.host.Await}
	r.bodies[f.Name] = b
	return b
}

func (b *body) blocks() *freq.Frequencies {
	if b.frequencies == nil {
		b.await(b.f.Name)
		b.frequencies = freq.Branches(b.m, b.f).Blocks(b.scale)
	}
	return b.frequencies
}

// entries returns the entry count, less what copies have taken.
func (b *body) entries() (count uint64, known bool) {
	if b.ledger != nil {
		return profile.Whole(b.ledger.blocks[0]), true
	}
	return freq.EntryCount(b.f)
}

// flow returns how often each block runs, or nil if the function has no entry count.
func (b *body) flow() []float64 {
	if b.counts == nil {
		if entry, counted := freq.EntryCount(b.f); counted && entry == 0 {
			b.counts = make([]float64, len(b.f.Blocks))
		} else if counted {
			b.counts = b.blocks().Flow(entry, nil)
		}
	}
	return b.counts
}

// plan is what is left of a callee once the constant arguments of a call are folded into it.
type plan struct {
	args   []ir.Value
	values []ir.Value  // by instruction: the constant, or the other value of the callee, that replaces it
	order  []*ir.Block // the live blocks, each after those that dominate it
	live   []bool      // by block
	taken  []*ir.Block // by block: the only successor that it can still have
}

// of returns what stands for a value of the callee: a constant or another such value.
func (p *plan) of(v ir.Value) ir.Value {
	switch v := v.(type) {
	case *ir.Param:
		if arg := p.args[v.Index]; ir.IsConst(arg) && !v.Attrs.Has("byval") {
			return arg
		}
	case *ir.Instr:
		if v.Block != nil && p.values[v.Index] != nil {
			return p.values[v.Index]
		}
	}
	return v
}

func (p *plan) follows(from, to *ir.Block) bool {
	taken := p.taken[from.Index]
	return p.live[from.Index] && (taken == nil || taken.Index == to.Index)
}

// specialise folds arguments into the callee, in one pass.
func (b *body) specialise(args []ir.Value) *plan {
	n := len(b.f.Blocks)
	p := &plan{args: args, values: make([]ir.Value, b.f.NumInstrs()), live: make([]bool, n), taken: make([]*ir.Block, n)}
	p.live[0] = true
	done := make([]bool, n)
	// In an irreducible graph an edge backward can bring a block to life that was passed over.
	// Then what its phis and those after it were told is void, so no phi is folded.
	foldPhis := !b.blocks().Irreducible()
	for rank := 0; rank < len(b.graph.RPO); rank++ {
		block := b.f.Blocks[b.graph.RPO[rank].Index]
		if !p.live[block.Index] {
			continue
		}
		for work := []*ir.Block{block}; len(work) > 0; work = work[1:] {
			if block = work[0]; done[block.Index] {
				continue
			}
			done[block.Index], p.order = true, append(p.order, block)
			b.foldBlock(p, block, foldPhis)
			for _, succ := range block.Succs() {
				if p.follows(block, succ) && !p.live[succ.Index] {
					if p.live[succ.Index] = true; b.graph.Rank(succ) < rank {
						work = append(work, succ)
					}
				}
			}
		}
	}
	return p
}

func (b *body) foldBlock(p *plan, block *ir.Block, foldPhis bool) {
	view := fold.Call{Args: p.args, Of: p.of}
	for _, in := range block.Instrs {
		if in.Op == ir.OpPhi && foldPhis {
			p.values[in.Index] = b.soleIncoming(p, in)
		} else if edit.IsPure(in) {
			p.values[in.Index] = view.Simplify(in)
		}
	}
	if term := block.Term(); edit.IsBranch(term) || term.Op == ir.OpSwitch {
		p.taken[block.Index] = edit.Taken(term, p.of(term.Args[0]))
	}
}

// soleIncoming returns the one value that a phi has on the edges that are left, or nil.
func (b *body) soleIncoming(p *plan, phi *ir.Instr) (only ir.Value) {
	for i, from := range phi.Blocks {
		backward := b.graph.Rank(from) >= b.graph.Rank(phi.Block)
		if !backward && !p.follows(from, phi.Block) {
			continue
		}
		switch v := p.of(phi.Args[i]); {
		case v == ir.Value(phi):
		case backward && !ir.IsConst(v), only != nil && !ir.SameValue(only, v):
			return nil
		default:
			only = v
		}
	}
	return only
}
