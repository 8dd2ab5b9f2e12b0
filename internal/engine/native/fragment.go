package native

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
)

// fragment is IR text for a function or an initialiser, with all that it needs to stand alone.
type fragment struct {
	text  string
	needs []need
	uses  []string // the names of the module that it mentions

	sensitive bool // see engine.Result
}

// need is a type definition or a declaration.
type need struct{ name, text string } // name is "%T" or "@f"

type fingerprint [sha256.Size]byte

// fingerprint is the same for two fragments that build to the same thing.
func (f *fragment) fingerprint() fingerprint {
	hash := sha256.New()
	hash.Write([]byte(f.text))
	for _, n := range f.needs {
		hash.Write([]byte(n.text))
	}
	return fingerprint(hash.Sum(nil))
}

// symbol names the body that has this fingerprint.
func (f fingerprint) symbol() string { return fmt.Sprintf("@wb.body.%x", f[:10]) }

// needSet is the head of one file of IR.
type needSet struct {
	texts map[string]string
	order []need
}

// admits reports whether the needs agree with those in the set.
func (s *needSet) admits(needs []need) bool {
	for _, n := range needs {
		if text, found := s.texts[n.name]; found && text != n.text {
			return false
		}
	}
	return true
}

// add adds the needs whose names are new.
func (s *needSet) add(needs ...need) {
	if s.texts == nil {
		s.texts = map[string]string{}
	}
	for _, n := range needs {
		if _, found := s.texts[n.name]; !found {
			s.texts[n.name], s.order = n.text, append(s.order, n)
		}
	}
}

// write prints the types, which must be whole before anything uses them, then the declarations.
func (s *needSet) write(out *strings.Builder) {
	for _, sigil := range []byte("%@") {
		for _, n := range s.order {
			if n.name[0] == sigil {
				out.WriteString(n.text)
			}
		}
	}
}

// writer builds a fragment. It renames globals and gathers needs on the printed
// text, which reaches every form of IR, also those that package ir only carries along.
type writer struct {
	target  target
	symbols *symbolTable
	module  *ir.Module
	scope   *ir.Scope

	out   strings.Builder
	needs needSet
	uses  []string
	refs  map[string]string // from "@name" as printed to its symbol's
	err   error

	readsAddress bool
}

func (p *planner) newWriter(m *ir.Module, scope *ir.Scope) *writer {
	return &writer{target: p.target, symbols: p.symbols, module: m, scope: scope, refs: map[string]string{}}
}

func (w *writer) fragment() fragment {
	return fragment{text: w.out.String(), needs: w.needs.order, uses: w.uses, sensitive: w.readsAddress || slices.ContainsFunc(w.uses, readsChance)}
}

// raw writes text of our own.
func (w *writer) raw(format string, args ...any) { fmt.Fprintf(&w.out, format, args...) }

// put is raw for what is written thousands of times.
func (w *writer) put(parts ...string) {
	for _, part := range parts {
		w.out.WriteString(part)
	}
}

// copy writes text of the module.
func (w *writer) copy(text string) {
	const blockAddress = "blockaddress("
	for {
		before, token, after := nextName(text)
		switch {
		case token == "":
			w.out.WriteString(text)
			return
		case token[0] == '%':
			w.needType(w.scope, token)
		case strings.HasSuffix(before, blockAddress):
			_, block, rest := nextName(after)
			before, after = strings.TrimSuffix(before, blockAddress), strings.TrimPrefix(rest, ")")
			token = fmt.Sprintf("inttoptr (i64 %d to %s)", w.symbols.label(unquote(token), unquote(block)), w.target.pointerTo("i8"))
		default:
			token = w.needGlobal(token)
		}
		w.out.WriteString(before)
		w.out.WriteString(token)
		text = after
	}
}

// needType adds the definition of a named type. The name of a value adds nothing, or something harmless.
func (w *writer) needType(scope *ir.Scope, token string) {
	t := scope.Type(unquote(token))
	if t == nil || w.needs.texts[token] != "" {
		return
	}
	body := "opaque"
	if !t.Opaque {
		literal := *t
		literal.Name = ""
		body = literal.String()
	}
	w.needs.add(need{token, token + " = type " + body + "\n"})
	w.needTypesIn(scope, body)
}

