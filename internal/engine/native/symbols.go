package native

import (
	"strconv"
	"strings"
	"sync"

	"weighbridge/internal/ir"
)

// class is what kind of thing a symbol stands for.
type class uint8

const (
	library class = iota // only declared: it has no symbol of ours
	code
	data
	threadData
)

// binding is how a module holds a name. Code that was built against one binding is wrong for another.
type binding struct {
	name     string
	class    class
	exported bool // libraries may use it, so it keeps its name
	weak     bool
}

// symbol is the place of a function's stub or of a variable. It outlives the
// modules that define it, so that addresses stay the same from version to version.
type symbol struct {
	binding
	linkName string // unquoted, in the IR that we build
	slot     int    // of code: its index in the jump table

	size, align int64 // of data: the greatest in any module so far
	writable    bool  // of data: not constant in some module so far
}

func (s *symbol) ref() string { return "@" + ir.Quote(s.linkName) }

func (s *symbol) counters() string { return "@wb.count." + strconv.Itoa(s.slot) }

// symbolTable holds every symbol so far, in the order of their addresses.
type symbolTable struct {
	code, data []*symbol
	byBinding  map[binding]*symbol
	current    map[string]*symbol // the latest binding of each name
	revision   int                // counts the places that have changed, so that programs which hold them are out of date

	mu     sync.Mutex // translators number labels in parallel
	labels map[[2]string]int
}

func newSymbolTable() *symbolTable {
	return &symbolTable{byBinding: map[binding]*symbol{}, current: map[string]*symbol{}, labels: map[[2]string]int{}}
}

// bind makes b the binding of its name. A local symbol is renamed, or it would
// capture what libraries mean by that name, unless assembly may spell it out.
func (t *symbolTable) bind(b binding, spelledOut bool) {
	s := t.byBinding[b]
	if s == nil {
		s = &symbol{binding: b, linkName: b.name}
		if b.class != library && !b.exported && !spelledOut {
			s.linkName = "wb." + strconv.Itoa(len(t.byBinding))
		} else if b == (binding{name: clockName}) {
			s.linkName = delayedClockName
		}
		t.byBinding[b] = s
		switch b.class {
		case code:
			s.slot, t.code = len(t.code), append(t.code, s)
		case data, threadData:
			t.data = append(t.data, s)
		}
	}
	t.current[b.name] = s
}

// label returns the number that stands for a block's address. A real address
// would tie the variable that holds it to one version of the function.
func (t *symbolTable) label(function, block string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	key := [2]string{function, block}
	if t.labels[key] == 0 {
		t.labels[key] = len(t.labels) + 1
	}
	return t.labels[key]
}

// bindingOf returns how m holds a name, and whether it does.
func bindingOf(m *ir.Module, name string) (binding, bool) {
	b := binding{name: name}
	var linkage string
	if f := m.Func(name); f != nil {
		if !f.Defined {
			return b, true
		}
		b.class, linkage = code, f.Linkage()
	} else if g := m.Global(name); g != nil {
		if linkage = g.Linkage(); g.Init == nil || linkage == "available_externally" {
			return b, true
		}
		b.class = classOf(m, g)
	} else {
		return b, false
	}
	// Each user of an inline function has its own copy, so ours can be local, and
	// must be: a pass may delete it. An inline variable has one home in a process.
	discardable := linkage == "available_externally" || strings.HasPrefix(linkage, "linkonce")
	numbered := strings.Trim(name, "0123456789") == ""
	b.exported = name == "main" || !ir.IsLocal(linkage) && !numbered && (b.class != code || !discardable)
	b.weak = b.exported && linkage != "external" && linkage != "appending"
	return b, true
}

// classOf follows aliases to the function or variable behind g.
func classOf(m *ir.Module, g *ir.Global) class {
	for seen := map[*ir.Global]bool{}; g.Keyword == "alias" && !seen[g]; {
		seen[g] = true
		name := firstName(g.Init)
		if m.Func(name) != nil {
			return code
		}
		if next := m.Global(name); next != nil {
			g = next
		}
	}
	switch {
	case g.Keyword == "ifunc":
		return code
	case g.Prefix.Has("thread_local"):
		return threadData
	}
	return data
}

// firstName returns the first global that a constant mentions.
func firstName(c *ir.Const) (name string) {
	if c != nil {
		c.Walk(func(c *ir.Const) {
			if name == "" && c.Kind == ir.GlobalConst {
				name = c.Name
			}
		})
	}
	return name
}

// usedNames returns the names that are marked `used`, which assembly may spell out.
func usedNames(m *ir.Module) map[string]bool {
	names := map[string]bool{}
	for _, list := range []string{"llvm.used", "llvm.compiler.used"} {
		if g := m.Global(list); g != nil && g.Init != nil {
			for _, elem := range g.Init.Elems {
				names[firstName(elem)] = true
			}
		}
	}
	return names
}
