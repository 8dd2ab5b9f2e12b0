// Package premise reads a profile's claims as what is known about its counts.
//
// Weights are only ratios, but those of a measured profile are the counts
// themselves, which say more: they stay true where a call does not return.
// [Read] therefore tries both readings, and lets the whole module decide between them.
package premise

import (
	"math/big"
	"slices"

	"weighbridge/internal/derive"
	"weighbridge/internal/derive/code"
	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// Profile is what the claims of a module say.
type Profile struct {
	// Functions has a reading of each definition that has a profile which does not contradict itself.
	Functions      map[string]*Reading
	Contradictions []Contradiction // in the order of the functions
	Exits          *derive.Exits
	// PlusOne says that every weight is a count plus one, as clang's -fprofile-instr-use writes them.
	PlusOne bool
}

// Reading is what the claims of one function say.
type Reading struct {
	// Known is in the unit of the module's entry counts. It is nil if the function never ran.
	Known *derive.Known
	// Own is set where the claims settle the counts only among themselves. It
	// counts an assumed number of entries, and cannot be mixed with other functions' counts.
	Own *derive.Known
	// Rounded says that the weights are no counts, so that their last digit may be wrong.
	Rounded bool
	Sampled bool // they count samples, so that more of them may be

	calls map[string]derive.Interval // how often it calls each function; nil if that is not known
}

// Contradiction is a site whose claim cannot be true together with the code and the other claims.
type Contradiction struct {
	Site    profile.Site
	Because string
	Bounds  derive.Bounds // what the rest allows; without Counts if that is not known
}

// Options adjust Read.
type Options struct {
	// Tolerance is the error up to which a claim contradicts nothing.
	Tolerance float64
	// Unrelated names functions whose entry counts were made up without regard to the others'.
	Unrelated map[string]bool
}

// reader holds what is needed to read any function of one module.
type reader struct {
	Options
	module  *ir.Module
	bodies  []*body
	leaves  map[string]bool // the definitions that the profile lets end other than by returning
	plusOne bool
	votes   votes
}

// votes counts the functions that speak for and against the weights' being counts.
type votes struct{ counts, ratios int }

// Read reads the claims of a module whose bodies are loaded.
func Read(m *ir.Module, options Options) (*Profile, error) {
	r := &reader{Options: options, module: m}
	byCode, err := code.ByCode(m)
	if err != nil {
		return nil, err
	}
	for _, f := range m.Funcs() {
		if f.Defined {
			b := newBody(m, f)
			b.exits, r.bodies = byCode, append(r.bodies, b)
		}
	}
	if profile.Sampled(m) {
		return r.readSamples()
	}
	r.vote()
	r.findLeavers()
	p := &Profile{Functions: map[string]*Reading{}, PlusOne: r.plusOne}
	contradictions := map[string]*Contradiction{}
	for _, b := range r.bodies {
		if !b.counted && !b.weighted {
			continue
		}
		reading, contradiction, err := r.readChecked(b)
		if err != nil {
			return nil, err
		}
		if contradictions[b.Name] = contradiction; contradiction == nil {
			p.Functions[b.Name] = reading
		}
	}
	for _, contradiction := range r.checkEntries(p.Functions) {
		contradictions[contradiction.Site.Func.Name] = &contradiction
	}
	for _, b := range r.bodies {
		if contradiction := contradictions[b.Name]; contradiction != nil {
			delete(p.Functions, b.Name)
			p.Contradictions = append(p.Contradictions, *contradiction)
		}
	}
	if p.Exits = byCode.AssumingReturns(); len(r.leaves) == 0 && !r.mostlyCounts() {
		return p, nil
	}
	p.Exits, err = derive.FindExits(m, p.Premises(m))
	return p, err
}

// Premises returns the readings in the unit of the module's entry counts. Of the other definitions nothing is known.
func (p *Profile) Premises(m *ir.Module) derive.Premises {
	known, nothing := map[string]*derive.Known{}, &derive.Known{}
	for _, f := range m.Funcs() {
		if reading := p.Functions[f.Name]; reading != nil {
			known[f.Name] = reading.Known
		} else if f.Defined {
			known[f.Name] = nothing
		}
	}
	return derive.Premises{Exits: p.Exits}.With(known)
}

// IsPlusOne returns what Read would give for Profile.PlusOne.
func IsPlusOne(m *ir.Module) bool {
	r := &reader{module: m}
	for _, f := range m.Funcs() {
		if f.Defined {
			r.bodies = append(r.bodies, newBody(m, f))
		}
	}
	r.vote()
	return r.plusOne && !profile.Sampled(m)
}

// vote decides whether the weights are counts, counts plus one, or neither.
func (r *reader) vote() {
	var plain, lessOne votes
	hasZero := false
	for _, b := range r.bodies {
		if b.entry > 0 && b.weighted {
			hasZero = hasZero || slices.ContainsFunc(b.weights, func(weights []uint64) bool { return slices.Contains(weights, 0) })
			plain.add(b, withoutHints(b.weights))
		}
	}
	if r.votes = plain; hasZero {
		return
	}
	for _, b := range r.bodies {
		if b.entry > 0 && b.weighted {
			lessOne.add(b, withoutHints(b.weightsLessOne()))
		}
	}
	if lessOne.counts > plain.counts && lessOne.counts >= lessOne.ratios {
		r.votes, r.plusOne = lessOne, true
		for _, b := range r.bodies {
			b.weights = b.weightsLessOne()
		}
	}
}

// add lets a function vote. Weights that would fit the flow at any size say nothing.
func (v *votes) add(b *body, weights [][]uint64) {
	switch {
	case b.flow(weights, b.entry, allReturn) != nil:
		if b.flow(weights, b.entry+1, allReturn) == nil {
			v.counts++
		}
	case b.flow(weights, b.entry, mayLeave) == nil:
		v.ratios++
	}
}

func (r *reader) mostlyCounts() bool { return r.votes.counts > 0 && r.votes.counts >= r.votes.ratios }

// read returns what a function's claims say, without asking whether the code allows it.
func (r *reader) read(b *body) *Reading {
	if b.counted && b.entry == 0 && !b.weighted {
		return &Reading{calls: map[string]derive.Interval{}}
	}
	if b.entry > 0 && !r.Unrelated[b.Name] && r.votes.counts >= r.votes.ratios {
		readings := [][][]uint64{b.weights, withoutHints(b.weights)}
		if r.votes.counts == 0 { // 2000:1 is a count only among other counts
			readings = readings[1:]
		}
		for _, weights := range readings {
			if reading := b.flow(weights, b.entry, mayLeave); reading != nil && r.believes(b, weights) {
				return reading
			}
		}
	}
	return r.readRatios(b)
}

// believes reports whether weights that fit the flow are counts. Small ratios
// fit too, if enough calls are taken not to return, so that needs evidence.
func (r *reader) believes(b *body, weights [][]uint64) bool {
	const convincing = 3
	if r.seenToLeave(b) || r.votes.counts >= convincing {
		return true
	}
	if b.flow(weights, b.entry, allReturn) != nil {
		return r.votes.counts > 0
	}
	return len(b.endless(weights)) > 0 || r.votes.counts > 0 && !whole(b.solve(weights, b.entry))
}

func (r *reader) readRatios(b *body) *Reading {
	weights := withoutHints(b.weights)
	weightsOf, counts := b.lookup(weights), b.solve(weights, max(b.entry, 1))
	related := b.entry > 0 && !r.Unrelated[b.Name]
	reading := &Reading{Known: Scaled(b.Function, weightsOf, counts, nil)}
	switch {
	case r.seenToLeave(b):
		// Ratios do not say how much of the flow is lost in calls, nor where it comes back.
		reading.Known = b.ratiosAlone(weights)
	case related && whole(counts):
		reading.Known, reading.calls = Scaled(b.Function, weightsOf, counts, big.NewRat(1, 1)), b.callsUnder(counts)
	default:
		var scale *big.Rat
		scale, reading.Rounded = b.ownScale(weights, counts)
		reading.Own = Scaled(b.Function, weightsOf, counts, scale)
	}
	if related {
		reading.Known.Counts[0] = derive.Exactly(b.entry)
	}
	return reading
}

func whole(counts *freq.Counts) bool {
	return counts.Exact && !slices.ContainsFunc(counts.Slots, func(count *big.Rat) bool { return count != nil && !count.IsInt() })
}
