package ir

// String returns the function's text. Its metadata and attribute groups go by
// the numbers of its Scope, and a node without a number is written in place.
func (f *Function) String() string {
	if f.verbatim() {
		return f.source.text
	}
	var w writer
	w.function(f)
	return w.String()
}

func (f *Function) verbatim() bool { return f.state == asRead && f.source.text != "" }

const usualLineLength = 64

func (w *writer) function(f *Function) {
	switch {
	case f.state != rewritten && f.source.text != "":
		w.patched(f)
	case !f.Defined:
		w.put("declare")
		w.attachments(" ", f.Meta)
		w.signature(f)
	default:
		w.Grow(usualLineLength * f.numInstr)
		w.put("define")
		w.signature(f)
		w.attachments(" ", f.Meta)
		w.put(" {\n")
		for i, b := range f.Blocks {
			w.block(b, i == 0)
		}
		w.put("}")
	}
}

// patched writes the text that f was read from, with the attachments that it has now.
func (w *writer) patched(f *Function) {
	text := f.source.text
	w.Grow(len(text) + len(text)/8)
	w.put(text[:f.header.meta])
	w.attachments(" ", f.Meta)
	copied := f.header.end
	for in := range f.Instrs() {
		w.put(text[copied:in.span.meta])
		w.attachments(", ", in.Meta)
		copied = in.span.end
	}
	w.put(text[copied:])
}

func (w *writer) signature(f *Function) {
	w.words(f.Prefix)
	w.put(" ", f.Result.String(), " @", Quote(f.Name), "(")
	for i, param := range f.Params {
		w.comma(i)
		w.put(param.Typ.String())
		w.words(param.Attrs)
		if f.Defined {
			w.put(" ")
			w.value(param)
		}
	}
	if f.Variadic {
		w.comma(len(f.Params))
		w.put("...")
	}
	w.put(")")
	w.words(f.Suffix)
	for _, extra := range f.Extras {
		w.put(" ", extra.Keyword, " ")
		w.typed(extra.Value)
	}
}

func (w *writer) block(b *Block, first bool) {
	if !first {
		w.put("\n")
	}
	if !first || !b.Unnamed {
		w.put(quoteLocal(b.Name, b.Unnamed), ":\n")
	}
	for _, in := range b.Instrs {
		for _, record := range in.DebugRecords() {
			w.put("    ")
			w.value(record)
			w.put("\n")
		}
		w.put("  ")
		w.instr(in)
		w.attachments(", ", in.Meta)
		w.put("\n")
	}
}

// String returns the global's text, with numbers as in Function.String.
func (g *Global) String() string {
	if g.source.text != "" {
		return g.source.text
	}
	var w writer
	w.global(g)
	return w.String()
}

func (w *writer) global(g *Global) {
	w.put("@", Quote(g.Name), " =")
	w.words(g.Prefix)
	w.put(" ", g.Keyword, " ", g.Elem.String())
	switch {
	case g.Init == nil:
	case g.IsVariable():
		w.put(" ")
		w.constant(g.Init)
	case g.Init.Kind == ExprConst:
		w.put(", ")
		w.constant(g.Init)
	default:
		w.put(", ")
		w.typed(g.Init)
	}
	w.put(g.Tail)
	w.attachments(", ", g.Meta)
	w.words(g.Attrs)
}

func (w *writer) namedNode(named *NamedNode) {
	w.put("!", named.Name, " = !{")
	for i, node := range named.Nodes {
		w.comma(i)
		w.node(node)
	}
	w.put("}")
}
