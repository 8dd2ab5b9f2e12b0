package interp

import (
	"maps"
	"slices"
	"sync"

	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// symbols gives each name of a global or function its address for good.
type symbols struct {
	mu     sync.RWMutex
	slots  map[string]int
	names  []string
	starts []uint32                     // by slot, the lower half of the address
	end    uint64                       // of the symbol that was placed last
	labels map[string]map[string]uint64 // by function and block; see labelOffset
}

func newSymbols() *symbols {
	return &symbols{slots: map[string]int{}, end: firstSymbolStart, labels: map[string]map[string]uint64{}}
}

// add gives a name an address if it has none, and reports whether its address has the alignment.
func (s *symbols) add(name string, size, align uint64, how mode) (fits bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slot, found := s.slots[name]; found {
		return s.starts[slot] == alignDown(uint64(s.starts[slot]), align)
	}
	start := takeRoom(&s.end, size, align)
	if how.madeUp {
		start = 0
	} else if how.scattering != 0 {
		start = alignDown(how.scattering.Bits(uint64(symbolID(len(s.names)))), align)
	}
	s.slots[name], s.names, s.starts = len(s.names), append(s.names, name), append(s.starts, start)
	return true
}

// moved returns a copy in which one symbol has a new place. Programs that are already linked keep the old.
func (s *symbols) moved(name string, size, align uint64) *symbols {
	s.mu.RLock()
	defer s.mu.RUnlock()
	c := newSymbols()
	c.slots, c.names, c.starts, c.end = maps.Clone(s.slots), slices.Clone(s.names), slices.Clone(s.starts), s.end
	c.starts[c.slots[name]] = takeRoom(&c.end, size, align)
	return c
}

func (s *symbols) address(name string) (uint64, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	slot, found := s.slots[name]
	if !found {
		return 0, false
	}
	return addressOf(symbolID(slot)) + uint64(s.starts[slot]), true
}

func (s *symbols) start(id objectID) uint32 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.starts[(id-firstSymbolID)/2]
}

// cache holds what has been lowered. It serves all modules that agree on what
// lowering takes for constant: the target, the aliases and the weak declarations.
type cache struct {
	*target
	symbols *symbols
	aliases map[string]*ir.Const
	weak    map[string]bool // declarations
	mode

	mu        sync.Mutex
	functions map[*ir.Function]*entry[*function]
	images    map[*ir.Global]*entry[*image]
}

// mode says what kind of code is lowered.
type mode struct {
	countsCalls  bool
	countedKinds profile.ValueKinds // those for which a call without a claim is counted too

	strict bool
	madeUp bool   // for made-up calls, which are strict
	vscale vscale // for those: the least that all functions allow

	scattering engine.Scattering // if it is not zero, the cache serves one program
}

func newCache(module *ir.Module, known *symbols, how mode) *cache {
	c := &cache{
		target: newTarget(module), symbols: known, mode: how,
		aliases: make(map[string]*ir.Const), weak: make(map[string]bool),
		functions: make(map[*ir.Function]*entry[*function]), images: make(map[*ir.Global]*entry[*image]),
	}
	for _, name := range known.names {
		if target := aliasee(module, name); target != nil {
			c.aliases[name] = target
		} else if isWeakDeclaration(module, name) && !how.madeUp {
			c.weak[name] = true
		}
	}
	return c
}

type entry[T any] struct {
	once  sync.Once
	value T
	keep  bool
}

// cached builds the value for a key once, unless build says that it holds for one module only.
func cached[K comparable, T any](mu *sync.Mutex, entries map[K]*entry[T], key K, build func() (T, bool)) T {
	mu.Lock()
	e := entries[key]
	if e == nil {
		e = new(entry[T])
		entries[key] = e
	}
	mu.Unlock()
	built := false
	e.once.Do(func() { e.value, e.keep = build(); built = true })
	if built || e.keep {
		return e.value
	}
	value, _ := build()
	return value
}

// program is a module that is ready to run.
type program struct {
	*cache
	module *ir.Module
	names  []string // of the symbols, by slot
}

func (p *program) function(f *ir.Function) *function {
	return cached(&p.mu, p.functions, f, func() (*function, bool) { return lower(p, f) })
}

