package derive

import (
	"fmt"
	"math/bits"
	"slices"

	"weighbridge/internal/derive/linear"
	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/ir"
)

// This file finds the loads of a global that can see only one value, once the
// edges that never ran are removed. It looks at the internal globals that the
// step changed, and only if nothing but plain loads and stores of constants use them.

// contents is a set of the values that a global may hold: a bit for each
// constant, and one for whatever it held when the function was entered.
type contents uint64

const onEntry contents = 1 << 63

// program is the part of the module after the step that may run.
type program struct {
	*deriver
	ran     map[*body][]bool // by block
	open    map[*body][]bool // by slot
	escapes map[string]bool  // its address is used other than to call, load or store
	callers map[string][]*body
	users   map[string][]*body // of each global
	closed  bool               // main is there, and nothing outside the module can call into it by name
}

// boundLoads closes the arms that a known load rules out, and reports whether there were any.
func (d *deriver) boundLoads() (found bool) {
	var p *program
	var changed []string
	loads := make(map[string]map[*ir.Instr]uint64)
	for _, name := range d.names {
		for _, r := range d.accounts[name].relations {
			if changed == nil {
				changed = append(ir.Diff(d.step.Before, d.step.After).Globals, "")
				slices.Sort(changed)
			}
			if len(changed) == 1 || r.flows == nil {
				continue
			}
			code := r.newValues(apart)
			for _, site := range r.after.sites[1:] {
				if r.from[site.Slot] >= 0 || site.Instr.Op != ir.OpSelect && site.Instr.Op != ir.OpBr {
					continue
				}
				for _, load := range leavesOf(r.after.body, site.Instr.Args[0]) {
					global := accessed(load)
					if _, isChanged := slices.BinarySearch(changed, global); global == "" || !isChanged {
						continue
					}
					if p == nil {
						p = d.newProgram()
					}
					if _, done := loads[global]; !done {
						loads[global] = p.knownLoads(global)
					}
					if value, known := loads[global][load]; known {
						found = r.settleByLoad(code, site.Instr, load, value) || found
					}
				}
			}
		}
	}
	return found
}

func (r *relation) settleByLoad(code *values, site, load *ir.Instr, value uint64) bool {
	code.bind(r.after.point(load), r.table.Const(value, load.Typ.Bits))
	outcome := code.term(r.after, site.Args[0])
	if outcome > symbolic.True {
		return false
	}
	r.system.Equate(linear.Zero, r.counts(r.after).of(r.after.body, site)[outcome])
	global := r.step.After.Global(accessed(load))
	held, when := ir.Ref(ir.NewInt(load.Typ, int64(value))), "comes after a store of that value, with no other in between"
	if global.Init.Bits == value {
		when = "never comes after a store of another value"
	}
	r.notes[site] = fmt.Sprintf("@%s is %s whenever %s loads it: on the edges that ran, the load %s", ir.Quote(global.Name), held, ir.Ref(load), when)
	return true
}

// accessed returns the global that a plain load or store names, or "".
func accessed(in *ir.Instr) string {
	if in.Op != ir.OpLoad && in.Op != ir.OpStore || in.Flags != "" {
		return ""
	}
	if c, isConst := in.Args[len(in.Args)-1].(*ir.Const); isConst && c.Kind == ir.GlobalConst {
		return c.Name
	}
	return ""
}

func (d *deriver) newProgram() *program {
	p := &program{deriver: d, ran: map[*body][]bool{}, open: map[*body][]bool{}, escapes: map[string]bool{}, callers: map[string][]*body{}, users: map[string][]*body{}}
	p.closed = defines(d.step.After, "main")
	for _, global := range d.step.After.Globals() {
		if global.Init != nil {
			p.escape(global.Init)
		}
	}
	result := newResult(d, true)
	for _, f := range d.step.After.Funcs() {
		if !f.Defined || d.accounts[f.Name] == nil && !d.premises.mayRun(f.Name) {
			continue
		}
		b := d.after(f.Name)
		if b == nil {
			continue
		}
		var open []bool
		for _, site := range b.sites {
			counts, _, _ := result.intervals(site)
			for _, count := range counts {
				open = append(open, count.High > 0)
			}
		}
		p.ran[b] = b.reachable(func(slot int) bool { return open[slot] })
		p.open[b] = open
		for _, in := range b.instrs {
			if p.ran[b][in.Block.Index] {
				p.note(b, in)
			}
		}
	}
	return p
}

func (p *program) escape(c *ir.Const) {
	c.Walk(func(c *ir.Const) {
		if c.Kind == ir.GlobalConst {
			p.escapes[c.Name] = true
		}
	})
}

func (p *program) note(b *body, in *ir.Instr) {
	operands := in.Args
	if name := in.CalleeName(); name != "" {
		p.callers[name], operands = append(p.callers[name], b), operands[:len(operands)-1]
		p.closed = p.closed && (defines(p.step.After, name) || isIntrinsic(in) || libraryReturns(name) || name == "exit")
	} else if name := accessed(in); name != "" {
		p.users[name], operands = append(p.users[name], b), operands[:len(operands)-1]
	}
	for _, operand := range operands {
		if c, isConst := operand.(*ir.Const); isConst {
			p.escape(c)
		}
	}
}

// reaching follows the values of one global through a program.
type reaching struct {
	*program
	global  string
	values  []uint64           // by bit
	all     contents           // every value that is stored
	wild    contents           // those that may be stored at any time
	effects map[*body]contents // what each function that may store leaves in the global
	entries map[*body]contents // what it may hold when each function is entered
}

// knownLoads returns the loads of a global that can see only one value.
func (p *program) knownLoads(name string) map[*ir.Instr]uint64 {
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
	seen := r.spread(r.withCallers(slices.Compact(slices.Clone(p.users[name]))))
	known := make(map[*ir.Instr]uint64)
	for load, held := range seen {
		if held |= r.wild; bits.OnesCount64(uint64(held)) == 1 {
			known[load] = r.values[bits.TrailingZeros64(uint64(held))]
		}
	}
	return known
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
	const initial contents = 1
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
			} else if returnsTwice(in) {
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
