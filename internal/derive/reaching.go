package derive

import (
	"fmt"
	"iter"
	"math/bits"
	"slices"
	"strings"

	"weighbridge/internal/derive/linear"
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
	values  []uint64                   // by bit
	all     contents                   // every value that is stored
	wild    contents                   // those that may be stored at any time
	effects map[*body]contents         // what each function that may store leaves in the global
	entries map[*body]contents         // what it may hold when each function is entered
	seen    map[*ir.Instr]contents     // by each load
	funcs   []*body                    // those that use it, and their callers
	stores  []string                   // where it is stored, in words
	runs    map[*ir.Instr][]linear.Var // see split
}

func (r *reaching) spell(held contents, typ *ir.Type) string {
	var values []string
	for bit := range held.all() {
		values = append(values, ir.Ref(ir.NewInt(typ, int64(r.values[bit]))))
	}
	return strings.Join(values, " or ")
}

// follow works out what each load of a global may see, or returns nil if other code could write it.
func (p *program) follow(name string) *reaching {
	global := p.step.After.Global(name)
	if global == nil || p.escapes[name] || !ir.IsLocal(global.Linkage()) || global.Prefix.Has("thread_local") ||
		global.Prefix.Has("externally_initialized") || global.Init == nil || global.Init.Kind != ir.IntConst || symbolic.Width(global.Elem) == 0 {
		return nil
	}
	r := &reaching{program: p, global: name, values: []uint64{global.Init.Bits}, effects: map[*body]contents{}, entries: map[*body]contents{}}
	storers, plain := r.findStores(global.Elem)
	if !plain {
		return nil
	}
	r.summarize(r.withCallers(storers))
	r.funcs = r.withCallers(p.users[name])
	r.seen = r.spread(r.funcs)
	for load := range r.seen {
		r.seen[load] |= r.wild
	}
	return r
}

// findStores numbers the values that are stored. It fails unless each is a constant and each access has the global's type.
func (r *reaching) findStores(typ *ir.Type) (storers []*body, plain bool) {
	for _, b := range slices.Compact(slices.Clone(r.users[r.global])) {
		for _, in := range b.instrs {
			if accessed(in) != r.global || !r.ran[b][in.Block.Index] || in.Op == ir.OpLoad && in.Typ.Equal(typ) {
				continue
			}
			value := ir.AsInt(in.Args[0])
			if in.Op == ir.OpLoad || value == nil || !value.Typ.Equal(typ) || len(r.values) == 62 {
				return nil, false
			}
			if !slices.Contains(r.values, value.Bits) {
				r.values = append(r.values, value.Bits)
			}
			r.all, storers = r.all|r.stored(in), append(storers, b)
			r.stores = append(r.stores, fmt.Sprintf("the store in %s of @%s", label(in.Block), ir.Quote(b.Name)))
		}
	}
	return storers, true
}

func (r *reaching) stored(store *ir.Instr) contents {
	return 1 << slices.Index(r.values, ir.AsInt(store.Args[0]).Bits)
}

// withCallers returns the functions, and all that call them directly or not.
func (p *program) withCallers(funcs []*body) (all []*body) {
	seen := make(map[*body]bool)
	for queue := slices.Clone(funcs); len(queue) > 0; queue = queue[1:] {
		if b := queue[0]; !seen[b] {
			seen[b], all, queue = true, append(all, b), append(queue, p.callers[b.Name]...)
		}
	}
	return all
}

// exposed reports whether a function may be entered other than by the calls that can be seen.
func (p *program) exposed(b *body) bool {
	return p.escapes[b.Name] || b.Name != "main" && (!p.closed && !ir.IsLocal(b.Linkage()) || p.callers[b.Name] == nil)
}

// summarize works out what each function that may store leaves in the global.
func (r *reaching) summarize(storers []*body) {
	for _, b := range storers {
		if r.effects[b] = 0; r.exposed(b) {
			r.wild = r.all
		}
	}
	for again := true; again; {
		again = false
		for _, b := range storers {
			effect := r.effects[b]
			r.scan(b, onEntry, func(in *ir.Instr, held contents) {
				if in.Op == ir.OpRet {
					effect |= held
				}
			})
			again, r.effects[b] = again || effect != r.effects[b], effect
		}
	}
}

// spread returns what each load may see.
func (r *reaching) spread(funcs []*body) map[*ir.Instr]contents {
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
			r.scan(b, r.entries[b], func(in *ir.Instr, held contents) {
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

func (p *program) callee(in *ir.Instr) *body {
	if name := in.CalleeName(); name != "" {
		return p.bodies[bodyKey{p.step.After, name}]
	}
	return nil
}

// scan tells visit what the global may hold before each instruction of a function, perhaps more than once.
func (r *reaching) scan(b *body, entry contents, visit func(*ir.Instr, contents)) {
	starts := make([]contents, len(b.Blocks))
	starts[0] = entry
	for queue := []*ir.Block{b.Blocks[0]}; len(queue) > 0 && r.ran[b][0] && entry != 0; queue = queue[1:] {
		held, thrown := starts[queue[0].Index], contents(0)
		for _, in := range queue[0].Instrs {
			visit(in, held)
			thrown = held | r.all
			if effect, stores := r.effects[r.callee(in)]; stores && held != 0 {
				if effect&onEntry == 0 {
					held = 0
				}
				held |= effect &^ onEntry
			} else if in.Op == ir.OpStore && accessed(in) == r.global {
				held = r.stored(in)
			} else if ReturnsTwice(in) {
				held |= r.all
			}
		}
		term := queue[0].Term()
		for i, succ := range term.Blocks {
			if i == 1 && term.Op == ir.OpInvoke {
				held = thrown
			}
			if (!b.isSite(term) || r.open[b][b.slot(term)+i]) && starts[succ.Index]|held != starts[succ.Index] {
				starts[succ.Index], queue = starts[succ.Index]|held, append(queue, succ)
			}
		}
	}
}
