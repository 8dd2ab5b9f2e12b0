package ir

import (
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
)

// Node is a metadata node. It is immutable, and kept as text.
type Node struct {
	number int // -1 if it was written in place or made by NewNode
	text   string
	scope  *Scope  // resolves the numbers in text; nil if made by NewNode
	refs   []*Node // what the holes in text stand for

	replaced atomic.Bool               // a later text gave its number to another
	operands atomic.Pointer[[]Operand] // of a profile, which each version of a function asks for again
}

// NodeHole stands for another node in the text given to NewNode.
const NodeHole = "!?"

// NewNode makes a node, such as `!{!"branch_weights", i32 1, i32 2}` or
// `distinct !{!?, !?}`. Each [NodeHole] stands for the next of refs, and a nil
// ref for the node itself. The node gets its number when a module is printed.
func NewNode(text string, refs ...*Node) *Node {
	node := &Node{number: -1, text: text, refs: slices.Clone(refs)}
	for i, ref := range refs {
		if ref == nil {
			node.refs[i] = node
		}
	}
	return node
}

// Type returns the metadata type.
func (n *Node) Type() *Type { return Metadata }

// Text returns the node as written after "!7 = ".
func (n *Node) Text() string { return n.text }

// Distinct reports whether the node is distinct from all others with its operands.
func (n *Node) Distinct() bool { return strings.HasPrefix(n.text, "distinct") }

// Kind returns the name of a specialised node, such as "DILocation", or "" for a tuple.
func (n *Node) Kind() string {
	_, rest, _ := strings.Cut(n.text, "!")
	return strings.TrimSpace(rest[:max(0, strings.IndexAny(rest, "({"))])
}

func (n *Node) numbered(ref string) *Node {
	if n.scope == nil || len(ref) < 2 || ref[0] != '!' || !isDigit(ref[1]) {
		return nil
	}
	number, err := strconv.Atoi(ref[1:])
	if err != nil {
		return nil
	}
	return n.scope.Node(number)
}

// Operand is an element of a tuple, or a field of a specialised node.
type Operand struct {
	Name string // of a field
	Text string // `i32 7`, `!"name"`, `!12`, `null`
	Node *Node  // set if the operand is a node
}

// String returns the bytes of a string operand, and the text of any other.
func (o Operand) String() string {
	if text := strings.TrimPrefix(o.Text, "!"); strings.HasPrefix(text, `"`) {
		return Unquote(text)
	}
	return o.Text
}

// IsString reports whether the operand is a metadata string.
func (o Operand) IsString() bool { return strings.HasPrefix(o.Text, `!"`) }

// Uint returns the unsigned value of an integer operand: `i32 -1` is 4294967295.
func (o Operand) Uint() (uint64, bool) {
	words := strings.Fields(o.Text)
	bits := 64
	if len(words) == 2 {
		if bits, _ = strconv.Atoi(strings.TrimPrefix(words[0], "i")); bits < 1 {
			return 0, false
		}
	} else if len(words) != 1 {
		return 0, false
	}
	c := parseInteger(Int(min(bits, 64)), words[len(words)-1])
	if c == nil {
		return 0, false
	}
	return c.Bits, true
}

// Operands returns the node's operands. A nil node has none. They are only to be read.
func (n *Node) Operands() []Operand {
	if n == nil {
		return nil
	}
	if kept := n.operands.Load(); kept != nil {
		return *kept
	}
	operands := slices.Clip(n.readOperands())
	if strings.HasPrefix(n.text, `!{!"`) && strings.Count(n.text, "!") == 2 {
		n.operands.Store(&operands)
	}
	return operands
}

func (n *Node) readOperands() (operands []Operand) {
	var current Operand
	lex := lexer{text: n.text}
	depth, start, hole, firstHole := 0, -1, 0, 0
	for lex.next(); lex.kind != endToken && lex.kind != badToken; lex.next() {
		closes := lex.kind == '}' || lex.kind == ')' || lex.kind == ']' || lex.kind == '>'
		switch {
		case depth == 1 && (closes || lex.kind == ','):
			if start >= 0 {
				current.Text = n.text[start:lex.previousEnd]
				current.Node = n.operandNode(current.Text, n.refs[min(firstHole, len(n.refs)):min(hole, len(n.refs))])
				operands = append(operands, current)
			}
			current, start, firstHole = Operand{}, -1, hole
		case depth == 1 && start < 0 && lex.kind == labelToken:
			current.Name = n.text[lex.start : lex.end-1]
		case depth == 1 && start < 0:
			start = lex.start
		}
		switch {
		case lex.kind == '{' || lex.kind == '(' || lex.kind == '[' || lex.kind == '<':
			depth++
		case closes:
			depth--
		case lex.kind == '?':
			hole++
		}
	}
	return operands
}

func (n *Node) operandNode(text string, refs []*Node) *Node {
	switch {
	case len(text) < 2 || text[0] != '!' || text[1] == '"':
		return nil
	case text == NodeHole && len(refs) == 1:
		return refs[0]
	case isDigit(text[1]):
		return n.numbered(text)
	}
	return &Node{number: -1, text: text, scope: n.scope, refs: refs}
}

// Field returns the named field of a specialised node; its Text is empty if there is none.
func (n *Node) Field(name string) Operand {
	for _, operand := range n.Operands() {
		if operand.Name == name {
			return operand
		}
	}
	return Operand{}
}

// Attachment is metadata on an instruction, a function or a global: !prof !3.
type Attachment struct {
	Kind string // without the !
	Node *Node
}

// Attachments lists attachments in the order they are printed.
type Attachments []Attachment

// Get returns the node of the given kind, or nil.
func (a Attachments) Get(kind string) *Node {
	for _, attachment := range a {
		if attachment.Kind == kind {
			return attachment.Node
		}
	}
	return nil
}

// With returns a copy in which kind has the given node, or is absent if node is nil.
func (a Attachments) With(kind string, node *Node) Attachments {
	at := slices.IndexFunc(a, func(x Attachment) bool { return x.Kind == kind })
	a = slices.Clone(a)
	switch {
	case at >= 0 && node == nil:
		return slices.Delete(a, at, at+1)
	case at >= 0:
		a[at].Node = node
		return a
	case node == nil:
		return a
	}
	at = slices.IndexFunc(a, func(x Attachment) bool { return printRank(x.Kind) > printRank(kind) })
	if at < 0 {
		at = len(a)
	}
	return slices.Insert(a, at, Attachment{kind, node})
}

// printRank follows LLVM, which prints !dbg, !tbaa and !prof before all other kinds.
func printRank(kind string) int {
	if rank := slices.Index([]string{"dbg", "tbaa", "prof"}, kind); rank >= 0 {
		return rank
	}
	return 3
}
