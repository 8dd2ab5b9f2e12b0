package inline

import (
	"fmt"
	"math"
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// ledger divides the executions of a callee among its calls. A call whose
// constant arguments settle a site puts all its executions on one arm. The
// other calls share what is left, so their ratio is not the callee's own.
type ledger struct {
	sites   []profile.Site // those that have measured weights
	shared  [][]uint64     // by site: the weights for a call that does not settle it
	uneven  []bool         // by site: shared is not what the site claims
	left    [][]float64    // by site: the executions that no copy has taken
	blocks  []float64      // the same for each block
	written []float64      // what blocks held when the callee's claims were last written
	touched bool           // a copy has taken some since the callee's claims were written
}

// noise is the part of an execution that is put down to rounding.
const noise = 1e-3

// context stands for the calls that settle the same sites in the same way.
type context struct {
	forced  []int // by site: the arm, or -1
	entries float64
}

// ledger opens the accounts of a callee that has run, and returns nil for any other.
func (r *inliner) ledger(b *body) *ledger {
	flow := b.flow()
	if b.ledger != nil || flow == nil || flow[0] == 0 {
		return b.ledger
	}
	l := &ledger{blocks: slices.Clone(flow), written: flow}
	for _, site := range profile.Sites(b.f)[1:] {
		if claim := profile.ClaimOf(site); claim.Kind == profile.Weights {
			l.sites, l.shared = append(l.sites, site), append(l.shared, claim.Weights)
			l.left = append(l.left, profile.Spread(flow[site.Block().Index], claim.Weights))
		}
	}
	l.uneven = make([]bool, len(l.sites))
	if contexts := r.contexts(b, l); len(contexts) > 0 {
		l.share(b, contexts)
	}
	b.ledger = l
	return l
}

// contexts finds the calls, anywhere in the module, that have run and settle some site of a callee.
func (r *inliner) contexts(b *body, l *ledger) (contexts []context) {
	if len(l.sites) == 0 {
		return nil
	}
	budget := 1 << 20 // instructions to fold
	place := make(map[string]int)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(r.symbols.callers[b.f.Name]))) {
		f := r.m.Func(name)
		if f == nil {
			continue
		}
		flow := r.body(f).flow()
		for v, count := range flow {
			for _, in := range f.Blocks[v].Instrs {
				if count == 0 || budget < 0 || in.CalleeName() != b.f.Name || !hasTellingArg(in) || r.definition(in) == nil {
					continue
				}
				budget -= b.f.NumInstrs()
				forced := l.forced(b, b.specialise(in.CallArgs()))
				if slices.Max(forced) < 0 {
					continue
				}
				key := fmt.Sprint(forced)
				if _, found := place[key]; !found {
					place[key], contexts = len(contexts), append(contexts, context{forced: forced})
				}
				contexts[place[key]].entries += count
			}
		}
	}
	return contexts
}

// forced returns the arm to which a plan holds each site, or -1.
func (l *ledger) forced(b *body, p *plan) []int {
	arms := slices.Repeat([]int{-1}, len(l.sites))
	for i, site := range l.sites {
		in := b.f.Counterpart(site.Instr)
		switch c := ir.AsInt(p.of(in.Args[0])); {
		case c == nil || !p.live[in.Block.Index]:
		case in.Op == ir.OpSwitch:
			arms[i] = 1 + slices.IndexFunc(in.Args[1:], func(v ir.Value) bool { return ir.SameValue(v, c) })
		default:
			arms[i] = int(1 - c.Bits)
		}
	}
	return arms
}

// run returns how often the blocks, and the arms of the sites, run in a context.
func (l *ledger) run(b *body, c context, p *plan) (blocks []float64, arms [][]float64) {
	instead := make([][]uint64, len(b.f.Blocks))
	for v := 0; p != nil && v < len(instead); v++ {
		if taken := p.taken[v]; taken != nil { // also where there were no weights
			instead[v] = oneArm(len(b.f.Blocks[v].Succs()), slices.Index(b.f.Blocks[v].Succs(), taken))
		}
	}
	weights := slices.Clone(l.shared)
	for i, site := range l.sites {
		if c.forced[i] >= 0 {
			weights[i] = oneArm(site.Arms, c.forced[i])
		}
		if site.Kind != profile.Select {
			instead[site.Block().Index] = weights[i]
		}
	}
	entries := max(1, profile.Whole(l.written[0]))
	blocks = b.blocks().Flow(entries, instead)
	for v := range blocks {
		blocks[v] *= c.entries / float64(entries)
	}
	arms = make([][]float64, len(l.sites))
	for i, site := range l.sites {
		arms[i] = profile.Spread(blocks[site.Block().Index], weights[i])
	}
	return blocks, arms
}

