package step

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// Lineage says where the instructions and sites after a step came from. Its
// answers say where to look, and prove nothing. It is not safe for concurrent use.
type Lineage struct {
	step     *Step
	changes  map[string]Change // by the name after the step
	origins  map[string]Origins
	unpacked map[string][]Origin
	before   map[string]*ancestor
}

// Source is a site before a step that one after it came from.
type Source struct {
	Site     profile.Site
	Relation Relation
}

// Relation is how a site came from its source.
type Relation uint8

// The relations, surest first. A site has sources of one relation only.
const (
	Kept          Relation = iota // it is that very site, perhaps moved or edited
	Copied                        // it is a copy, or was built in the source's stead
	SameCondition                 // it tests the source's condition, as a select made from a branch does
	Rebuilt                       // the source is gone, and tested a value that this one tests
)

// Lineage returns the step's lineage, which is worked out as it is asked for.
func (s *Step) Lineage() *Lineage {
	l := &Lineage{step: s, changes: make(map[string]Change, len(s.Changes)), origins: map[string]Origins{}, unpacked: map[string][]Origin{}, before: map[string]*ancestor{}}
	for _, change := range s.Changes {
		if change.After != nil {
			l.changes[change.After.Name] = change
		}
	}
	return l
}

// Origins returns the origin of each instruction of a function that the step changed, by Index: the
// optimiser's own if it gave them, otherwise a guess from names and structure. It is nil for any other function.
func (l *Lineage) Origins(function string) []Origin {
	if l.unpacked[function] == nil {
		l.unpacked[function] = l.packedOrigins(function).All()
	}
	return l.unpacked[function]
}

func (l *Lineage) packedOrigins(function string) Origins {
	origins, found := l.origins[function]
	if change, changed := l.changes[function]; changed && !found {
		if origins = l.step.OriginsOf(change); origins.Len() != change.After.NumInstrs() {
			origins = nil
		}
		l.origins[function] = origins
	}
	return origins
}

// Instr returns the instruction that one after the step came from, or nil, and whether it is that very one.
func (l *Lineage) Instr(in *ir.Instr) (from *ir.Instr, same bool) {
	function := in.Block.Func.Name
	if _, changed := l.changes[function]; !changed {
		return in, true
	}
	origins := l.packedOrigins(function)
	if origins == nil {
		return nil, false
	}
	origin := origins.At(in.Index)
	if a := l.ancestor(origin.Func); a != nil && int(origin.Index) < len(a.instrs) {
		return a.instrs[origin.Index], origin.Same
	}
	return nil, false
}

// Sources returns the sites that one after the step came from. A new site has none.
//
//	br i1 %c, label %a, label %b    =>    %v = select i1 %c, i32 1, i32 2     SameCondition
//	%c = icmp eq i32 %x, 7
//	br i1 %c, label %a, label %b    =>    switch i32 %x, label %b [...]       Rebuilt
func (l *Lineage) Sources(site profile.Site) []Source {
	change, changed := l.changes[site.Func.Name]
	switch {
	case !changed:
		return []Source{{site, Kept}}
	case site.Kind == profile.Entry:
		if a := l.ancestor(site.Func.Name); a != nil && change.Before != nil {
			return []Source{{a.sites[0], Kept}}
		}
		return nil
	case site.Kind.OfCall():
		return l.sourceOfCall(site)
	}
	if sources := l.traced(site); sources != nil {
		return sources
	}
	return l.rebuiltFrom(site)
}

func (l *Lineage) sourceOfCall(site profile.Site) []Source {
	from, same := l.Instr(site.Instr)
	if from == nil || from.Call == nil && from.Op != ir.OpLoad {
		return nil
	}
	source := Source{profile.Site{Kind: site.Kind, Func: from.Block.Func, Instr: from}, Copied}
	if same {
		source.Relation = Kept
	}
	return []Source{source}
}

// traced returns the sources that the origin of a site, or of its condition, leads to.
func (l *Lineage) traced(site profile.Site) []Source {
	from, same := l.Instr(site.Instr)
	if from == nil {
		return sourcesOf(l.testersOfCondition(site), SameCondition)
	}
	origin, isSite := l.ancestor(from.Block.Func.Name).siteOf(from)
	if isSite && same {
		return []Source{{origin, Kept}}
	}
	// A new site may have borrowed the origin of one that it replaced, and test another's condition.
	testers := l.testersOfCondition(site)
	if isSite && (testers == nil || slices.Contains(testers, origin)) {
		return []Source{{origin, Copied}}
	}
	return sourcesOf(testers, SameCondition)
}

// testersOfCondition returns the sites before the step that tested a site's condition.
func (l *Lineage) testersOfCondition(site profile.Site) []profile.Site {
	const deepest = 3 // freezes and negations round the condition
	condition, _ := site.Instr.Args[0].(*ir.Instr)
	for depth := 0; condition != nil && depth < deepest; depth++ {
		if from, _ := l.Instr(condition); from != nil {
			if testers := l.ancestor(from.Block.Func.Name).testersOf(from); testers != nil {
				return testers
			}
		}
		if condition.Op != ir.OpFreeze && condition.Op != ir.OpXor {
			break
		}
		condition, _ = condition.Args[0].(*ir.Instr)
	}
	return nil
}

// rebuiltFrom returns the sites of the same function that left no trace, and that tested what a site tests.
func (l *Lineage) rebuiltFrom(site profile.Site) []Source {
	a := l.ancestor(site.Func.Name)
	if a == nil {
		return nil
	}
	if a.vanished == nil {
		a.vanished = l.vanishedBySubject(a, site.Func)
	}
	var sites []profile.Site
	for _, subject := range subjects(site.Instr.Args[0]) {
		sites = append(sites, a.vanished[l.valueBefore(a, subject)]...)
	}
	slices.SortFunc(sites, func(a, b profile.Site) int { return a.Slot - b.Slot })
	return sourcesOf(slices.Compact(sites), Rebuilt)
}

func (l *Lineage) vanishedBySubject(a *ancestor, after *ir.Function) map[ir.Value][]profile.Site {
	const mostTesters = 64 // of one value
	survived := map[profile.Site]bool{}
	for _, site := range profile.Sites(after)[1:] {
		for _, source := range l.traced(site) {
			survived[source.Site] = true
		}
	}
	vanished := map[ir.Value][]profile.Site{}
	for _, site := range a.sites[1:] {
		if survived[site] {
			continue
		}
		for _, subject := range subjects(site.Instr.Args[0]) {
			if len(vanished[subject]) < mostTesters {
				vanished[subject] = append(vanished[subject], site)
			}
		}
	}
	return vanished
}

// valueBefore returns what a parameter or an instruction after the step was before it, or nil.
func (l *Lineage) valueBefore(a *ancestor, v ir.Value) ir.Value {
	switch v := v.(type) {
	case *ir.Param:
		if params := a.sites[0].Func.Params; v.Index < len(params) {
			return params[v.Index]
		}
	case *ir.Instr:
		if from, _ := l.Instr(v); from != nil {
			return from
		}
	}
	return nil
}

func sourcesOf(sites []profile.Site, relation Relation) (sources []Source) {
	for _, site := range sites {
		sources = append(sources, Source{site, relation})
	}
	return sources
}
