// Package baseline records known findings, and tells which findings of a later
// check are new and which are gone.
package baseline

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"weighbridge/internal/finding"
	"weighbridge/internal/profile"
)

// Entry describes equal findings without step numbers, and without the numbers in names.
type Entry struct {
	// File is a finding's FileKey. An entry without one stands for a finding in any file.
	File string `json:"file,omitempty"`

	Pass     string           `json:"pass"`
	Function string           `json:"function"`
	Site     profile.SiteKind `json:"site"`
	Kind     finding.Kind     `json:"kind"`
	Verdict  finding.Verdict  `json:"verdict"`
	Block    string           `json:"block"`
	Text     string           `json:"text"`
	Measured []uint64         `json:"measured,omitempty"`
	Count    int              `json:"count"`
}

// Baseline is a set of known findings.
type Baseline struct {
	Entries []Entry
	Lacks   []string `json:"-"` // the kinds of site and of finding that its writer did not look for
}

// Of returns the baseline that knows the given findings. Its order does not depend on theirs.
func Of(findings []*finding.Finding) *Baseline {
	b, names := &Baseline{Entries: []Entry{}}, newNormalizer()
	positions := make(map[string]int)
	for _, f := range findings {
		entry := names.entry(f)
		if at, seen := positions[entry.whole()]; seen {
			b.Entries[at].Count++
		} else {
			positions[entry.whole()] = len(b.Entries)
			b.Entries = append(b.Entries, entry)
		}
	}
	slices.SortFunc(b.Entries, func(x, y Entry) int { return cmp.Compare(x.whole(), y.whole()) })
	return b
}

// Fingerprints returns for each finding what its entry says of its place, with a
// number that tells equal ones apart.
func Fingerprints(findings []*finding.Finding) []string {
	names, seen := newNormalizer(), make(map[string]int)
	prints := make([]string, len(findings))
	for i, f := range findings {
		place := names.entry(f).byPlace()
		seen[place]++
		prints[i] = fmt.Sprint(place, seen[place])
	}
	return prints
}

// normalizer takes from names the numbers that LLVM hands out in order of creation.
type normalizer struct{ digits, cloneSuffix, numbered *regexp.Regexp }

func newNormalizer() normalizer {
	return normalizer{
		digits:      regexp.MustCompile(`[0-9]+`),
		cloneSuffix: regexp.MustCompile(`\.[0-9]+\b`),
		numbered:    regexp.MustCompile(`[%@!#](?:"[^"]*"|[-\w$.]+)`),
	}
}

func (n normalizer) entry(f *finding.Finding) Entry {
	bare := func(name string) string { return n.digits.ReplaceAllString(name, "") }
	return Entry{
		File: validText(f.FileKey), Pass: f.Pass, Function: n.cloneSuffix.ReplaceAllString(validText(f.Function), ""), Site: f.Site, Kind: f.Kind, Verdict: f.Verdict,
		Block: bare(validText(f.Block)), Text: n.numbered.ReplaceAllStringFunc(validText(f.Text), bare), Measured: f.Measured, Count: 1,
	}
}

// validText returns text as it reads back from JSON, where each byte that is not UTF-8 becomes U+FFFD.
func validText(text string) string { return string([]rune(text)) }

func (e Entry) group() string {
	group := fmt.Sprintf("%q %q %s %s %s ", e.Function, e.Pass, e.Site, e.Kind, e.Verdict)
	if e.File == "" {
		return group
	}
	return fmt.Sprintf("%q %s", e.File, group)
}

func (e Entry) byPlace() string  { return e.group() + fmt.Sprintf("%q %q ", e.Block, e.Text) }
func (e Entry) byCounts() string { return e.group() + fmt.Sprint(e.Measured) }
func (e Entry) whole() string    { return e.byPlace() + fmt.Sprint(e.Measured) }

// Comparison is how a check differs from a baseline.
type Comparison struct {
	Added   []*finding.Finding // in the report's order
	Known   int                // how many findings the baseline has too
	Removed []Entry            // Count is how many of each are gone
	// Uncompared is how many findings are of kinds that the baseline could not hold. They are neither added nor known.
	Uncompared int

	added map[*finding.Finding]bool
}

// MarshalJSON names the added findings by their IDs, since the report beside it spells them out.
func (c *Comparison) MarshalJSON() ([]byte, error) {
	ids := make([]string, len(c.Added))
	for i, f := range c.Added {
		ids[i] = f.ID
	}
	return json.Marshal(map[string]any{"added": ids, "known": c.Known, "uncompared": c.Uncompared, "removed": c.Removed})
}

// IsNew reports whether the baseline lacks f.
func (c *Comparison) IsNew(f *finding.Finding) bool { return c.added[f] }

// Gone returns how many of the baseline's findings the check did not have.
func (c *Comparison) Gone() (n int) {
	for _, e := range c.Removed {
		n += e.Count
	}
	return n
}

// Compare pairs findings with entries. Both must agree in file, pass, function, site,
// kind and verdict, and in either their counts or their place: so a finding
// stays known when its values are renamed, or when the workload changes.
func (b *Baseline) Compare(findings []*finding.Finding) *Comparison {
	left, names := slices.Clone(b.Entries), newNormalizer()
	c := &Comparison{Removed: []Entry{}, added: make(map[*finding.Finding]bool, len(findings))}
	entries := make([]Entry, len(findings))
	for i, f := range findings {
		entries[i], c.added[f] = names.entry(f), true
	}
	c.pair(findings, entries, left)
	for i := range entries {
		entries[i].File = ""
	}
	c.pair(findings, entries, left)
	for _, f := range findings {
		if c.added[f] && !b.couldHold(f) {
			delete(c.added, f)
			c.Uncompared++
		} else if c.added[f] {
			c.Added = append(c.Added, f)
		}
	}
	c.Known = len(findings) - len(c.Added) - c.Uncompared
	for _, e := range left {
		if e.Count > 0 {
			c.Removed = append(c.Removed, e)
		}
	}
	return c
}

// pair takes each finding that is still new, and has an entry among those left, off that entry's count.
func (c *Comparison) pair(findings []*finding.Finding, entries, left []Entry) {
	for _, key := range []func(Entry) string{Entry.whole, Entry.byCounts, Entry.byPlace} {
		unpaired := make(map[string][]*Entry)
		for i := range left {
			if e := &left[i]; e.Count > 0 {
				unpaired[key(*e)] = append(unpaired[key(*e)], e)
			}
		}
		for i, f := range findings {
			if !c.added[f] {
				continue
			}
			k := key(entries[i])
			if equal := unpaired[k]; len(equal) > 0 {
				delete(c.added, f)
				if equal[0].Count--; equal[0].Count == 0 {
					unpaired[k] = equal[1:]
				}
			}
		}
	}
}
