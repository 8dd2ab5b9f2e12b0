package finding

import (
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// New describes a site and its claim. It leaves what was measured or derived, and the ID, to the caller.
func New(stepIndex int, pass string, site profile.Site, claim profile.Claim) *Finding {
	place := PlaceOf(site)
	f := &Finding{
		Step: stepIndex, Pass: pass, Function: place.Function, Block: place.Block, Instruction: place.Instruction,
		Site: site.Kind, Kind: Missing, Text: siteText(site), Arms: armNames(site), Source: SourceOf(site),
	}
	switch claim.Kind {
	case profile.Weights:
		f.Kind, f.Claimed = Wrong, claim.Weights
	case profile.Unknown:
		f.Kind = Unknown
	}
	return f
}

// Locate returns the finding's site in fn, which is its function after its step, loaded.
func (f *Finding) Locate(fn *ir.Function) (profile.Site, bool) {
	return (&Locator{Func: fn}).Locate(f)
}

// Locator finds the sites of many findings in one function.
type Locator struct {
	Func  *ir.Function
	sites map[siteName]profile.Site
}

type siteName struct {
	kind               profile.SiteKind
	block, instruction string
}

// Locate is as Finding.Locate.
func (l *Locator) Locate(f *Finding) (profile.Site, bool) {
	switch {
	case f.Site.OfFlow():
		return f.locateBlock(l.Func)
	case f.Site.OfCall():
		return f.locateCall(l.Func)
	case f.Site == profile.Entry:
		return profile.Site{Kind: profile.Entry, Func: l.Func, Arms: 1}, true
	case l.sites == nil:
		l.sites = map[siteName]profile.Site{}
		for _, s := range profile.Sites(l.Func)[1:] {
			l.sites[siteName{s.Kind, s.Block().Name, s.Instr.Name}] = s
		}
	}
	site, found := l.sites[siteName{f.Site, f.Block, f.Instruction}]
	return site, found
}

// PlaceOf names a site.
func PlaceOf(site profile.Site) Place {
	place := Place{Function: site.Func.Name, Block: site.Block().Name}
	if site.Kind == profile.Select {
		place.Instruction = site.Instr.Name
	} else if site.Kind.OfCall() {
		place.Instruction = callName(site.Instr)
	}
	return place
}

// Describe names a site in a sentence: "the branch in %loop of @main".
func Describe(site profile.Site) string {
	function := "@" + ir.Quote(site.Func.Name)
	switch site.Kind {
	case profile.Entry:
		return "the entry count of " + function
	case profile.Block:
		return "the frequency of " + site.Block().Ref() + " of " + function
	case profile.Trips:
		return "the estimated trip count in " + site.Block().Ref() + " of " + function
	case profile.Targets, profile.Sizes:
		return "the value profile in " + site.Block().Ref() + " of " + function
	case profile.Select:
		return "the select " + ir.Ref(site.Instr) + " of " + function
	}
	return "the " + string(site.Kind) + " in " + site.Block().Ref() + " of " + function
}

func siteText(site profile.Site) string {
	switch site.Kind {
	case profile.Entry:
		return "entry of @" + ir.Quote(site.Func.Name)
	case profile.Block:
		return "its frequency"
	case profile.Switch:
		head, _, _ := strings.Cut(site.Instr.String(), "\n")
		return head + " ... ]"
	case profile.Invoke, profile.CallBr, profile.Call, profile.Targets, profile.Sizes:
		return strings.Join(strings.Fields(site.Instr.String()), " ")
	}
	return site.Instr.String()
}

func armNames(site profile.Site) []string {
	if site.Kind.OfCall() {
		return nil // see CallArms
	}
	switch site.Kind {
	case profile.Entry:
		return []string{"calls"}
	case profile.Block:
		return []string{"runs"}
	case profile.Trips:
		return []string{"trips"}
	case profile.Select:
		return []string{"true", "false"}
	}
	names := make([]string, site.Arms)
	for i, b := range site.Instr.Blocks {
		switch names[i] = b.Ref(); {
		case site.Kind != profile.Switch:
		case i == 0:
			names[i] += " (default)"
		default:
			names[i] += " (" + ir.Ref(site.Instr.Args[i]) + ")"
		}
	}
	return names
}

// SourceOf returns a site's place in the source or, where a pass has blanked that, its condition's.
func SourceOf(site profile.Site) *Source {
	if site.Instr == nil {
		return placeIn(site.Func.Meta.Get("dbg"))
	}
	if site.Kind == profile.Block {
		return firstPlaceIn(site.Block())
	}
	place := placeIn(site.Instr.Meta.Get("dbg"))
	if cond, isInstr := site.Instr.Args[0].(*ir.Instr); place == nil && isInstr {
		return placeIn(cond.Meta.Get("dbg"))
	}
	return place
}

func placeIn(location *ir.Node) *Source {
	line, _ := location.Field("line").Uint()
	column, _ := location.Field("column").Uint()
	scope := location
	for depth := 0; scope != nil && line > 0 && depth < ir.MaxNesting; depth++ {
		if file := scope.Field("file").Node; file != nil {
			return &Source{File: file.Field("filename").String(), Directory: file.Field("directory").String(), Line: int(line), Column: int(column)}
		}
		scope = scope.Field("scope").Node
	}
	return nil
}
