package verify

import (
	"fmt"
	"strings"
	"sync"

	"weighbridge/internal/ir"
)

// symbols answers questions about a module's names. It is safe for concurrent use.
type symbols struct {
	module *ir.Module
	mu     sync.Mutex
	blocks map[*ir.Function]map[string]bool // filled for functions whose blocks have their address taken
}

// check reports what is wrong in a constant, and in the constants inside it.
func (s *symbols) check(root *ir.Const, report func(format string, args ...any)) {
	root.Walk(func(c *ir.Const) {
		switch c.Kind {
		case ir.GlobalConst:
			if !strings.HasPrefix(c.Name, "llvm.") && s.module.Func(c.Name) == nil && s.module.Global(c.Name) == nil {
				report("@%s is neither defined nor declared", ir.Quote(c.Name))
			}
		case ir.BlockConst:
			if !s.hasBlock(c.Name, c.Block) {
				report("%s names no block", ir.Ref(c))
			}
		case ir.AggregateConst:
			checkMembers(c, report)
		case ir.BytesConst:
			if c.Typ.Kind != ir.ArrayKind || c.Typ.Len != len(c.Name) {
				report("a string of %d bytes is not of type %s", len(c.Name), c.Typ)
			}
		}
	})
}

func checkMembers(c *ir.Const, report func(format string, args ...any)) {
	members := c.Typ.Len
	if c.Typ.Kind == ir.StructKind {
		members = len(c.Typ.Fields)
	}
	if members != len(c.Elems) {
		report("a constant of type %s cannot have %d members", c.Typ, len(c.Elems))
		return
	}
	for i, elem := range c.Elems {
		if !elem.Typ.Equal(c.Typ.Member(i)) {
			report("member %d of a constant of type %s cannot be of type %s", i, c.Typ, elem.Typ)
			return
		}
	}
}

func (s *symbols) hasBlock(function, block string) bool {
	f := s.module.Func(function)
	if f == nil || f.Load() != nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.blocks == nil {
		s.blocks = make(map[*ir.Function]map[string]bool)
	}
	if s.blocks[f] == nil {
		s.blocks[f] = make(map[string]bool, len(f.Blocks))
		for _, b := range f.Blocks {
			s.blocks[f][b.Name] = true
		}
	}
	return s.blocks[f][block]
}

func checkGlobals(s *symbols) (faults Faults) {
	for _, g := range s.module.Globals() {
		report := func(format string, args ...any) {
			faults = append(faults, Fault{File: s.module.File, Symbol: g.Name, Message: fmt.Sprintf(format, args...)})
		}
		if s.module.Func(g.Name) != nil {
			report("a function has the same name")
		}
		if g.Init == nil {
			continue
		}
		s.check(g.Init, report)
		if g.IsVariable() && !g.Init.Typ.Equal(g.Elem) {
			report("the initialiser has type %s, not %s", g.Init.Typ, g.Elem)
		}
	}
	return faults
}

// header checks what a function has outside its body.
func (c *checker) header() {
	if linkage := c.f.Linkage(); !c.f.Defined && linkage != "external" && linkage != "extern_weak" {
		c.fail("a declaration cannot have %s linkage", linkage)
	}
	for _, extra := range c.f.Extras {
		c.symbols.check(extra.Value, c.fail)
	}
	c.entryCount()
}

func (c *checker) constants(in *ir.Instr) {
	for _, arg := range in.Args {
		if k, ok := arg.(*ir.Const); ok && k.Kind != ir.IntConst {
			c.symbols.check(k, func(format string, args ...any) { c.failAt(in, format, args...) })
		}
	}
}