func (p *program) image(g *ir.Global) *image {
	return cached(&p.mu, p.images, g, func() (*image, bool) { return buildImage(p, g) })
}

// linker gives out addresses in the order of the modules, so that they do not
// depend on which run is first to reach a symbol.
type linker struct {
	mode

	mu    sync.Mutex
	last  *ir.Module
	cache *cache
}

func (l *linker) link(modules []*ir.Module) []*program {
	l.mu.Lock()
	defer l.mu.Unlock()
	programs := make([]*program, len(modules))
	for i, module := range modules {
		l.advance(module)
		programs[i] = &program{cache: l.cache, module: module, names: l.cache.symbols.names}
	}
	if l.last != nil {
		l.last = l.last.Fork() // the caller may go on to edit its module
	}
	return programs
}

// advance looks only at what differs from the module before.
func (l *linker) advance(module *ir.Module) {
	last, known := l.last, newSymbols()
	if last == nil {
		last = ir.NewModule()
	} else {
		known = l.cache.symbols
	}
	stale := l.last == nil || last.DataLayout != module.DataLayout || last.Triple != module.Triple
	var layout *ir.Layout
	if stale {
		layout = ir.NewLayout(module.DataLayout)
	} else {
		layout = l.cache.layout
	}
	diff := ir.Diff(last, module)
	for _, names := range [][]string{diff.Globals, diff.Funcs} {
		for _, name := range names {
			if size, align := footprint(module, layout, name); !known.add(name, size, align, l.mode) {
				known, stale = known.moved(name, size, align), true
			}
			stale = stale || !sameBinding(last, module, name)
		}
	}
	for _, name := range diff.Funcs {
		if f := module.Func(name); l.madeUp && f != nil {
			if least, _ := vscaleRange(f); vscale(least) > l.vscale {
				l.vscale, stale = vscale(least), true
			}
		}
	}
	if stale {
		l.cache = newCache(module, known, l.mode)
	}
	l.last = module
}

// sameBinding reports whether a name has the same address in two modules.
func sameBinding(a, b *ir.Module, name string) bool {
	x, y := aliasee(a, name), aliasee(b, name)
	if x != nil && y != nil {
		return ir.SameValue(x, y)
	}
	return x == y && isWeakDeclaration(a, name) == isWeakDeclaration(b, name)
}

func aliasee(m *ir.Module, name string) *ir.Const {
	if g := m.Global(name); g != nil && g.Keyword == "alias" {
		return g.Init
	}
	return nil
}

func isWeakDeclaration(m *ir.Module, name string) bool {
	if g := m.Global(name); g != nil {
		return g.Init == nil && g.Prefix.Has("extern_weak")
	}
	f := m.Func(name)
	return f != nil && !f.Defined && f.Prefix.Has("extern_weak")
}

func (l *linker) retain(modules []*ir.Module) {
	l.mu.Lock()
	defer l.mu.Unlock()
	c := l.cache
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.functions, func(f *ir.Function, _ *entry[*function]) bool {
		return !slices.ContainsFunc(modules, func(m *ir.Module) bool { return m.Func(f.Name) == f })
	})
	maps.DeleteFunc(c.images, func(g *ir.Global, _ *entry[*image]) bool {
		return !slices.ContainsFunc(modules, func(m *ir.Module) bool { return m.Global(g.Name) == g })
	})
}

// spentAfter returns, for each program, the definitions that no later one has. Those of the first and the last are kept for the next batch.
func spentAfter(programs []*program) [][]*ir.Function {
	spent, later := make([][]*ir.Function, len(programs)), map[*ir.Function]bool{}
	for i := len(programs) - 2; i > 0; i-- {
		m, first, last := programs[i].module, programs[0].module, programs[len(programs)-1].module
		for _, name := range ir.Diff(m, programs[i+1].module).Funcs {
			if f := m.Func(name); f != nil && !later[f] && f != first.Func(name) && f != last.Func(name) {
				later[f], spent[i] = true, append(spent[i], f)
			}
		}
	}
	return spent
}

func (c *cache) forget(functions []*ir.Function) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range functions {
		delete(c.functions, f)
	}
}
