// Package derivetest reads a step and its premises from one short text, for the tests of derive's stages.
//
// The text is IR with one instruction on a line. A line that starts with - is there only before the
// step, with + only after it, and any other on both sides, as the very same instruction. Comments give origins:
//
//   - br i1 %c, label %a, label %b    ; #test
//   - br i1 %d, label %a, label %b    ; was #test
//   - br i1 %d, label %a, label %b    ; copy of #test [via #call]
//
// Lines of the form "; key: value" are settings:
//
//	; counts: @f 100 30 70    a function's count for each slot; one without any never ran
//	; exits: found            or assumed; without it, only attributes say which calls return
//	; origins: guessed
//
// The !prof of a call before the step is taken for its counts.
package derivetest

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"weighbridge/internal/derive/bound"
	"weighbridge/internal/derive/code"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
	"weighbridge/internal/testkit"
)

// Case is a step with its premises.
type Case struct {
	Step     *step.Step
	Premises code.Premises
	Settings map[string]string // the last value of each key
}

var (
	setting    = regexp.MustCompile(`(?m)^; (\w+): (.*)$`)
	definition = regexp.MustCompile(`^define .*?@([\w.]+)\(`)
	label      = regexp.MustCompile(`^[\w.]+:`)
	tag        = regexp.MustCompile(`; (was |copy of )?(#\w+)(?: via (#\w+))?$`)
)

// Parse reads a case.
func Parse(t testing.TB, text string) Case {
	t.Helper()
	lines := strings.Split(text, "\n")
	before, after := readSide(lines, '+'), readSide(lines, '-')
	c := Case{Step: &step.Step{Before: testkit.Parse(t, before.text), After: testkit.Parse(t, after.text)}, Settings: map[string]string{}}
	counts := profile.ModuleCounts{}
	for _, found := range setting.FindAllStringSubmatch(text, -1) {
		if c.Settings[found[1]] = found[2]; found[1] != "counts" {
			continue
		}
		fields := strings.Fields(found[2])
		for _, field := range fields[1:] {
			n, err := strconv.ParseUint(field, 10, 64)
			if err != nil {
				t.Fatal(err)
			}
			counts[fields[0][1:]] = append(counts[fields[0][1:]], n)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after.instrs)) {
		if slices.Equal(before.instrs[name], after.instrs[name]) {
			c.Step.After.SetFunc(c.Step.Before.Func(name))
			continue
		}
		change := step.Change{Before: c.Step.Before.Func(name), After: c.Step.After.Func(name)}
		if c.Settings["origins"] != "guessed" {
			for _, line := range after.instrs[name] {
				change.Origins.Add(before.originOf(t, lines, line), 1)
			}
		}
		c.Step.Changes = append(c.Step.Changes, change)
	}
	c.Premises = code.Lookup(func(name string) *bound.Known { return knownOf(c.Step.Before.Func(name), counts[name]) }, nil)
	switch c.Settings["exits"] {
	case "assumed":
		c.Premises.Exits = code.AssumeReturns()
	case "found":
		exits, err := code.FindExits(c.Step.Before, c.Premises)
		if err != nil {
			t.Fatal(err)
		}
		c.Premises.Exits = exits
	}
	return c
}

func knownOf(f *ir.Function, counts profile.Counts) *bound.Known {
	known := bound.KnownOf(counts, 1)
	if known == nil || f.Load() != nil {
		return known
	}
	for _, claim := range profile.CallClaims(f) {
		count := profile.CallCount{Kind: claim.Kind, Runs: claim.Total, Values: map[uint64]uint64{}}
		for i, value := range claim.Named() {
			count.Values[value] = claim.Counts()[i]
		}
		if known.Calls == nil {
			known.Calls = map[int]*bound.Call{}
		}
		known.Calls[claim.Instr.Index] = bound.CallOf(count, 1)
	}
	return known
}

// Site returns a site after the step: "@f" is an entry, "@f %v" a select, and "@f %block" a terminator.
func (c Case) Site(t testing.TB, name string) profile.Site {
	t.Helper()
	function, local, _ := strings.Cut(name[1:], " %")
	return SiteNamed(t, c.Step.After.Func(function), local)
}

// SiteNamed returns a select by its name, a terminator by its block's, or for "" the entry.
func SiteNamed(t testing.TB, f *ir.Function, local string) profile.Site {
	t.Helper()
	if err := f.Load(); err != nil {
		t.Fatal(err)
	}
	sites := profile.Sites(f)
	if local == "" {
		return sites[0]
	}
	for _, site := range sites[1:] {
		if site.Instr.Name == local || site.Kind != profile.Select && site.Block().Name == local {
			return site
		}
	}
	t.Fatalf("there is no site %%%s in @%s", local, f.Name)
	return profile.Site{}
}

// side is the IR before or after the step.
type side struct {
	text   string
	instrs map[string][]int    // by function: the line of each instruction
	at     map[int]step.Origin // by line
}

func readSide(lines []string, leftOut byte) side {
	s := side{instrs: map[string][]int{}, at: map[int]step.Origin{}}
	function := ""
	for i, line := range lines {
		if line == "" || line[0] == leftOut || line[0] == ';' {
			continue
		}
		line = strings.TrimLeft(line, "+- \t")
		s.text += line + "\n"
		switch found := definition.FindStringSubmatch(line); {
		case found != nil:
			function = found[1]
		case line == "}":
			function = ""
		case function != "" && !label.MatchString(line):
			s.at[i] = step.Origin{Func: function, Index: int32(len(s.instrs[function])), Same: true}
			s.instrs[function] = append(s.instrs[function], i)
		}
	}
	return s
}

// originOf returns the origin, in s, of the instruction on a line.
func (s side) originOf(t testing.TB, lines []string, line int) step.Origin {
	found := tag.FindStringSubmatch(lines[line])
	if found == nil || found[1] == "" {
		return s.at[line]
	}
	tagged := func(name string) step.Origin {
		i := slices.IndexFunc(lines, func(line string) bool { return strings.HasSuffix(line, "; "+name) })
		if i < 0 {
			t.Fatalf("no instruction is tagged %s", name)
		}
		return s.at[i]
	}
	origin := tagged(found[2])
	if origin.Same = found[1] == "was "; found[3] != "" {
		call := tagged(found[3])
		origin.Via = []step.Call{{Func: call.Func, Index: call.Index}}
	}
	return origin
}
