package ir

import (
	"io"
	"slices"
	"strconv"
	"strings"
)

// WriteTo writes the module's text.
func (m *Module) WriteTo(w io.Writer) (int64, error) {
	n, err := io.WriteString(w, m.String())
	return int64(n), err
}

// String returns the module's text. What was read and not changed keeps its
// bytes and its place; metadata that is new or from another module gets fresh numbers.
func (m *Module) String() string {
	p := &modulePrinter{module: m, importer: newImporter(m)}
	if p.draftFunctions(); m.layout != nil {
		return p.inPlace()
	}
	text := p.compact()
	if m.trailer != "" && text != "" { // a file of comments alone has gained something
		return m.trailer + "\n" + text
	}
	return m.trailer + text
}

type modulePrinter struct {
	*importer
	module  *Module
	out     strings.Builder
	drafts  map[*Function]draft
	drafted int // bytes
}

func (p *modulePrinter) function(f *Function) {
	if f.verbatim() {
		p.verbatim(&p.out, f.source.text, f.Scope, f.Comdat)
		return
	}
	p.needComdat(f.Scope, f.Comdat())
	p.place(&p.out, f.Scope, p.drafts[f])
}

// draftFunctions spells the functions that were edited, on all cores.
func (p *modulePrinter) draftFunctions() {
	edited := slices.DeleteFunc(p.module.Funcs(), (*Function).verbatim)
	p.drafts = make(map[*Function]draft, len(edited))
	for i, d := range EachFunc(edited, func(f *Function) draft { return p.draft(f.Scope, func(w *writer) { w.function(f) }) }) {
		p.drafts[edited[i]], p.drafted = d, p.drafted+len(d.text)
	}
}

func (p *modulePrinter) global(g *Global) {
	if g.source.text != "" {
		p.verbatim(&p.out, g.source.text, g.Scope, g.Comdat)
		return
	}
	p.needComdat(g.Scope, g.Comdat())
	p.rendered(&p.out, g.Scope, func(w *writer) { w.global(g) })
}

func (p *modulePrinter) namedNode(named *NamedNode) {
	p.rendered(&p.out, nil, func(w *writer) { w.namedNode(named) })
}

// compact prints in LLVM's order. Types come first but are known last, so the rest is printed before them.
func (p *modulePrinter) compact() string {
	m := p.module
	p.closeNumberGaps()
	for _, g := range m.Globals() {
		p.global(g)
		p.out.WriteByte('\n')
	}
	for _, f := range m.Funcs() {
		p.out.WriteByte('\n')
		p.function(f)
		p.out.WriteByte('\n')
	}
	symbols := strings.TrimPrefix(p.out.String(), "\n")
	p.out.Reset()
	for _, named := range m.AllNamed() {
		p.namedNode(named)
		p.out.WriteByte('\n')
	}
	var directives strings.Builder
	for _, d := range m.directives {
		if !d.describesCode() {
			directives.WriteString(d.Text() + "\n")
		}
	}
	nodes := p.nodeDefinitions()
	sections := []string{directives.String(), p.types.String(), p.comdats.String(), symbols, p.groups.String(), p.out.String(), nodes}
	return strings.Join(slices.DeleteFunc(sections, func(s string) bool { return s == "" }), "\n")
}

// closeNumberGaps renumbers @0, @1 and so on, which LLVM wants in order and before 18 without gaps.
func (p *modulePrinter) closeNumberGaps() {
	next := 0
	number := func(name string) {
		if isNumber(name) {
			p.symbolNumbers["@"+name] = "@" + strconv.Itoa(next)
			next++
		}
	}
	for _, g := range p.module.Globals() {
		number(g.Name)
	}
	for _, f := range p.module.Funcs() {
		number(f.Name)
	}
}

