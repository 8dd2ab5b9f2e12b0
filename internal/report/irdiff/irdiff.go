// Package irdiff compares two versions of a function line by line. Values and
// metadata that were only renumbered do not count as changes.
package irdiff

import (
	"fmt"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// Op says in which versions a line is, by the sign that a unified diff gives it.
type Op byte

// The three kinds of line.
const (
	Kept    Op = ' '
	Removed Op = '-'
	Added   Op = '+'
)

// Place is a line of one version: an instruction, a block's label, or, if it is empty, the function's header.
type Place struct {
	Block *ir.Block
	Instr *ir.Instr
}

// Line is a line of the difference. A kept line has the later version's text.
type Line struct {
	Op            Op
	Text          string
	Claim         string // such as "; weights 1:9", if the line is a site that has one
	Before, After Place
}

// Diff is the whole of both versions, merged.
type Diff []Line

// Compare compares two loaded definitions. If before is nil, every line is added.
func Compare(before, after *ir.Function) Diff {
	old, now := list(before), list(after)
	var diff Diff
	i, j := 0, 0
	keepUntil := func(end int) {
		for ; i < end; i, j = i+1, j+1 {
			diff = append(diff, Line{Kept, now.texts[j], now.claims[j], old.places[i], now.places[j]})
		}
	}
	for _, edit := range edits(old.keys, now.keys) {
		for keepUntil(edit.Start); i < edit.End; i++ {
			diff = append(diff, Line{Op: Removed, Text: old.texts[i], Claim: old.claims[i], Before: old.places[i]})
		}
		for ; j < edit.ReplEnd; j++ {
			diff = append(diff, Line{Op: Added, Text: now.texts[j], Claim: now.claims[j], After: now.places[j]})
		}
	}
	keepUntil(len(old.keys))
	return diff
}

// edits first pairs the lines that occur once in each version, because lcs gives
// up on versions that differ in more than a hundred lines.
func edits(a, b []string) []lcs.Diff {
	var all []lcs.Diff
	i, j := 0, 0
	for _, anchor := range append(anchors(a, b), [2]int{len(a), len(b)}) {
		if anchor[0] > i || anchor[1] > j {
			for _, d := range lcs.DiffLines(a[i:anchor[0]], b[j:anchor[1]]) {
				all = append(all, lcs.Diff{Start: i + d.Start, End: i + d.End, ReplStart: j + d.ReplStart, ReplEnd: j + d.ReplEnd})
			}
		}
		i, j = anchor[0]+1, anchor[1]+1
	}
	return all
}

// anchors returns the longest run, in order, of the lines that are unique in both a and b.
func anchors(a, b []string) [][2]int {
	inA, inB := uniqueLines(a), uniqueLines(b)
	type chain struct {
		at       [2]int
		previous *chain
	}
	var ends []*chain // ends[n] is the run of length n+1 that ends earliest in b
	for i, key := range a {
		j, found := inB[key]
		if !found || j < 0 || inA[key] < 0 {
			continue
		}
		n := sort.Search(len(ends), func(n int) bool { return ends[n].at[1] > j })
		if n == len(ends) {
			ends = append(ends, nil)
		}
		ends[n] = &chain{at: [2]int{i, j}}
		if n > 0 {
			ends[n].previous = ends[n-1]
		}
	}
	run := make([][2]int, len(ends))
	if len(ends) > 0 {
		for n, c := len(ends)-1, ends[len(ends)-1]; c != nil; n, c = n-1, c.previous {
			run[n] = c.at
		}
	}
	return run
}

// uniqueLines maps each line to its position, or to -1 if it has several.
func uniqueLines(lines []string) map[string]int {
	positions := make(map[string]int, len(lines))
	for i, line := range lines {
		if _, seen := positions[line]; seen {
			i = -1
		}
		positions[line] = i
	}
	return positions
}

type listing struct {
	texts, claims, keys []string
	places              []Place
}

func (l *listing) add(place Place, code, claim string) {
	l.texts, l.claims = append(l.texts, code), append(l.claims, claim)
	l.keys, l.places = append(l.keys, withoutNumbers(code)+claim), append(l.places, place)
}

// list writes a function with its claims spelled out, and no other metadata.
func list(f *ir.Function) (l listing) {
	if f == nil {
		return l
	}
	claims := make(map[*ir.Instr]string)
	for _, s := range profile.Sites(f) {
		claims[s.Instr] = describe(s)
	}
	for _, claim := range profile.CallClaims(f) {
		claims[claim.Instr] = describeCall(claim)
	}
	l.add(Place{}, "define "+f.Result.String()+" @"+ir.Quote(f.Name), claims[nil])
	for _, b := range f.Blocks {
		l.add(Place{Block: b}, ir.Quote(b.Name)+":", "")
		for _, in := range b.Instrs {
			bare := *in
			bare.Meta = nil
			l.add(Place{b, in}, "  "+oneLine(bare.String()), claims[in])
		}
	}
	return l
}

func oneLine(text string) string {
	if strings.Contains(text, "\n") {
		return strings.Join(strings.Fields(text), " ")
	}
	return strings.TrimSpace(text)
}

func describe(s profile.Site) string {
	claim, word := profile.ClaimOf(s), "weights"
	switch {
	case claim.Kind == profile.NoClaim:
		return ""
	case claim.Kind == profile.Unknown:
		return "; unknown"
	case claim.Kind == profile.Expected:
		word = "expected"
	case s.Kind == profile.Entry:
		word = "entry count"
	}
	return "; " + word + " " + profile.Ratio(claim.Weights)
}

func describeCall(claim *profile.CallClaim) string {
	switch claim.Kind {
	case profile.NoValues:
		return fmt.Sprintf("; count %d", claim.Total)
	case profile.EdgeValues:
		return "; weights " + profile.Ratio(claim.Counts())
	}
	return fmt.Sprintf("; %s %s of %d", claim.Site().Kind, profile.Ratio(claim.Counts()), claim.Total)
}

// withoutNumbers drops the numbers of unnamed values, blocks, attribute groups and metadata.
func withoutNumbers(code string) string {
	key := make([]byte, 0, len(code))
	skipping := true
	for i := range len(code) {
		c := code[i]
		if !skipping || c < '0' || c > '9' {
			key, skipping = append(key, c), c == '%' || c == '#' || c == '!'
		}
	}
	return string(key)
}

// String returns every line with its sign.
func (d Diff) String() string {
	var out strings.Builder
	for _, l := range d {
		out.WriteString(strings.TrimSuffix(string(l.Op)+l.Text+"  "+l.Claim, "  ") + "\n")
	}
	return out.String()
}
