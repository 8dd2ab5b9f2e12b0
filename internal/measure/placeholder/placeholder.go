// Package placeholder writes and recognises the claims of LLVM's prof-inject pass.
//
// They are there only so that a pass has something to lose: 1000 calls of each function, 2:3 on each
// select, and LLVM's static guess on each branch. They describe no run, and often contradict the code.
package placeholder

import (
	"slices"

	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// Pass is the name of LLVM's pass.
const Pass = "prof-inject"

const entryCount = 1000

// Demanded reports whether LLVM's prof-verify pass wants a claim on such a site.
func Demanded(site profile.Site) bool {
	if site.Kind == profile.Entry || site.Kind == profile.Select {
		return true
	}
	choices := []ir.Op{ir.OpBr, ir.OpSwitch, ir.OpIndirectBr, ir.OpCallBr}
	return site.Instr != nil && slices.Contains(choices, site.Instr.Op) && site.Arms > 1 && site.Arms == len(site.Instr.Blocks)
}

// Cold reports whether a function claims that it never ran. LLVM then wants no claim on its sites.
func Cold(f *ir.Function) bool {
	count, known := freq.EntryCount(f)
	return known && count == 0
}

// Fill returns a fork of m, whose bodies are loaded, with a placeholder wherever a demanded claim is lacking.
func Fill(m *ir.Module) *ir.Module {
	filled := m.Fork()
	for _, f := range m.Funcs() {
		if !f.Defined || Cold(f) {
			continue
		}
		f = f.Clone()
		guesses := freq.Branches(m, f)
		for _, site := range profile.Sites(f) {
			kind := profile.ClaimOf(site).Kind
			if Demanded(site) && (kind == profile.NoClaim || kind == profile.Unknown && site.Kind == profile.Entry) {
				profile.SetClaim(site, profile.Claim{Kind: profile.Weights, Weights: weightsFor(site, guesses)})
			}
		}
		filled.SetFunc(f)
	}
	return filled
}

// weightsFor gives each edge the probability of all edges to its block, as prof-inject does.
func weightsFor(site profile.Site, guesses *freq.Probabilities) []uint64 {
	switch site.Kind {
	case profile.Entry:
		return []uint64{entryCount}
	case profile.Select:
		return []uint64{2, 3}
	}
	byBlock := map[*ir.Block]uint64{}
	for arm, share := range guesses.Of(site.Block()) {
		byBlock[site.Instr.Blocks[arm]] += uint64(share)
	}
	weights := make([]uint64, site.Arms)
	for arm, b := range site.Instr.Blocks {
		weights[arm] = min(byBlock[b], uint64(freq.Always))
	}
	profile.LowestTerms(weights)
	return weights
}

// Strip returns m, whose bodies are loaded, without its placeholders, and whether it had any.
//
// One such weight could be a count, so they are looked for only in a module that may
// have come out of prof-inject: it has no ProfileSummary, and lacks no demanded claim.
func Strip(m *ir.Module) (*ir.Module, bool) {
	definitions := slices.DeleteFunc(m.Funcs(), func(f *ir.Function) bool { return !f.Defined || Cold(f) })
	if !slices.ContainsFunc(definitions, hasDefaultCount) || profile.ReadSummary(m) != nil || slices.ContainsFunc(definitions, lacksClaim) {
		return m, false
	}
	found, others := map[*ir.Function][]int{}, 0
	for _, f := range definitions {
		if !hasDefaultCount(f) {
			others++
			continue
		}
		if places, own := placeholdersOf(m, f); len(places) > 1 || own == 0 {
			found[f] = places
		} else {
			others++
		}
	}
	// An entry count of 1000 says little by itself.
	hasWeights := slices.ContainsFunc(definitions, func(f *ir.Function) bool { return len(found[f]) > 1 })
	if !hasWeights && others > 0 {
		return m, false
	}
	stripped := m.Fork()
	for f, places := range found {
		f = f.Clone()
		sites := profile.Sites(f)
		for _, i := range places {
			profile.SetClaim(sites[i], profile.Claim{})
		}
		stripped.SetFunc(f)
	}
	return stripped, true
}

func hasDefaultCount(f *ir.Function) bool {
	count, _ := freq.EntryCount(f)
	return count == entryCount
}

func lacksClaim(f *ir.Function) bool {
	return slices.ContainsFunc(profile.Sites(f), func(site profile.Site) bool {
		return Demanded(site) && profile.ClaimOf(site).Kind == profile.NoClaim && !f.Attrs().Has("naked")
	})
}

// placeholdersOf returns the positions of the sites that have one, and how many have weights of their own.
func placeholdersOf(m *ir.Module, f *ir.Function) (places []int, own int) {
	bare := f.Clone()
	sites := profile.Sites(bare)
	claims := make([]profile.Claim, len(sites))
	for i, site := range sites {
		if Demanded(site) {
			claims[i] = profile.ClaimOf(site)
			profile.SetClaim(site, profile.Claim{})
		}
	}
	guesses := freq.Branches(m, bare)
	for i, claim := range claims {
		switch {
		case claim.Kind != profile.Weights:
		case slices.Equal(claim.Weights, weightsFor(sites[i], guesses)), arePrimesForTests(claim.Weights):
			places = append(places, i)
		default:
			own++
		}
	}
	return places, own
}

// arePrimesForTests recognises what -profcheck-weights-for-test writes: successive odd primes, which start over after 71.
func arePrimesForTests(weights []uint64) bool {
	var primes []uint64
	for n := uint64(3); n <= 71; n += 2 {
		if !slices.ContainsFunc(primes, func(p uint64) bool { return n%p == 0 }) {
			primes = append(primes, n)
		}
	}
	first := slices.Index(primes, weights[0])
	for arm, weight := range weights {
		if first < 0 || weight != primes[(first+arm)%len(primes)] {
			return false
		}
	}
	return true
}
