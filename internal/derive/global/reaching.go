package global

import (
	"iter"
	"math/bits"
	"slices"

	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/equate"
	"weighbridge/internal/derive/linear"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/ir"
)

// contents is a set of the values that a global may hold: a bit for each
// constant, and one for whatever it held when the function was entered.
type contents uint64

const (
	initial contents = 1
	onEntry contents = 1 << 63
)

// mostContents is how many constants a set has room for.
const mostContents = 62

// all yields the positions of the bits.
func (c contents) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for c != 0 && yield(bits.TrailingZeros64(uint64(c))) {
			c &= c - 1
		}
	}
}

// reaching follows the values of one global through a program.
type reaching struct {
	*program
	global  string
	values  []uint64                // by bit
	all     contents                // every value that is stored
	wild    contents                // those that may be stored at any time
	effects map[*code.Body]contents // what each function that may store leaves in the global
	entries map[*code.Body]contents // what it may hold when each function is entered
	seen    map[*ir.Instr]contents  // by each load
	funcs   []*code.Body            // those that use it, and their callers
	stores  []*ir.Instr
	events  map[*ir.Block][]*ir.Instr  // see findEvents
	runs    map[*ir.Instr][]linear.Var // see split
}

// follow works out what each load of a global may see, or returns nil if other code could write it.
func (p *program) follow(name string) *reaching {
	global := p.eq.Sides.Step.After.Global(name)
	if global == nil || p.escapes[name] || !ir.IsLocal(global.Linkage()) {
		return nil
	}
	setElsewhere := global.Prefix.Has("thread_local") || global.Prefix.Has("externally_initialized")
	isInteger := global.Init != nil && global.Init.Kind == ir.IntConst && symbolic.Width(global.Elem) > 0
	if setElsewhere || !isInteger {
		return nil
	}
	r := &reaching{program: p, global: name, values: []uint64{global.Init.Bits}, effects: map[*code.Body]contents{}, entries: map[*code.Body]contents{}}
	storers, plain := r.findStores(global.Elem)
	if !plain {
		return nil
	}
	r.funcs = r.withCallers(p.users[name])
	r.findEvents()
	r.summarize(r.withCallers(storers))
	r.seen = r.spread(r.funcs)
	for load := range r.seen {
		r.seen[load] |= r.wild
	}
	return r
}

// findEvents lists the instructions that matter to the global, so that a long block is not read again for each of many globals.
func (r *reaching) findEvents() {
	r.events = map[*ir.Block][]*ir.Instr{}
	note := func(instrs []*ir.Instr) {
		for _, in := range instrs {
			r.events[in.Block] = append(r.events[in.Block], in)
		}
	}
	note(r.mentions[r.global])
	for _, b := range r.funcs {
		note(r.mentions[b.Name])
		note(r.returnsTwice[b])
	}
	for block, instrs := range r.events {
		instrs = append(instrs, block.Term())
		slices.SortFunc(instrs, func(x, y *ir.Instr) int { return x.Index - y.Index })
		r.events[block] = slices.Compact(instrs)
	}
}

func (r *reaching) eventsOf(block *ir.Block) []*ir.Instr {
	if events := r.events[block]; events != nil {
		return events
	}
	return block.Instrs[len(block.Instrs)-1:]
}

// findStores numbers the values that are stored. It fails unless each is a constant and each access has the global's type.
func (r *reaching) findStores(typ *ir.Type) (storers []*code.Body, plain bool) {
	for _, in := range r.mentions[r.global] {
		if in.Op == ir.OpLoad && in.Typ.Equal(typ) || accessed(in) != r.global {
			continue
		}
		value := ir.AsInt(in.Args[0])
		storesConstant := in.Op == ir.OpStore && value != nil && value.Typ.Equal(typ)
		if !storesConstant || len(r.values) == mostContents {
			return nil, false
		}
		if !slices.Contains(r.values, value.Bits) {
			r.values = append(r.values, value.Bits)
		}
		r.all, storers = r.all|r.stored(in), append(storers, r.bodies[in.Block.Func.Name])
		r.stores = append(r.stores, in)
	}
	return storers, true
}

