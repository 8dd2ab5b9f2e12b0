package shrink

import (
	"slices"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/pass/edit"
	"weighbridge/internal/reduce/compose"
)

// stripDecoration removes what is written beside the code: one change for each
// kind of decoration, over the whole module.
func stripDecoration(s *subject) (changes []change) {
	changes = append(changes, onModule(stripDebugInfo))
	for _, strip := range []func(*ir.Function){stripClaims, stripMetadata, stripLoopMetadata, stripAttributes, stripCosts, stripInlineHints, stripFlags, stripAlignment, stripLinkage} {
		changes = append(changes, onModule(func(m *ir.Module) { editAll(m, strip) }))
	}
	for _, g := range s.Module.Globals() {
		if g.Init != nil && (g.Prefix != "" || g.Tail != "") {
			changes = append(changes, onGlobal(g.Name, func(g *ir.Global) {
				g.Prefix, g.Tail, g.Attrs = g.Prefix.Without(func(word string) bool { return word != "internal" && word != "appending" }), "", ""
			}))
		}
	}
	return append(changes, onModule(stripFileName), onModule(stripTarget))
}

func editAll(m *ir.Module, do func(*ir.Function)) {
	for _, f := range m.Funcs() {
		f = f.Clone()
		do(f)
		f.Renumber()
		m.SetFunc(f)
	}
}

func stripFileName(m *ir.Module) {
	m.RemoveDirectives(func(d *ir.Directive) bool { return !strings.HasPrefix(d.Text(), "target") })
}

func stripTarget(m *ir.Module) {
	m.Triple, m.DataLayout = "", ""
	m.RemoveDirectives(func(*ir.Directive) bool { return true })
}

func stripDebugInfo(m *ir.Module) {
	for _, named := range m.AllNamed() {
		m.SetNamed(named.Name, slices.DeleteFunc(slices.Clone(named.Nodes), func(n *ir.Node) bool { return !isSummary(n) }))
	}
	for _, g := range m.Globals() {
		if len(g.Meta) > 0 {
			g = g.Clone()
			g.Meta = nil
			m.SetGlobal(g)
		}
	}
	editAll(m, func(f *ir.Function) {
		f.Meta = slices.DeleteFunc(f.Meta, func(a ir.Attachment) bool { return a.Kind != "prof" })
		dropDebugValues(f)
		for in := range f.Instrs() {
			if in.Meta.Get("dbg") != nil { // a loop's node then holds locations too
				in.Meta = in.Meta.With("dbg", nil).With("DIAssignID", nil).With("llvm.loop", nil)
			}
		}
	})
}

func isSummary(flag *ir.Node) bool { return strings.Contains(flag.Text(), `!"ProfileSummary"`) }

func stripClaims(f *ir.Function) {
	f.Meta = f.Meta.With("prof", nil)
	for in := range f.Instrs() {
		in.Meta = in.Meta.With("prof", nil)
	}
}

func stripMetadata(f *ir.Function) {
	for in := range f.Instrs() {
		in.Meta = slices.DeleteFunc(in.Meta, func(a ir.Attachment) bool { return a.Kind != "llvm.loop" && a.Kind != "dbg" && a.Kind != "prof" })
	}
}

func stripLoopMetadata(f *ir.Function) {
	for in := range f.Instrs() {
		in.Meta = in.Meta.With("llvm.loop", nil)
	}
}

func isNotInlineHint(word string) bool { return word != "noinline" && word != "alwaysinline" }

// isNotABI keeps the attributes that say how an argument is passed.
func isNotABI(word string) bool {
	return !slices.Contains([]string{"byval", "sret", "signext", "zeroext", "immarg", "elementtype"}, word)
}

func stripAttributes(f *ir.Function) {
	isNotLinkage := func(word string) bool { return word != f.Linkage() && isNotABI(word) }
	f.Prefix = f.Prefix.Without(isNotLinkage)
	f.Suffix = f.Attrs().Without(func(word string) bool { return isNotInlineHint(word) && !compose.SetsCosts(word) })
	for _, p := range f.Params {
		p.Attrs = p.Attrs.Without(isNotABI)
	}
	hasPad := false
	for in := range f.Instrs() {
		if hasPad = hasPad || in.Op.IsPad(); in.Call == nil {
			continue
		}
		in.Flags, in.Call.Marker, in.Call.Attrs = in.Flags.Without(isNotABI), "", f.Scope.Expand(in.Call.Attrs).Without(isNotInlineHint)
		for i, attrs := range in.Call.ArgAttrs {
			in.Call.ArgAttrs[i] = attrs.Without(isNotABI)
		}
	}
	if !hasPad {
		f.Extras = nil
	}
}

func stripCosts(f *ir.Function) { f.Suffix = f.Attrs().Without(compose.SetsCosts) }

func stripInlineHints(f *ir.Function) {
	isHint := func(word string) bool { return word == "noinline" }
	f.Suffix = f.Suffix.Without(isHint)
	for in := range f.Instrs() {
		if in.Call != nil {
			in.Call.Attrs = in.Call.Attrs.Without(isHint)
		}
	}
}

func stripFlags(f *ir.Function) {
	for in := range f.Instrs() {
		if edit.IsPure(in) {
			in.Flags = ""
		}
	}
}

func stripAlignment(f *ir.Function) {
	for in := range f.Instrs() {
		if (in.Op == ir.OpLoad || in.Op == ir.OpStore || in.Op == ir.OpAlloca) && strings.HasPrefix(in.Tail, ", align") {
			in.Tail = ""
		}
	}
}

func stripLinkage(f *ir.Function) {
	linkage := f.Linkage()
	f.Prefix = f.Prefix.Without(func(word string) bool { return word == linkage })
}

// dropDebugValues removes what mentions a value without being a use of it.
func dropDebugValues(f *ir.Function) {
	for _, b := range f.Blocks {
		b.RemoveIf(func(in *ir.Instr) bool { return strings.HasPrefix(in.CalleeName(), "llvm.dbg.") })
		for _, in := range b.Instrs {
			if in.Rare != nil {
				in.Records = nil
			}
		}
	}
}
