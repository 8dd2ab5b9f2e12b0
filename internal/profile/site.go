// Package profile holds sites, their claims and their counts, and reads and
// writes the metadata that carries claims.
package profile

import (
	"slices"

	"weighbridge/internal/ir"
)

// SiteKind is the kind of a site, as reports spell it.
type SiteKind string

// The kinds of site.
const (
	Entry      SiteKind = "entry"
	Branch     SiteKind = "branch"
	Switch     SiteKind = "switch"
	IndirectBr SiteKind = "indirectbr"
	Select     SiteKind = "select"
)

// Site is a place whose executions a profile describes. Its arms are in the
// order of its weights: true then false; a switch's default, then its cases.
type Site struct {
	Kind  SiteKind
	Func  *ir.Function
	Instr *ir.Instr // nil for an entry
	Slot  int       // where its arms start in the function's Counts
	Arms  int
}

// Block returns the block that holds the site.
func (s Site) Block() *ir.Block {
	if s.Instr == nil {
		return s.Func.Blocks[0]
	}
	return s.Instr.Block
}

// SiteOf returns the kind of site that an instruction is and its number of arms, which is 0 if it is none.
func SiteOf(in *ir.Instr) (SiteKind, int) {
	switch {
	case in.Op == ir.OpBr && len(in.Blocks) == 2:
		return Branch, 2
	case in.Op == ir.OpSwitch:
		return Switch, len(in.Blocks)
	case in.Op == ir.OpIndirectBr:
		return IndirectBr, len(in.Blocks)
	case in.Op == ir.OpSelect && in.Args[0].Type().Kind == ir.IntKind:
		return Select, 2
	}
	return "", 0
}

// Sites returns the sites of a loaded definition: its entry, then the others in order.
func Sites(f *ir.Function) []Site {
	sites := []Site{{Kind: Entry, Func: f, Arms: 1}}
	slot := 1
	for in := range f.Instrs() {
		if kind, arms := SiteOf(in); arms > 0 {
			sites = append(sites, Site{Kind: kind, Func: f, Instr: in, Slot: slot, Arms: arms})
			slot += arms
		}
	}
	return sites
}

// Slots returns the length of the Counts for a function's sites.
func Slots(sites []Site) int {
	last := sites[len(sites)-1]
	return last.Slot + last.Arms
}

// Counts holds how often each arm of each site of one function ran, by slot.
// Slot 0 is the entry. It is nil for a function that never ran. When an
// indirectbr lists a block twice, the first of the two arms is counted.
type Counts []uint64

// Of returns the counts of a site's arms.
func (c Counts) Of(s Site) []uint64 {
	if c == nil {
		return make([]uint64, s.Arms)
	}
	return c[s.Slot : s.Slot+s.Arms : s.Slot+s.Arms]
}

// Entry returns how often the function was entered.
func (c Counts) Entry() uint64 {
	if c == nil {
		return 0
	}
	return c[0]
}

// ModuleCounts holds the counts of each function that ran, by name.
type ModuleCounts map[string]Counts

// Add adds other counts of the same module, some number of times.
func (m ModuleCounts) Add(other ModuleCounts, times uint64) {
	for name, counts := range other {
		if m[name] == nil {
			m[name] = make(Counts, len(counts))
		}
		for slot, n := range counts {
			m[name][slot] += n * times
		}
	}
}

// IndexOfSlot returns the position among a function's sites of the one to which a slot belongs.
func IndexOfSlot(sites []Site, slot int) int {
	i, first := slices.BinarySearchFunc(sites, slot, func(s Site, slot int) int { return s.Slot - slot })
	if !first {
		i--
	}
	return i
}