func (w *writer) needTypesIn(scope *ir.Scope, text string) {
	for _, token, rest := nextName(text); token != ""; _, token, rest = nextName(rest) {
		if token[0] == '%' {
			w.needType(scope, token)
		}
	}
}

// needGlobal declares a global, and returns the spelling of its symbol.
func (w *writer) needGlobal(token string) string {
	if ref, found := w.refs[token]; found {
		return ref
	}
	name := unquote(token)
	f, g := w.module.Func(name), w.module.Global(name)
	if f == nil && g == nil {
		if !strings.HasPrefix(name, "llvm.") { // LLVM declares intrinsics by itself
			w.err = &engine.Unresolved{Symbol: name}
		}
		return token
	}
	s := w.symbols.current[name]
	var text string
	var scope *ir.Scope
	if f != nil {
		text, scope = declareFunction(s, f), f.Scope
	} else {
		text, scope = declareGlobal(s, g), g.Scope
	}
	w.refs[token], w.uses = s.ref(), append(w.uses, name)
	w.needs.add(need{s.ref(), text})
	w.needTypesIn(scope, text)
	return s.ref()
}

func declareFunction(s *symbol, f *ir.Function) string {
	params := make([]string, len(f.Params))
	for i, p := range f.Params {
		params[i] = string(ir.Words(p.Typ.String()).With(paramAttrs(p.Attrs)))
	}
	text := "declare " + reach(s, f.Linkage()) + signature(f, s.ref(), params)
	if s.class == library && f.Attrs().Has("returns_twice") {
		text += " returns_twice"
	}
	return text + "\n"
}

// signature spells a function's calling convention, result, name and parameters.
func signature(f *ir.Function, ref string, params []string) string {
	if f.Variadic {
		params = append(params, "...")
	}
	result := f.Prefix.Without(describesSymbolOrResult).With(ir.Words(f.Result.String()))
	return string(result) + " " + ref + "(" + strings.Join(params, ", ") + ")"
}

func declareGlobal(s *symbol, g *ir.Global) string {
	if g.Elem.Kind == ir.FuncKind {
		params := make([]string, len(g.Elem.Fields))
		for i, t := range g.Elem.Fields {
			params[i] = t.String()
		}
		return "declare " + reach(s, "") + signature(&ir.Function{Result: g.Elem.Elem, Variadic: g.Elem.Variadic}, s.ref(), params) + "\n"
	}
	linkage := reach(s, g.Linkage())
	if linkage != "extern_weak " {
		linkage = "external " + linkage
	}
	return fmt.Sprintf("%s = %s%sglobal %s\n", s.ref(), linkage, placement(g), g.Elem)
}

// reach returns the words that tell a user of a symbol where it may be.
func reach(s *symbol, linkage string) string {
	switch {
	case s.class != library:
		return "dso_local "
	case linkage == "extern_weak":
		return "extern_weak "
	}
	return ""
}

// placement returns a variable's thread_local and addrspace words. The code generator picks the model.
func placement(g *ir.Global) (words string) {
	if g.Prefix.Has("thread_local") {
		words = "thread_local "
	}
	if space, found := g.Prefix.Value("addrspace"); found {
		words += "addrspace(" + space + ") "
	}
	return words
}

// nextName cuts text around the first @name or %name outside a string.
func nextName(text string) (before, token, after string) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = endOfString(text, i) - 1
		case '@', '%':
			end := i + 1
			if end < len(text) && text[end] == '"' {
				end = endOfString(text, end)
			} else {
				for end < len(text) && isNameByte(text[end]) {
					end++
				}
			}
			return text[:i], text[i:end], text[end:]
		}
	}
	return text, "", ""
}

func endOfString(text string, quote int) int {
	if n := strings.IndexByte(text[quote+1:], '"'); n >= 0 {
		return quote + n + 2
	}
	return len(text)
}

func isNameByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '.' || c == '_' || c == '$' || c == '-'
}

// unquote returns the name in a token such as @"a\20b".
func unquote(token string) string { return ir.Unquote(token[min(1, len(token)):]) }
