package counted

import (
	"maps"
	"math"
	"slices"

	"weighbridge/internal/derive/linear"
	"weighbridge/internal/profile"
)

// Basis is what a count rests on. The surest is the least.
type Basis uint8

// The bases.
const (
	Run     Basis = iota // the counters at the end, and the equations of the steps since
	Profile              // also the input's claims, in a function where the run agrees with them
	Claim                // also the beliefs that an untouched site keeps its counts, and that a claim is right where nothing shows otherwise
	Nothing              // it is not known
)

// Count is how often an arm ran.
type Count struct {
	N     uint64
	Basis Basis
}

// Plus returns the count of two copies together.
func (c Count) Plus(d Count) Count { return Count{c.N + d.N, max(c.Basis, d.Basis)} }

// Counts has those of each function, by slot.
type Counts map[string][]Count

// AsCounts returns the counts of the layout's functions.
func (e *Ending) AsCounts() Counts {
	all := Counts{}
	for name, counts := range e.Counts {
		for _, n := range counts {
			all[name] = append(all[name], Count{n, Run})
		}
	}
	return all
}

func (t *tape) counts(vars []linear.Var) []Count {
	counts := make([]Count, len(vars))
	for i, v := range vars {
		n, round, known := t.chain.Value(v)
		if counts[i] = (Count{n, Basis(round)}); !known {
			counts[i].Basis = Nothing
		}
	}
	return counts
}

// Numbers returns some counts without their bases, and the weakest of those.
func Numbers(counts []Count) (numbers []uint64, weakest Basis) {
	numbers = make([]uint64, len(counts))
	for i, c := range counts {
		numbers[i], weakest = c.N, max(weakest, c.Basis)
	}
	return numbers, weakest
}

// solve finds the counts of all versions. An origin ran as often as its copies together, so the run settles
// nearly all. What it leaves open are the sites that passes removed or merged.
func (t *tape) solve(ends Counts, scale float64, plusOne bool) {
	t.chain.Begin(uint8(Run))
	for _, name := range slices.Sorted(maps.Keys(ends)) {
		if last := t.current[name]; last != nil && !t.idle[name] && len(last.vars) == len(ends[name]) {
			for slot, c := range ends[name] {
				if c.Basis <= Profile {
					t.chain.Set(last.vars[slot], c.N)
				}
			}
		}
	}
	t.chain.Substitute()

	t.chain.Begin(uint8(Profile))
	names := slices.Sorted(maps.Keys(t.first))
	for _, name := range names {
		t.believeProfile(t.first[name], scale, plusOne)
	}
	t.chain.Substitute()

	t.chain.Begin(uint8(Claim))
	t.believeKept()
	for _, name := range names {
		t.believeClaims(t.first[name], nil)
	}
	for _, changes := range t.changes {
		for _, c := range changes {
			if c.after != nil {
				t.believeClaims(c.after, c.same)
			}
		}
	}
}

// believeKept carries counts back over the steps whose equations leave them open, as those of a very large function do.
func (t *tape) believeKept() {
	for _, changes := range slices.Backward(t.changes) {
		for _, c := range changes {
			for _, arm := range c.kept {
				if n, _, known := t.chain.Value(arm.after); known {
					t.chain.Set(arm.before, n)
				}
			}
		}
		t.chain.Substitute()
	}
}

// believeProfile takes the input's claims for a function's counts, if they are that wherever the run shows them.
func (t *tape) believeProfile(v *version, scale float64, plusOne bool) {
	claimed, shown := map[linear.Var]uint64{}, false
	for i, claim := range v.claims {
		if claim.Kind != profile.Weights {
			continue
		}
		if plusOne && i > 0 {
			claim = profile.LessOne(claim)
		}
		for arm, slot := range v.of(i) {
			count := uint64(math.Round(float64(claim.Weights[arm]) / scale))
			n, _, known := t.chain.Value(slot)
			if known && n != count {
				return
			}
			claimed[slot], shown = count, shown || known
		}
	}
	for _, slot := range v.vars {
		if count, found := claimed[slot]; found && shown {
			t.chain.Set(slot, count)
		}
	}
}

// believeClaims completes each new site that has a count on one arm by the ratio of its claim.
func (t *tape) believeClaims(v *version, same []int32) {
	for i := 1; i < len(v.claims); i++ {
		if same != nil && same[i] >= 0 || v.claims[i].Kind != profile.Weights {
			continue
		}
		var ran, weight uint64
		open := false
		for arm, c := range t.counts(v.of(i)) {
			if c.Basis == Nothing {
				open = true
			} else {
				ran, weight = ran+c.N, weight+v.claims[i].Weights[arm]
			}
		}
		if !open || weight == 0 || ran == 0 {
			continue
		}
		for arm, slot := range v.of(i) {
			t.chain.Set(slot, profile.Whole(float64(v.claims[i].Weights[arm])*float64(ran)/float64(weight)))
		}
		t.chain.Substitute()
	}
}
