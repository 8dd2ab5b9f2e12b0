package ir

import (
	"strconv"
	"strings"
	"sync"
)

// Scope holds what a module's text refers to by name or number, other than
// globals: types, comdats, attribute groups and metadata. It only grows, and
// is safe for concurrent use.
type Scope struct {
	mu       sync.RWMutex
	types    map[string]*Type
	typeText map[string]string // the text after "type"
	comdats  map[string]string // the selection kind
	groups   map[int]Words
	expanded map[Words]Words // what Expand has given since a group was last redefined
	nodes    map[int]*Node
	spaces   map[string]int // the address spaces that the data layout names
	typed    bool           // pointers are written i8*, as up to LLVM 14
	grown    bool           // it holds more than the first text defined
	memos    sync.Pool      // of *memo
}

func newScope() *Scope {
	return &Scope{
		types: map[string]*Type{}, typeText: map[string]string{}, comdats: map[string]string{},
		groups: map[int]Words{}, expanded: map[Words]Words{}, nodes: map[int]*Node{}, spaces: map[string]int{},
	}
}

func lookUp[K comparable, V any](s *Scope, table map[K]V, key K) (V, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	value, found := table[key]
	return value, found
}

func define[K comparable, V any](s *Scope, table map[K]V, key K, value V) {
	s.mu.Lock()
	defer s.mu.Unlock()
	table[key] = value
}

// Type returns the named type, or nil.
func (s *Scope) Type(name string) *Type {
	t, _ := lookUp(s, s.types, name)
	return t
}

// Node returns the metadata node of the given number, or nil.
func (s *Scope) Node(number int) *Node {
	node, _ := lookUp(s, s.nodes, number)
	return node
}

// nameAddrSpaces notes the spaces of a data layout: A5 makes "A" stand for 5, and p1(global):64:64 "global" for 1.
func (s *Scope) nameAddrSpaces(dataLayout string) {
	for part := range strings.SplitSeq(dataLayout, "-") {
		number, name, named := strings.Cut(strings.TrimLeft(part, "AGPp"), "(")
		if space, err := strconv.Atoi(number); err == nil && named {
			name, _, _ = strings.Cut(name, ")")
			define(s, s.spaces, name, space)
		} else if err == nil {
			define(s, s.spaces, part[:1], space)
		}
	}
}

// addrSpace returns the space that the operand of addrspace(...) stands for: a number, or a name in quotes.
func (s *Scope) addrSpace(operand string) int {
	space, err := strconv.Atoi(operand)
	if err != nil && operand != "" {
		space, _ = lookUp(s, s.spaces, Unquote(operand))
	}
	return space
}

// TypedPointers reports whether the text writes pointers as i8*.
func (s *Scope) TypedPointers() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.typed
}

func (s *Scope) extended() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.grown
}

func (s *Scope) hasTypes() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.typeText) > 0
}

// PointerTo returns the type of a pointer to elem, as the scope's text writes it.
func (s *Scope) PointerTo(elem *Type, addrSpace int) *Type {
	return pointerTo(elem, addrSpace, s.TypedPointers())
}

func pointerTo(elem *Type, addrSpace int, typed bool) *Type {
	switch {
	case typed:
		return &Type{Kind: PointerKind, Elem: elem, AddrSpace: addrSpace}
	case addrSpace != 0:
		return &Type{Kind: PointerKind, AddrSpace: addrSpace}
	}
	return Ptr
}

// Expand replaces each #N by the attributes of that group.
func (s *Scope) Expand(words Words) Words {
	if s == nil || !strings.Contains(string(words), "#") {
		return words
	}
	expanded, known := lookUp(s, s.expanded, words)
	if known {
		return expanded
	}
	complete := true
	for word := range words.All() {
		more := Words(word)
		if number, err := strconv.Atoi(word[1:]); err == nil && word[0] == '#' {
			more, known = lookUp(s, s.groups, number)
			complete = complete && known
		}
		expanded = expanded.With(more)
	}
	if complete {
		define(s, s.expanded, cloned(words), cloned(expanded))
	}
	return expanded
}

func (s *Scope) forgetExpansions() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.expanded)
}

// ParseType reads a type, such as the operand of byval(...).
func (s *Scope) ParseType(text string) (t *Type, err error) {
	defer catch(&err)
	p := newParser(s, excerpt{file: "type", line: 1, text: text}, 0)
	t = p.parseType()
	p.expect(endToken, "the end of the type")
	return t, nil
}