func (p *modulePrinter) inPlace() string {
	m := p.module
	placed := map[entityKey]bool{}
	lastFunction, size := len(m.layout)-1, 0
	for i, e := range m.layout {
		size += len(e.source.lead) + len(e.source.text)
		switch e.kind {
		case functionEntity:
			lastFunction = i
			fallthrough
		case globalEntity, namedNodeEntity:
			placed[entityKey{e.kind, e.name}] = true
		}
	}
	p.out.Grow(size + size/16 + p.drafted)
	directives := m.standingDirectives()

	typesAt, globalsDone := -1, false
	for i, e := range m.layout {
		if typesAt < 0 && (e.kind == globalEntity || e.kind == functionEntity) {
			typesAt = p.out.Len()
		}
		if !globalsDone && e.kind == functionEntity {
			p.addedGlobals(placed)
			globalsDone = true
		}
		if e.kind != directiveEntity || directives[e.source.text] {
			p.placedEntity(e)
		}
		if i == lastFunction {
			if typesAt < 0 {
				typesAt = p.out.Len()
			}
			if !globalsDone {
				p.addedGlobals(placed)
			}
			p.addedFunctions(placed)
		}
	}
	p.out.WriteString(m.trailer)
	return p.withAdditions(placed, typesAt)
}

// standingDirectives returns the text of the directives that are still true of a module that has its layout.
func (m *Module) standingDirectives() map[string]bool {
	edited := slices.ContainsFunc(m.layout, func(e entity) bool {
		switch e.kind {
		case functionEntity:
			f := m.Func(e.name)
			return f == nil || f.state == rewritten || f.source != e.source
		case globalEntity:
			g := m.Global(e.name)
			return g == nil || g.source != e.source
		}
		return false
	})
	standing := map[string]bool{}
	for _, d := range m.directives {
		standing[d.Text()] = !edited || !d.describesCode()
	}
	return standing
}

type entityKey struct {
	kind entityKind
	name string
}

func (p *modulePrinter) placedEntity(e entity) {
	m := p.module
	switch e.kind {
	case functionEntity:
		if f := m.Func(e.name); f != nil {
			p.out.WriteString(e.source.lead)
			p.function(f)
		}
	case globalEntity:
		if g := m.Global(e.name); g != nil {
			p.out.WriteString(e.source.lead)
			p.global(g)
		}
	case namedNodeEntity:
		switch named, key := m.Named(e.name), (entityKey{e.kind, e.name}); {
		case named == nil:
		case named.source.text != "":
			p.out.WriteString(e.source.lead + e.source.text)
		case !p.defined[key]: // it may have been read from several lines
			p.defined[key] = true
			p.out.WriteString(e.source.lead)
			p.namedNode(named)
		}
	default:
		p.out.WriteString(e.source.lead)
		p.out.WriteString(e.source.text)
	}
}

func (p *modulePrinter) addedGlobals(placed map[entityKey]bool) {
	for _, g := range p.module.Globals() {
		if !placed[entityKey{globalEntity, g.Name}] {
			atStart := p.out.Len() == 0
			if !atStart {
				p.out.WriteByte('\n')
			}
			if p.global(g); atStart {
				p.out.WriteByte('\n')
			}
		}
	}
}

func (p *modulePrinter) addedFunctions(placed map[entityKey]bool) {
	for _, f := range p.module.Funcs() {
		if !placed[entityKey{functionEntity, f.Name}] {
			p.out.WriteString("\n\n")
			p.function(f)
		}
	}
}

// withAdditions completes the text with the definitions that the layout lacks.
func (p *modulePrinter) withAdditions(placed map[entityKey]bool, typesAt int) string {
	text := p.out.String()
	p.out.Reset()
	for _, named := range p.module.AllNamed() {
		if !placed[entityKey{namedNodeEntity, named.Name}] {
			p.namedNode(named)
			p.out.WriteByte('\n')
		}
	}
	nodes := p.nodeDefinitions()
	if added := p.groups.String() + p.out.String() + nodes; added != "" {
		if !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		text += added
	}
	if added := p.types.String() + p.comdats.String(); added != "" {
		text = text[:typesAt] + "\n" + added + text[typesAt:]
	}
	return text
}
