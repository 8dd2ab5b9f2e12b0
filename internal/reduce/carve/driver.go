package carve

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/reduce/compose"
)

const (
	nextName    = "next" // the function that reads the tape
	tapeLength  = 48     // entries that one call may read
	maxSettings = 8      // variables that the driver sets before a call
	maxCalls    = 8      // in one driver
	drivers     = 8
)

// call is one call of a piece, with all its inputs.
type call struct {
	piece  *piece
	inputs []int64 // the arguments, the variables' values, then the tape

	counts profile.ModuleCounts
	cold   bool // an arm ran that never did in the original
}

// driver writes the mains that call the pieces.
type driver struct {
	*carver
	pieces    []*piece
	variables []*ir.Global
	random    *rand.Rand
	next      *ir.Function
}

func newDriver(c *carver, pieces []*piece) *driver {
	d := &driver{carver: c, pieces: pieces, random: rand.New(rand.NewPCG(c.options.Seed, 0))}
	for _, p := range pieces {
		for in := range p.f.Instrs() {
			if in.Op != ir.OpLoad {
				continue
			}
			if k, ok := in.Args[0].(*ir.Const); ok && k.Kind == ir.GlobalConst && len(d.variables) < maxSettings {
				if g := c.out.Global(k.Name); g.Keyword == "global" && g.Elem.Equal(in.Typ) && !slices.Contains(d.variables, g) {
					d.variables = append(d.variables, g)
				}
			}
		}
	}
	if c.options.Memory == Arena {
		d.fillArena()
	}
	if c.usesTape {
		d.next = d.tapeReader()
		c.out.SetFunc(d.next)
	}
	return d
}

// tapeReader returns `i64 @next() { return tape[position++]; }`.
func (d *driver) tapeReader() *ir.Function {
	position, entry := d.variable("position", ir.I32), d.out.Scope.PointerTo(ir.I64, 0)
	at := &ir.Instr{Op: ir.OpLoad, Name: "at", Typ: ir.I32, Args: []ir.Value{position}}
	after := &ir.Instr{Op: ir.OpAdd, Name: "after", Typ: ir.I32, Args: []ir.Value{at, ir.NewInt(ir.I32, 1)}}
	advance := compose.Store(after, position)
	address := &ir.Instr{Op: ir.OpGEP, Name: "address", Typ: entry, Elem: ir.I64, Args: []ir.Value{ir.GlobalRef(entry, d.fresh("tape")), at}}
	value := &ir.Instr{Op: ir.OpLoad, Name: "value", Typ: ir.I64, Args: []ir.Value{address}}
	f := compose.Function(d.out, d.fresh(nextName), ir.I64, at, after, advance, address, value, &ir.Instr{Op: ir.OpRet, Typ: ir.Void, Args: []ir.Value{value}})
	f.Suffix = "noinline"
	return f
}

// program returns the pieces with a main that makes the calls.
func (d *driver) program(calls ...*call) *ir.Module {
	var instrs []*ir.Instr
	var tape []*ir.Const
	for _, c := range calls {
		var args []ir.Value
		for i, p := range c.piece.f.Params {
			args = append(args, d.constant(p.Typ, c.inputs[i]))
		}
		rest := c.inputs[len(args):]
		for i, g := range d.variables {
			address := ir.GlobalRef(d.out.Scope.PointerTo(g.Elem, 0), g.Name)
			instrs = append(instrs, compose.Store(d.constant(g.Elem, rest[i]), address))
		}
		for _, n := range rest[len(d.variables):] {
			tape = append(tape, ir.NewInt(ir.I64, n))
		}
		instrs = append(instrs, compose.Call(c.piece.f, args...))
		instrs[len(instrs)-1].Call.Attrs = "noinline"
	}
	m := d.out.Fork()
	m.SetFunc(compose.Function(m, "main", ir.I32, append(instrs, compose.Return(ir.I32))...))
	if d.next != nil {
		d.setTape(m, tape)
	}
	return m
}

func (d *driver) setTape(m *ir.Module, entries []*ir.Const) {
	t := arrayOf(len(entries), ir.I64)
	tape := compose.Variable(m, d.fresh("tape"), &ir.Const{Kind: ir.AggregateConst, Typ: t, Elems: entries})
	if m.Scope.TypedPointers() {
		reader := d.next.Clone()
		address := reader.Blocks[0].Instrs[3]
		address.Elem, address.Args = t, []ir.Value{tape, ir.NewInt(ir.I32, 0), address.Args[1]}
		m.SetFunc(reader)
	}
}

// programs makes drivers of the calls that reach a seed. The first ones keep to
// the arms that ran in the original, since derivations often rest on those that did not.
func (d *driver) programs(ctx context.Context) (programs []*ir.Module) {
	reached := d.explore(ctx)
	faithful := slices.DeleteFunc(slices.Clone(reached), func(c *call) bool { return c.cold })
	for i := 0; i < drivers && len(reached) > 0; i++ {
		calls := reached
		if i < drivers*5/8 && len(faithful) > 0 {
			calls = faithful
		}
		d.random.Shuffle(len(calls), func(i, j int) { calls[i], calls[j] = calls[j], calls[i] })
		chosen := covering(calls)
		for range i % 4 { // repeats give uneven counts, without which a wrong claim may look right
			chosen = append(chosen, calls[d.random.IntN(len(calls))])
		}
		programs = append(programs, d.program(chosen...))
	}
	if len(reached) > 0 {
		programs = slices.Insert(programs, 1, d.program(d.mimicking(reached)...))
	}
	return programs
}

// mimicking returns calls whose counts together come near to the original's
// shares, since those decide whether a pass peels, unrolls or vectorises a loop.
func (d *driver) mimicking(calls []*call) (chosen []*call) {
	least := math.Inf(1)
	for range maxCalls {
		var best *call
		for _, c := range calls {
			if e := d.errorOf(append(chosen, c)...); e < least {
				least, best = e, c
			}
		}
		if best == nil {
			break
		}
		chosen = append(chosen, best)
	}
	return chosen
}

// errorOf sums, over the kept sites that ran in the original, how far the calls' counts are from its shares.
func (d *driver) errorOf(calls ...*call) (sum float64) {
	for _, p := range d.pieces {
		for _, s := range p.sites {
			counts := make([]uint64, len(s.original))
			for _, c := range calls {
				for arm, n := range c.counts[p.f.Name].Of(s.Site) {
					counts[arm] += n
				}
			}
			if profile.Sum(counts) == 0 {
				sum++
			} else {
				sum += profile.Error(profile.Claim{Kind: profile.Weights, Weights: s.original}, counts)
			}
		}
	}
	return sum
}

// covering returns the calls that each run an arm, or start a piece, that those before it did not.
func covering(calls []*call) (chosen []*call) {
	covered, started := coverage{}, map[*piece]bool{}
	for _, c := range calls {
		if (covered.add(c.counts) || !started[c.piece]) && len(chosen) < maxCalls {
			chosen, started[c.piece] = append(chosen, c), true
		}
	}
	return chosen
}