func (r *reaching) stored(store *ir.Instr) contents {
	return 1 << slices.Index(r.values, ir.AsInt(store.Args[0]).Bits)
}

// withCallers returns the functions, and all that call them directly or not.
func (p *program) withCallers(funcs []*code.Body) (all []*code.Body) {
	seen := make(map[*code.Body]bool)
	for queue := slices.Clone(funcs); len(queue) > 0; queue = queue[1:] {
		if b := queue[0]; !seen[b] {
			seen[b], all, queue = true, append(all, b), append(queue, p.callers[b.Name]...)
		}
	}
	return all
}

// exposed reports whether a function may be entered other than by the calls that can be seen.
func (p *program) exposed(b *code.Body) bool {
	calledByName := !p.closed && !ir.IsLocal(b.Linkage())
	return p.escapes[b.Name] || b.Name != "main" && (calledByName || p.callers[b.Name] == nil)
}

// summarize works out what each function that may store leaves in the global.
func (r *reaching) summarize(storers []*code.Body) {
	for _, b := range storers {
		if r.effects[b] = 0; r.exposed(b) {
			r.wild = r.all
		}
	}
	for again := true; again; {
		again = false
		for _, b := range storers {
			effect := r.effects[b]
			r.scan(b, onEntry, r.eventsOf, func(in *ir.Instr, held contents) {
				if in.Op == ir.OpRet {
					effect |= held
				}
			})
			again, r.effects[b] = again || effect != r.effects[b], effect
		}
	}
}

// spread returns what each load may see.
func (r *reaching) spread(funcs []*code.Body) map[*ir.Instr]contents {
	for _, b := range funcs {
		if r.exposed(b) {
			r.entries[b] = initial | r.all
		} else if b.Name == "main" {
			r.entries[b] = initial
		}
	}
	seen := make(map[*ir.Instr]contents)
	for again := true; again; {
		again = false
		for _, b := range slices.Backward(funcs) {
			r.scan(b, r.entries[b], r.eventsOf, func(in *ir.Instr, held contents) {
				if in.Op == ir.OpLoad && accessed(in) == r.global {
					seen[in] |= held
				} else if callee := r.callee(in); callee != nil && r.entries[callee]|held != r.entries[callee] {
					r.entries[callee], again = r.entries[callee]|held, true
				}
			})
		}
	}
	return seen
}

func (p *program) callee(in *ir.Instr) *code.Body {
	if name := in.CalleeName(); name != "" {
		return p.bodies[name]
	}
	return nil
}

// scan tells visit what the global may hold before the chosen instructions of each block, perhaps more than once.
func (r *reaching) scan(b *code.Body, entry contents, chosen func(*ir.Block) []*ir.Instr, visit func(*ir.Instr, contents)) {
	starts := make([]contents, len(b.Blocks))
	starts[0] = entry
	for queue := []*ir.Block{b.Blocks[0]}; len(queue) > 0 && r.ran[b][0] && entry != 0; queue = queue[1:] {
		held, thrown := starts[queue[0].Index], contents(0)
		for _, in := range chosen(queue[0]) {
			visit(in, held)
			thrown = held | r.all
			if effect, stores := r.effects[r.callee(in)]; stores && held != 0 {
				if effect&onEntry == 0 {
					held = 0
				}
				held |= effect &^ onEntry
			} else if in.Op == ir.OpStore && accessed(in) == r.global {
				held = r.stored(in)
			} else if b.ReturnsTwice(in) {
				held |= r.all
			}
		}
		term := queue[0].Term()
		for i, succ := range term.Blocks {
			if i == 1 && term.Op == ir.OpInvoke {
				held = thrown
			}
			if (!b.IsSite(term) || r.open[b][b.Slot(term)+i]) && starts[succ.Index]|held != starts[succ.Index] {
				starts[succ.Index], queue = starts[succ.Index]|held, append(queue, succ)
			}
		}
	}
}

func (r *reaching) fact(by rule.Set, load *ir.Instr, held contents) equate.Fact {
	fact := equate.Fact{Rule: by, Global: r.global, Load: load, Initial: held&initial != 0, Stores: r.stores}
	for bit := range held.all() {
		fact.Values = append(fact.Values, r.values[bit])
	}
	return fact
}
