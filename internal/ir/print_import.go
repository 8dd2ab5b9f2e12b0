package ir

import (
	"strconv"
	"strings"
)

// importer gives a printed module the types, comdats, attribute groups and
// metadata that its text uses and its layout does not already define.
type importer struct {
	home *Scope // whose numbers stand; nil in a compacted module

	types, comdats, groups strings.Builder
	defined                map[entityKey]bool // types, comdats and named metadata
	homeNodes, homeGroups  map[int]bool
	nextNode, nextGroup    int
	groupNumbers           map[Words]string
	nodeNumbers            map[*Node]string
	leafNumbers            map[string]string // equal new nodes share a number
	symbolNumbers          map[string]string
	queue                  []*Node // numbered, but not yet defined
}

func newImporter(m *Module) *importer {
	x := &importer{
		defined: map[entityKey]bool{}, homeNodes: map[int]bool{}, homeGroups: map[int]bool{},
		groupNumbers: map[Words]string{}, nodeNumbers: map[*Node]string{},
		leafNumbers: map[string]string{}, symbolNumbers: map[string]string{},
	}
	if m.layout != nil {
		x.home = m.Scope
	}
	for _, e := range m.layout {
		switch e.kind {
		case typeEntity, comdatEntity:
			x.defined[entityKey{e.kind, e.name}] = true
		case nodeEntity:
			x.homeNodes[e.number], x.nextNode = true, max(x.nextNode, e.number+1)
		case groupEntity:
			x.homeGroups[e.number], x.nextGroup = true, max(x.nextGroup, e.number+1)
		}
	}
	return x
}

// definesAllOf reports whether whatever text of a scope refers to is in the layout, under the same number.
func (x *importer) definesAllOf(scope *Scope) bool {
	return x.home != nil && scope == x.home && !scope.extended()
}

// verbatim copies the text of a symbol that was read in the given scope.
func (x *importer) verbatim(out *strings.Builder, text string, scope *Scope, comdat func() string) {
	if x.definesAllOf(scope) {
		out.WriteString(text)
		return
	}
	x.needComdat(scope, comdat())
	x.relocate(out, text, scope, nil)
}

// draft is text with markers for the nodes that have no number yet.
type draft struct {
	text   string
	marked []*Node
}

// draft returns what render spells from the fields of something in the given scope. It changes nothing, so several may run at once.
func (x *importer) draft(scope *Scope, render func(*writer)) (d draft) {
	isHome := x.definesAllOf(scope)
	w := writer{nodeRef: func(n *Node) string {
		if isHome && x.isHomeNode(n) {
			return "!" + strconv.Itoa(n.number)
		}
		d.marked = append(d.marked, n)
		return string(rune(markerByte)) + strconv.Itoa(len(d.marked)-1)
	}}
	render(&w)
	d.text = w.String()
	return d
}

func (x *importer) isHomeNode(n *Node) bool {
	return n.number >= 0 && n.scope == x.home && x.homeNodes[n.number]
}

// place writes a draft, and numbers its nodes.
func (x *importer) place(out *strings.Builder, scope *Scope, d draft) {
	switch {
	case !x.definesAllOf(scope):
		x.relocate(out, d.text, scope, d.marked)
	case strings.Count(d.text, string(rune(markerByte))) != len(d.marked): // a string holds that byte too
		x.relocate(out, d.text, nil, d.marked)
	default:
		for i, n := range d.marked {
			before, after, _ := strings.Cut(d.text, string(rune(markerByte)))
			out.WriteString(before)
			out.WriteString(x.nodeRef(n))
			d.text = after[len(strconv.Itoa(i)):]
		}
		out.WriteString(d.text)
	}
}

func (x *importer) rendered(out *strings.Builder, scope *Scope, render func(*writer)) {
	x.place(out, scope, x.draft(scope, render))
}

// relocate copies text with its references renumbered. Markers and holes stand for nodes.
func (x *importer) relocate(out *strings.Builder, text string, scope *Scope, nodes []*Node) {
	hasTypes := scope != nil && scope.hasTypes()
	hole := 0
	rewriteRefs(out, text, func(ref string) string {
		switch {
		case ref[0] == '%':
			if hasTypes {
				x.needType(scope, Unquote(ref[1:]))
			}
			return ref
		case ref == NodeHole && hole < len(nodes):
			hole++
			return x.nodeRef(nodes[hole-1])
		case !isDigit(ref[1]):
			return ref
		}
		number, err := strconv.Atoi(ref[1:])
		switch {
		case err != nil:
		case ref[0] == '@' && x.symbolNumbers[ref] != "":
			return x.symbolNumbers[ref]
		case ref[0] == markerByte && number < len(nodes):
			return x.nodeRef(nodes[number])
		case scope == nil:
		case ref[0] == '#' && (scope != x.home || !x.homeGroups[number]):
			return x.groupRef(scope, number)
		case ref[0] == '!':
			if node := scope.Node(number); node != nil {
				return x.nodeRef(node)
			}
		}
		return ref
	})
}

func (x *importer) needType(scope *Scope, name string) {
	body, isType := lookUp(scope, scope.typeText, name)
	if key := (entityKey{typeEntity, name}); isType && !x.defined[key] {
		x.defined[key] = true
		var text strings.Builder
		x.relocate(&text, body, scope, nil)
		x.types.WriteString("%" + Quote(name) + " = type " + text.String() + "\n")
	}
}

func (x *importer) needComdat(scope *Scope, name string) {
	key := entityKey{comdatEntity, name}
	if name == "" || x.defined[key] {
		return
	}
	x.defined[key] = true
	selection := "any"
	if scope != nil {
		if written, known := lookUp(scope, scope.comdats, name); known {
			selection = written
		}
	}
	x.comdats.WriteString("$" + quoteLocal(name, false) + " = comdat " + selection + "\n")
}

func (x *importer) groupRef(scope *Scope, number int) string {
	words, _ := lookUp(scope, scope.groups, number)
	ref, known := x.groupNumbers[words]
	if !known && words != "" {
		ref = "#" + strconv.Itoa(x.nextGroup)
		x.nextGroup++
		x.groupNumbers[words] = ref
		x.groups.WriteString("attributes " + ref + " = { " + string(words) + " }\n")
	}
	return ref
}

func (x *importer) nodeRef(n *Node) string {
	switch {
	case x.isHomeNode(n):
		return "!" + strconv.Itoa(n.number)
	case n.number < 0 && (n.scope != nil || n.Kind() == "DIExpression"):
		var inPlace strings.Builder
		x.relocate(&inPlace, n.text, n.scope, n.refs)
		return inPlace.String()
	}
	isLeaf := n.scope == nil && len(n.refs) == 0 && !n.Distinct()
	ref, known := x.nodeNumbers[n]
	if isLeaf {
		ref, known = x.leafNumbers[n.text]
	}
	if !known {
		ref = "!" + strconv.Itoa(x.nextNode)
		x.nextNode++
		x.nodeNumbers[n], x.queue = ref, append(x.queue, n)
		if isLeaf {
			x.leafNumbers[n.text] = ref
		}
	}
	return ref
}

// nodeDefinitions defines the nodes that were given numbers, and those that they refer to.
func (x *importer) nodeDefinitions() string {
	var out strings.Builder
	for i := 0; i < len(x.queue); i++ {
		n := x.queue[i]
		out.WriteString(x.nodeNumbers[n] + " = ")
		x.relocate(&out, n.text, n.scope, n.refs)
		out.WriteByte('\n')
	}
	return out.String()
}