func oneArm(arms, arm int) []uint64 {
	weights := make([]uint64, arms)
	weights[arm] = 1
	return weights
}

// share takes from each site the executions whose arm is forced. How often a
// context reaches a site depends on the sites before it, so this goes round a few times.
func (l *ledger) share(b *body, contexts []context) {
	const rounds = 4
	for range rounds {
		free := make([][]float64, len(l.sites))
		for _, c := range contexts {
			_, arms := l.run(b, c, nil)
			for i, arm := range c.forced {
				if arm >= 0 && arms[i][arm] > 0 {
					if free[i] == nil {
						free[i] = slices.Clone(l.left[i])
					}
					free[i][arm] -= arms[i][arm]
				}
			}
		}
		changed := false
		for i := range l.sites {
			if weights := wholeWeights(free[i]); weights != nil && !slices.Equal(weights, l.shared[i]) {
				l.shared[i], l.uneven[i], changed = weights, true, true
			}
		}
		if !changed {
			return
		}
	}
}

// wholeWeights returns weights in the ratio of some counts, or nil if nothing is left of them.
func wholeWeights(counts []float64) []uint64 {
	const fine = 1 << 10
	scale, total := 1.0, 0.0
	for _, count := range counts {
		if total += max(count, 0); count > 0 && math.Abs(count-math.Round(count)) > noise {
			scale = fine
		}
	}
	if total < noise {
		return nil
	}
	if total > fine {
		scale = 1
	}
	weights := make([]uint64, len(counts))
	for i, count := range counts {
		weights[i] = profile.Whole(count * scale)
	}
	return weights
}

// withdraw gives a copy its executions, and returns them by block and by site.
func (l *ledger) withdraw(b *body, p *plan, entries float64) (blocks []float64, arms [][]float64) {
	blocks, arms = l.run(b, context{l.forced(b, p), entries}, p)
	for i := range arms {
		for k, count := range arms[i] {
			l.left[i][k] -= count
		}
	}
	for v, count := range blocks {
		l.blocks[v] -= count
	}
	l.touched = true
	return blocks, arms
}

// guessed reports whether a copy's arms of a site are a guess: it has only a part of the site's executions, and they go several ways.
func (l *ledger) guessed(site int, blocks, arms []float64) bool {
	ran := 0
	for _, count := range arms {
		if count > noise {
			ran++
		}
	}
	return ran > 1 && l.part(l.sites[site].Block(), blocks) < 1-1e-9
}

// settle writes into a callee what its copies have left it. After is nil if they took nothing.
func (b *body) settle() step.Change {
	l := b.ledger
	if l == nil || !l.touched {
		return step.Change{}
	}
	change := step.Identity(b.f, b.f.Clone())
	b.f, b.counts, l.touched = change.After, nil, false
	profile.SetClaim(profile.Site{Kind: profile.Entry, Func: b.f, Arms: 1}, profile.Claim{Kind: profile.Weights, Weights: []uint64{profile.Whole(l.blocks[0])}})
	for i, site := range l.sites {
		if weights := wholeWeights(l.left[i]); l.uneven[i] && weights != nil {
			site.Func, site.Instr = b.f, b.f.Counterpart(site.Instr)
			profile.SetClaim(site, profile.Claim{Kind: profile.Weights, Weights: weights})
			b.frequencies = nil
		}
	}
	for in := range b.f.Instrs() {
		if scaled := profile.ScaledCall(in, l.part(in.Block, l.blocks)); scaled != nil {
			b.f.SetMeta(in, "prof", scaled)
		}
	}
	l.written = slices.Clone(l.blocks)
	return change
}

// part returns the share that counts has of the executions which the callee claims for one of its blocks.
func (l *ledger) part(b *ir.Block, counts []float64) float64 {
	if l.written[b.Index] <= 0 {
		return 0
	}
	return min(1, counts[b.Index]/l.written[b.Index])
}
