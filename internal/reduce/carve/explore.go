package carve

import (
	"context"
	"slices"
	"strconv"

	"weighbridge/internal/engine/interp"
	"weighbridge/internal/engine/search"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/reduce/compose"
)

// searchBudget is the interpreter's operations for the calls of one piece.
const searchBudget = 3_000_000

// trips returns numbers that may make a loop as long as it was in the original: as a count of elements, or of bytes.
func (d *driver) trips() (numbers []int64) {
	const longest = 256
	for _, p := range d.pieces {
		for _, s := range p.sites {
			if rarest := slices.Min(s.original); s.Kind == profile.Branch && rarest > 0 {
				trips := int64(min(profile.Sum(s.original)/rarest, longest))
				numbers = append(numbers, trips, trips, trips+1, 4*trips, 8*trips)
			}
		}
	}
	return numbers
}

// harness returns a function that calls a piece as a driver would, but takes the numbers from its parameters.
//
//	define void @harness(i64 %input0, i64 %input1) {
//	  %x = trunc i64 %input0 to i32
//	  store i64 %input1, ptr @variable
//	  call void @piece(i32 %x)
func (d *driver) harness(p *piece) *ir.Function {
	b := &ir.Block{}
	var params []*ir.Param
	input := func(t *ir.Type) ir.Value {
		params = append(params, &ir.Param{Name: "input" + strconv.Itoa(len(params)), Typ: ir.I64, Index: len(params)})
		return d.converted(b, params[len(params)-1], t)
	}
	var args []ir.Value
	for _, param := range p.f.Params {
		args = append(args, input(param.Typ))
	}
	for _, g := range d.variables {
		b.Append(compose.Store(input(g.Elem), ir.GlobalRef(d.out.Scope.PointerTo(g.Elem, 0), g.Name)))
	}
	b.Append(compose.Call(p.f, args...), compose.Return(ir.Void))
	f := compose.Function(d.out, d.fresh("harness"), ir.Void, b.Instrs...)
	f.Params = params
	return f
}

// converted appends the code that does to a number what driver.constant does.
func (d *driver) converted(b *ir.Block, n ir.Value, t *ir.Type) ir.Value {
	op := ir.OpTrunc
	switch {
	case t.IsInt(64):
		return n
	case t.Kind == ir.PointerKind && d.options.Memory == Arena:
		return d.arenaPointer(b, n, t)
	case t.Kind == ir.PointerKind:
		op = ir.OpIntToPtr
	case t.Equal(ir.Float), t.Equal(ir.Double):
		op = ir.OpSIToFP
	case t.Kind != ir.IntKind:
		return ir.Zero(t)
	case t.Bits > 64:
		op = ir.OpSExt
	}
	return emit(b, &ir.Instr{Op: op, Typ: t, Args: []ir.Value{n}})
}

func emit(b *ir.Block, in *ir.Instr) ir.Value {
	b.Append(in)
	return in
}

// explore returns calls that reach a seed, each with other counts.
func (d *driver) explore(ctx context.Context) (calls []*call) {
	loader := interp.NewLoader()
	options := search.Options{Seed: d.options.Seed, Globals: interp.NoGlobals, Budget: searchBudget, Numbers: d.trips()}
	for _, p := range d.pieces {
		for in := range p.f.Instrs() {
			for _, arg := range in.Args {
				if k := ir.AsInt(arg); k != nil && in.Op.IsBinary() {
					options.Numbers = append(options.Numbers, k.Signed())
				}
			}
		}
	}
	for _, p := range d.pieces {
		m, harness := d.out.Fork(), d.harness(p)
		m.SetFunc(harness)
		if d.next != nil { // without a body, its results are made up
			m.SetFunc(&ir.Function{Name: d.next.Name, Result: ir.I64, Suffix: "nounwind", Scope: m.Scope})
		}
		options.Targets = []*ir.Block{p.seed}
		for _, trial := range search.Inputs(ctx, loader.Load(m), harness.Name, options).Trials {
			if c := d.callOf(p, trial); c != nil {
				calls = append(calls, c)
			}
		}
	}
	return calls
}

// callOf returns nil unless a trial reaches the seeds of the pieces that it runs, and its tape is short.
func (d *driver) callOf(p *piece, trial interp.Trial) *call {
	tape := trial.Input.Values(interp.Result, d.fresh(nextName))
	if trial.Outcome.Ending != interp.Returned || trial.Outcome.Arbitrary || len(tape) > tapeLength {
		return nil
	}
	c := &call{piece: p, counts: trial.Outcome.Counts}
	delete(c.counts, trial.Input.Function)
	for _, choice := range append(trial.Input.Values(interp.Argument, ""), tape...) {
		c.inputs = append(c.inputs, int64(choice.Bits))
	}
	for _, p := range d.pieces {
		ran := c.counts[p.f.Name]
		if ran == nil {
			continue
		}
		if !profile.BlocksRun(p.f, ran)[p.seed.Index] {
			return nil
		}
		c.cold = c.cold || slices.ContainsFunc(p.cold, func(slot int) bool { return ran[slot] > 0 })
	}
	return c
}

// coverage is the set of arms that have run.
type coverage map[arm]bool

type arm struct {
	function string
	slot     int
}

// add reports whether the counts have an arm that is new.
func (c coverage) add(all profile.ModuleCounts) bool {
	before := len(c)
	for function, counts := range all {
		for slot, n := range counts {
			if n > 0 {
				c[arm{function, slot}] = true
			}
		}
	}
	return len(c) > before
}
