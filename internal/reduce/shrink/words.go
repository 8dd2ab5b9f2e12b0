package shrink

import (
	"maps"
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// The moves in this file remove decoration piece by piece, where some of it is needed.

// eachWords calls edit on each list of attributes and flags of a function, with its groups spelt out.
func eachWords(f *ir.Function, edit func(ir.Words) ir.Words) {
	f.Prefix, f.Suffix = edit(f.Prefix), edit(f.Attrs())
	for _, p := range f.Params {
		p.Attrs = edit(p.Attrs)
	}
	for in := range f.Instrs() {
		if in.Flags = edit(in.Flags); in.Call == nil {
			continue
		}
		in.Call.Attrs = edit(f.Scope.Expand(in.Call.Attrs))
		for i, attrs := range in.Call.ArgAttrs {
			in.Call.ArgAttrs[i] = edit(attrs)
		}
	}
}

func stripEachWord(s *subject) (changes []change) {
	names := map[string]bool{}
	for _, f := range s.Module.Funcs() {
		eachWords(f.Clone(), func(words ir.Words) ir.Words {
			return words.Without(func(name string) bool { names[name] = true; return false })
		})
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if !isNotABI(name) && name != "signext" && name != "zeroext" {
			continue
		}
		strip := func(words ir.Words) ir.Words { return words.Without(func(word string) bool { return word == name }) }
		changes = append(changes, onModule(func(m *ir.Module) { editAll(m, func(f *ir.Function) { eachWords(f, strip) }) }))
	}
	return changes
}

// stripEachAttachment leaves the claims of branches and selects alone.
func stripEachAttachment(s *subject) (changes []change) {
	kinds := map[string]bool{}
	for in := range s.instrs() {
		for _, attachment := range in.Meta {
			kinds[attachment.Kind] = true
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		changes = append(changes, onModule(func(m *ir.Module) {
			editAll(m, func(f *ir.Function) {
				for in := range f.Instrs() {
					if site, _ := profile.SiteOf(in); kind != "prof" || !site.Basic() {
						in.Meta = in.Meta.With(kind, nil)
					}
				}
			})
		}))
	}
	for _, named := range s.Module.AllNamed() {
		changes = append(changes, onModule(func(m *ir.Module) { m.SetNamed(named.Name, nil) }))
	}
	return changes
}
