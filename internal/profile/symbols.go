package profile

import (
	"crypto/md5" //nolint:gosec // LLVM's choice of hash
	"encoding/binary"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"weighbridge/internal/ir"
)

// GUID returns the number by which a value profile knows a name: the low half of its MD5.
func GUID(name string) uint64 {
	sum := md5.Sum([]byte(strings.TrimPrefix(name, "\x01"))) //nolint:gosec // as above
	return binary.LittleEndian.Uint64(sum[:])
}

// Symbols translates between the GUIDs in a module's value profiles and its symbols.
//
// A profile knows a local symbol by its file too, as "main.c;helper", and a pass can make a symbol
// local. So counts and bounds use the GUID of the bare name, and only claims have the profile's spelling.
// The tables are made when first needed. It is safe for concurrent use.
type Symbols struct {
	module   *ir.Module
	once     sync.Once
	file     string
	names    map[uint64]string // by any spelling
	spelling map[uint64]uint64 // by the GUID of the bare name
}

// NewSymbols returns those of a module, which must not change while they are in use.
func NewSymbols(m *ir.Module) *Symbols { return &Symbols{module: m} }

const (
	sourceFilename = "source_filename"
	// unnamedFile is the source file of a module that names none. Left so, LLVM would take the name of the file that it reads.
	unnamedFile = "module"
	// firstWithSemicolon is the first LLVM to write "file;name". Later ones still read "file:name".
	firstWithSemicolon = 18
)

var clangVersion = regexp.MustCompile(`clang version (\d+)`)

func (s *Symbols) build() {
	s.names, s.spelling, s.file = map[uint64]string{}, map[uint64]uint64{}, sourceFileOf(s.module)
	separator := ":"
	if ident := s.module.Named("llvm.ident"); ident != nil && len(ident.Nodes) > 0 {
		if match := clangVersion.FindStringSubmatch(ident.Nodes[0].Text()); match != nil {
			if major, _ := strconv.Atoi(match[1]); major >= firstWithSemicolon {
				separator = ";"
			}
		}
	}
	for _, f := range s.module.Funcs() {
		s.add(f.Name, f.Linkage(), separator, f.Meta.Get("PGOFuncName"))
	}
	for _, g := range s.module.Globals() {
		s.add(g.Name, g.Linkage(), separator, g.Meta.Get("PGOName"))
	}
}

func (s *Symbols) add(name, linkage, separator string, recorded *ir.Node) {
	bare := GUID(name)
	s.names[bare], s.spelling[bare] = name, bare
	var others []string
	if ir.IsLocal(linkage) {
		s.spelling[bare] = GUID(s.localName(name, separator))
		others = append(others, s.localName(name, ";"), s.localName(name, ":"))
	}
	for _, operand := range recorded.Operands() {
		others = append(others, operand.String())
	}
	if stem, _, imported := strings.Cut(name, ".llvm."); imported { // ThinLTO's suffix
		others = append(others, stem)
	}
	for _, other := range others {
		if guid := GUID(other); s.names[guid] == "" {
			s.names[guid] = name
		}
	}
}

func (s *Symbols) localName(name, separator string) string {
	file := s.file
	if file == "" {
		file = unnamedFile
	}
	return file + separator + strings.TrimPrefix(name, "\x01")
}

func sourceFileOf(m *ir.Module) string {
	for _, d := range m.Directives() {
		if text := d.Text(); strings.HasPrefix(text, sourceFilename) {
			return ir.Unquote(text[strings.IndexByte(text, '"') : strings.LastIndexByte(text, '"')+1])
		}
	}
	return ""
}

// Name returns the symbol that a GUID stands for, or "".
func (s *Symbols) Name(guid uint64) string {
	s.once.Do(s.build)
	return s.names[guid]
}

// Spelling returns a value as a claim writes it.
func (s *Symbols) Spelling(kind ValueKind, value uint64) uint64 {
	if !kind.NamesSymbols() {
		return value
	}
	s.once.Do(s.build)
	if spelled, found := s.spelling[value]; found {
		return spelled
	}
	return value
}

// Read returns a claim with its values as counts and bounds have them in m, which is a version of the symbols' module.
// A run cannot tell apart the symbols that m does not define, so if it is for one they are all Outside.
func (s *Symbols) Read(m *ir.Module, claim *CallClaim, forRun bool) *CallClaim {
	if claim.Kind == NoValues || claim.Kind == EdgeValues {
		return claim
	}
	read := *claim
	read.Values = nil
	for _, v := range claim.Values {
		v.Value = s.value(m, claim.Kind, v.Value, forRun)
		if i := slices.Index(read.Named(), v.Value); i >= 0 {
			read.Values[i].Count = Sum([]uint64{read.Values[i].Count, v.Count})
		} else {
			read.Values = append(read.Values, v)
		}
	}
	return &read
}

func (s *Symbols) value(m *ir.Module, kind ValueKind, written uint64, forRun bool) uint64 {
	if kind == SizeValues {
		return SizeRange(written)
	}
	name := Aliasee(m, s.Name(written))
	switch {
	case forRun && !DefinesSymbol(m, name):
		return Outside
	case name == "":
		return written
	}
	return GUID(name)
}

// Aliasee returns the symbol that a name stands for in m, which is itself unless it is an alias.
func Aliasee(m *ir.Module, name string) string {
	const longestChain = 8
	for range longestChain {
		g := m.Global(name)
		if g == nil || g.Keyword != "alias" || g.Init == nil || g.Init.Kind != ir.GlobalConst {
			break
		}
		name = g.Init.Name
	}
	return name
}

// DefinesSymbol reports whether a run of m has its own copy of a function or a variable.
func DefinesSymbol(m *ir.Module, name string) bool {
	if f := m.Func(name); f != nil {
		return f.Defined
	}
	g := m.Global(name)
	return g != nil && g.Init != nil && g.Linkage() != "available_externally"
}

// pinNames lets LLVM find the local functions that some claims name: by the module's file, and
// at link time, when that is another, by their metadata. It edits m's definitions, which must not be shared.
func (s *Symbols) pinNames(m *ir.Module, named map[uint64]bool) {
	for guid, isTarget := range named {
		if !isTarget {
			continue
		}
		f := m.Func(s.Name(guid))
		if f == nil || !f.Defined || guid == GUID(f.Name) {
			continue
		}
		if sourceFileOf(m) == "" {
			m.SetSourceFilename(unnamedFile)
		}
		for _, separator := range []string{";", ":"} {
			if name := s.localName(f.Name, separator); GUID(name) == guid {
				f.SetMeta(nil, "PGOFuncName", ir.NewNode("!{!"+ir.QuoteString(name)+"}"))
			}
		}
	}
}
