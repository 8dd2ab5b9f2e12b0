package carve

import (
	"context"
	"fmt"
	"slices"

	"weighbridge/internal/engine"
	"weighbridge/internal/engine/interp"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// The search for inputs works as a fuzzer does: it mutates the calls that took new paths.
const (
	population = 32
	// It ends minGenerations after a seed has been reached, and after maxGenerations anyway.
	minGenerations, maxGenerations = 10, 60
	stepLimit                      = 200_000
	traceDepth                     = 4 // from a comparison back to the inputs that it rests on
)

// noteNumbers collects the numbers that an instruction tests for, under each input that
// may decide the test: a parameter, or the name of a variable or of the tape's reader. Nil has all.
func (d *driver) noteNumbers(in *ir.Instr) {
	var numbers []int64
	for _, arg := range in.Args {
		if k := ir.AsInt(arg); k != nil && in.Op == ir.OpICmp {
			numbers = append(numbers, k.Signed(), k.Signed(), k.Signed()-1, k.Signed()+1)
		} else if k != nil && (in.Op == ir.OpSwitch || in.Op.IsBinary()) {
			numbers = append(numbers, k.Signed())
		}
	}
	var trace func(v ir.Value, depth int)
	trace = func(v ir.Value, depth int) {
		switch v := v.(type) {
		case *ir.Param:
			d.numbers[v] = append(d.numbers[v], numbers...)
		case *ir.Const:
			if v.Kind == ir.GlobalConst {
				d.numbers[v.Name] = append(d.numbers[v.Name], numbers...)
			}
		case *ir.Instr:
			for _, arg := range v.Args[:min(len(v.Args), 3)] {
				if depth < traceDepth {
					trace(arg, depth+1)
				}
			}
		}
	}
	if numbers != nil {
		d.numbers[nil] = append(d.numbers[nil], numbers...)
		trace(in, 0)
	}
}

// noteTrips adds numbers that may make a loop as long as it was in the original: as a count of elements, or of bytes.
func (d *driver) noteTrips() {
	const longest = 256
	for _, p := range d.pieces {
		for _, s := range p.sites {
			if rarest := slices.Min(s.original); s.Kind == profile.Branch && rarest > 0 {
				trips := int64(min(profile.Sum(s.original)/rarest, longest))
				d.trips = append(d.trips, trips, trips+1, 4*trips, 8*trips)
			}
		}
	}
}

// number returns a value for the i'th input of a call.
func (d *driver) number(c *call, i int) int64 {
	var own []int64
	if params := c.piece.f.Params; i < len(params) {
		own = d.numbers[params[i]]
	} else if i -= len(params); i < len(d.variables) {
		own = d.numbers[d.variables[i].Name]
	} else {
		own = d.numbers[d.fresh(nextName)]
	}
	if len(d.trips) > 0 && d.random.IntN(8) == 0 {
		return d.trips[d.random.IntN(len(d.trips))]
	}
	for _, numbers := range [][]int64{own, {0, 1, 0, 1, 2, 3, -1}, d.numbers[nil]} {
		if len(numbers) > 0 && d.random.IntN(3) > 0 {
			return numbers[d.random.IntN(len(numbers))]
		}
	}
	return d.random.Int64N(2)
}

// promise ranks calls as parents: those that reach a seed as the original did, then those that get far.
func (c *call) promise() int {
	const bonus = 1000
	promise := c.arms
	if c.reached {
		promise += bonus
	}
	if !c.cold {
		promise += bonus / 2
	}
	return promise
}

// invent returns a new call, or a mutation of a known one.
func (d *driver) invent(known []*call) *call {
	c := &call{}
	if d.next != nil {
		c.read = tapeLength
	}
	if len(known) == 0 || d.random.IntN(4) == 0 {
		c.piece = d.pieces[d.random.IntN(len(d.pieces))]
		for i := range len(c.piece.f.Params) + len(d.variables) + c.read {
			c.inputs = append(c.inputs, d.number(c, i))
		}
		return c
	}
	parent := known[d.random.IntN(len(known))]
	for range d.random.IntN(4) {
		if rival := known[d.random.IntN(len(known))]; rival.promise() > parent.promise() {
			parent = rival
		}
	}
	c.piece, c.inputs = parent.piece, slices.Clone(parent.inputs)
	if used := len(c.inputs) - c.read + parent.read; used > 0 {
		for range 1 + d.random.IntN(2+used/8) {
			if i := d.random.IntN(used); d.random.IntN(8) > 0 {
				c.inputs[i] = d.number(c, i)
			} else { // a word may hold several fields
				c.inputs[i] ^= (1 + d.random.Int64N(4)) << (8 * d.random.IntN(4))
			}
		}
	}
	return c
}

// explore returns calls that each have other counts. One that trapped
// is kept if it ran a new arm, since a mutation of it may get further.
func (d *driver) explore(ctx context.Context) (known []*call) {
	interpreter := interp.New(engine.Options{Strict: true, MaxSteps: stepLimit, Jobs: 1})
	defer interpreter.Close()
	seen, covered := map[string]bool{}, coverage{}
	for left, generation := minGenerations, 0; left > 0 && generation < maxGenerations && ctx.Err() == nil; generation++ {
		calls, programs := make([]*call, population), make([]*ir.Module, population)
		for i := range calls {
			calls[i] = d.invent(known)
			programs[i] = d.program(calls[i])
		}
		results, _ := interpreter.Run(ctx, programs) // there are none if ctx has ended
		for i, result := range results {
			path, further := fmt.Sprint(result.Counts), covered.add(result.Counts)
			if result.Err == nil && !seen[path] || further {
				seen[path], known = result.Err == nil, append(known, d.judge(calls[i], result))
			}
		}
		if slices.ContainsFunc(known, func(c *call) bool { return c.reached }) {
			left--
		}
	}
	return known
}

func (d *driver) judge(c *call, result engine.Result) *call {
	counts := result.Counts
	c.counts, c.reached = counts, result.Err == nil
	if d.next != nil {
		c.read = int(min(counts[d.next.Name].Entry(), tapeLength))
	}
	for _, p := range d.pieces {
		ran := counts[p.f.Name]
		if ran == nil {
			continue
		}
		c.reached = c.reached && profile.BlocksRun(p.f, ran)[p.seed.Index]
		c.cold = c.cold || slices.ContainsFunc(p.cold, func(slot int) bool { return ran[slot] > 0 })
		for _, n := range ran {
			c.arms += int(min(n, 1))
		}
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
