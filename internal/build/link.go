package build

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"

	"weighbridge/internal/check"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure/counted"
	"weighbridge/internal/profile"
	"weighbridge/internal/runlog"
)

// fingerprint knows a function in any module, as long as no pass has changed it. It holds the name by which
// the profile knows it, which for a static one includes its file, and its shape and claims.
type fingerprint [16]byte

// linkersSuffix is what LTO adds to the name of a static function: "helper.llvm.8312" or "helper.7".
var linkersSuffix = regexp.MustCompile(`(\.llvm)?\.\d+`)

func fingerprintOf(f *ir.Function) fingerprint {
	hash := sha256.New()
	fmt.Fprint(hash, linkersSuffix.ReplaceAllString(f.Name, ""), len(f.Blocks))
	if name := f.Meta.Get("PGOFuncName"); name != nil {
		fmt.Fprint(hash, name.Text())
	}
	for _, site := range profile.Sites(f) {
		fmt.Fprint(hash, site.Kind, site.Arms, profile.ClaimOf(site).Weights)
	}
	return fingerprint(hash.Sum(nil))
}

// handover is what the back ends know of a function as it was before the link.
type handover struct {
	counts []counted.Count // of all its copies together; nil if none was counted
	off    []offAtStart
}

// offAtStart is a site that a back end found off in its input.
type offAtStart struct {
	backEnd *module
	site    int
	finding *finding.Finding
}

func addCounts(sum, more []counted.Count) []counted.Count {
	if sum == nil {
		return more
	}
	for slot := range more {
		sum[slot] = sum[slot].Plus(more[slot])
	}
	return sum
}

// noteInput passes on what a module's check showed of its input. The counts are nil if it had none.
func (c *checker) noteInput(m *module, input *ir.Module, traced *check.Traced, counts *counted.Source) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range input.Funcs() {
		if !f.Defined || f.Load() != nil {
			continue
		}
		var ran []counted.Count
		if counts != nil {
			ran = counts.AtInput(f.Name)
		}
		id := fingerprintOf(f)
		if m.Stage != runlog.BackEnd {
			c.workload.add(m, f, id, ran, traced.AtInput[f.Name])
		} else if home := c.homeOf(id, m); home != nil {
			home.receive(id, m, ran, traced.AtInput[f.Name])
			m.fileOf[f.Name] = home.File
		}
	}
}

// homeOf returns the module before the link from which a back end has a function, or nil.
func (c *checker) homeOf(id fingerprint, backEnd *module) *module {
	homes := c.homes[id]
	if homes == nil {
		return nil
	}
	return homes[max(0, slices.IndexFunc(homes, func(home *module) bool { return home.Source == backEnd.Source }))]
}

func (m *module) receive(id fingerprint, from *module, counts []counted.Count, findings map[int]*finding.Finding) {
	h := cmp.Or(m.handed[id], &handover{})
	m.handed[id], h.counts, m.hasCounts = h, addCounts(h.counts, counts), m.hasCounts || from.hasCounts
	for site, found := range findings {
		h.off = append(h.off, offAtStart{from, site, found})
	}
}

// checkPreLink checks a module that ended as bitcode, with the counts that the back ends worked out for their inputs.
func (c *checker) checkPreLink(ctx context.Context, m *module) error {
	var ends counted.Counts
	var scale float64
	if m.hasCounts {
		e, err := m.readEnding(ctx)
		if err != nil {
			return err
		}
		ends, scale = m.handedCounts(e.last)
	}
	traced, err := c.trace(ctx, m, ends, scale)
	if err != nil {
		return err
	}
	for _, f := range traced.Last.Funcs() {
		if !f.Defined {
			continue
		}
		if h := m.handed[fingerprintOf(f)]; h != nil {
			m.answerFor(traced, f, h, ends[f.Name])
		} else if !c.hasBackEnds && counted.Emitted(f) {
			m.answerFor(traced, f, &handover{}, nil) // what the link would drop is not known
		}
	}
	return nil
}

// handedCounts returns the counts of a module's last functions. One that no back end had was dropped, and never ran.
func (m *module) handedCounts(last *ir.Module) (ends counted.Counts, scale float64) {
	ends = counted.Counts{}
	var layout [][]profile.Site
	var sums []uint64
	for _, f := range last.Funcs() {
		if !f.Defined {
			continue
		}
		sites := profile.Sites(f)
		ends[f.Name] = make([]counted.Count, profile.Slots(sites))
		if h := m.handed[fingerprintOf(f)]; h != nil && h.counts != nil {
			ends[f.Name] = h.counts
		}
		numbers, _ := counted.Numbers(ends[f.Name])
		layout, sums = append(layout, sites), append(sums, numbers...)
	}
	return ends, counted.NewEnding(layout, sums).Scale
}

// answerFor finds which of a module's findings the back ends met again in a function.
func (m *module) answerFor(traced *check.Traced, f *ir.Function, h *handover, counts []counted.Count) {
	sites := profile.Sites(f)
	slices.SortFunc(h.off, func(a, b offAtStart) int { return cmp.Compare(a.site, b.site) })
	metAgain := map[int]bool{}
	for _, off := range h.off {
		site := sites[off.site]
		if counts == nil || !off.backEnd.hasCounts || traced.WasRight(site) {
			continue
		}
		numbers, _ := counted.Numbers(counts[site.Slot:][:site.Arms])
		metAgain[off.site] = true
		if !off.backEnd.emitted[off.finding] && traced.Ancestry(site) == nil {
			continue
		}
		if found := traced.Answerable(site, numbers, off.finding.Misplaced); found != nil {
			m.earlier[off.finding] = found
		}
		if off.backEnd.emitted[off.finding] {
			m.noteEmitted(traced, site)
			m.emitted[m.earlier[off.finding]] = true
		}
	}
	for i, site := range sites {
		if !metAgain[i] {
			m.noteEmitted(traced, site)
		}
	}
}
