package record

import (
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// differ turns dumps into deltas. Each dump numbers its metadata and attribute
// groups afresh, so entities are compared by what those numbers stand for.
type differ struct {
	seed     maphash.Seed
	entities map[entityName]uint64
	fixed    map[string]string
	groups   map[string]int
	nodes    map[uint64]int // lasting numbers, by content
	nextNode int
}

func newDiffer() *differ {
	return &differ{
		seed: maphash.MakeSeed(), entities: map[entityName]uint64{}, fixed: map[string]string{},
		groups: map[string]int{}, nodes: map[uint64]int{},
	}
}

// comparison is the work on one dump.
type comparison struct {
	*differ
	dump     *dump
	contents map[int]nodeContent
	numbers  map[int]int // from the dump's to ours
	unsent   []int
	shared   strings.Builder
}

type nodeContent struct {
	hash uint64
	// unique is set if the node reaches a distinct one that its text does not identify, such as a loop or an alias scope.
	unique bool
}

// diff returns what d changes. If only is not nil, it picks the entities that may change, and none is removed.
func (x *differ) diff(d *dump, only func(entity) bool) delta {
	var change delta
	// Types without a name go by number. When those shift, no earlier text can be kept.
	if len(x.entities) == 0 || slices.ContainsFunc(d.order, func(name string) bool { return x.fixed[name] != "" && x.fixed[name] != d.fixed[name] }) {
		*x, only, change.fresh = *newDiffer(), nil, true
	}
	c := &comparison{differ: x, dump: d, contents: map[int]nodeContent{}, numbers: map[int]int{}}
	if change.fresh {
		c.shared.WriteString(d.heading)
	}
	for _, name := range d.order {
		if x.fixed[name] == "" {
			x.fixed[strings.Clone(name)] = strings.Clone(d.fixed[name])
			c.shared.WriteString(d.fixed[name])
		}
	}
	var definitions strings.Builder
	gone := maps.Clone(x.entities)
	for _, e := range d.entities {
		delete(gone, e.entityName)
		old, known := x.entities[e.entityName]
		now := c.content(e.text, c.node).hash
		if old == now || known && only != nil && !only(e) {
			continue
		}
		x.entities[entityName{strings.Clone(e.name), e.isNamedNode}] = now
		if text := c.renumber(e.text); e.kind == definitionEntity {
			definitions.WriteString(text)
		} else {
			c.shared.WriteString(text)
		}
	}
	c.defineNodes()
	if only == nil {
		change.removed = c.remove(gone)
	}
	change.shared, change.definitions = c.shared.String(), definitions.String()
	return change
}

func (c *comparison) remove(gone map[entityName]uint64) []string {
	var names []string
	for e := range gone {
		if !e.isNamedNode {
			names = append(names, e.name)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		delete(c.entities, entityName{name: name})
	}
	return names
}

// content hashes text, with each number replaced by what it stands for.
func (c *comparison) content(text string, node func(int) nodeContent) nodeContent {
	var h maphash.Hash
	h.SetSeed(c.seed)
	unique := false
	visitNumbers(text, func(plain string) { h.WriteString(plain) }, func(sigil byte, number int) {
		if sigil == '#' {
			h.WriteString(c.dump.groups[number])
			return
		}
		part := node(number)
		maphash.WriteComparable(&h, part.hash)
		unique = unique || part.unique
	})
	return nodeContent{h.Sum64(), unique}
}

func (c *comparison) node(number int) nodeContent {
	if content, found := c.contents[number]; found {
		return content
	}
	c.contents[number] = nodeContent{} // what a node that refers to itself sees
	text, distinct := strings.CutPrefix(c.dump.nodes[number], "distinct ")
	kind, _, _ := strings.Cut(text, "(")
	operand := c.node
	switch kind {
	case "!DICompileUnit", "!DISubprogram", "!DICompositeType", "!DIGlobalVariable":
		// Every cycle of debug information passes through these, and their name and place identify them.
		distinct, operand = false, func(number int) nodeContent {
			if strings.HasPrefix(c.dump.nodes[number], "!DIFile(") {
				return c.node(number)
			}
			return nodeContent{}
		}
	case "!DILexicalBlock", "!DILexicalBlockFile", "!DILocation":
		distinct = false
	}
	content := c.content(c.dump.nodes[number], operand)
	content.unique = content.unique || distinct
	c.contents[number] = content
	return content
}

// renumber returns text with lasting numbers.
func (c *comparison) renumber(text string) string {
	var out strings.Builder
	visitNumbers(text, func(plain string) { out.WriteString(plain) }, func(sigil byte, number int) {
		out.WriteByte(sigil)
		if sigil == '#' {
			out.WriteString(strconv.Itoa(c.groupNumber(c.dump.groups[number])))
		} else {
			out.WriteString(strconv.Itoa(c.nodeNumber(number)))
		}
	})
	return out.String()
}

func (c *comparison) groupNumber(text string) int {
	number, found := c.groups[text]
	if !found {
		number = len(c.groups)
		c.groups[strings.Clone(text)] = number
		fmt.Fprintf(&c.shared, "attributes #%d = %s", number, text)
	}
	return number
}

func (c *comparison) nodeNumber(inDump int) int {
	if number, found := c.numbers[inDump]; found {
		return number
	}
	content := c.node(inDump)
	number, found := c.nodes[content.hash]
	if !found {
		number, c.unsent = c.nextNode, append(c.unsent, inDump)
		if c.nextNode++; !content.unique {
			c.nodes[content.hash] = number
		}
	}
	c.numbers[inDump] = number
	return number
}

func (c *comparison) defineNodes() {
	for i := 0; i < len(c.unsent); i++ {
		text := c.renumber(c.dump.nodes[c.unsent[i]])
		fmt.Fprintf(&c.shared, "!%d = %s", c.numbers[c.unsent[i]], text)
	}
}
