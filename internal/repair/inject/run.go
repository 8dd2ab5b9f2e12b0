package inject

import (
	"math/rand/v2"
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// world is what all imagined calls in one module share.
type world struct {
	module   *ir.Module
	layout   *ir.Layout
	routines map[*ir.Function]*routine
	phis     ir.PhiIndex
	pointer  *ir.Type // the integer type that addresses have here
}

func newWorld(m *ir.Module) *world {
	return &world{module: m, layout: ir.NewLayout(m.DataLayout), routines: map[*ir.Function]*routine{}, pointer: ir.Int(64)}
}

// routine is a definition with the tables that following it needs.
type routine struct {
	*ir.Function
	slotOf map[*ir.Instr]int
	slots  int
	tested *tested // nil until a value is drawn
}

func (w *world) routine(f *ir.Function) *routine {
	r := w.routines[f]
	if r == nil {
		sites := profile.Sites(f)
		r = &routine{Function: f, slotOf: map[*ir.Instr]int{}, slots: profile.Slots(sites)}
		for _, site := range sites[1:] {
			r.slotOf[site.Instr] = site.Slot
		}
		w.routines[f] = r
	}
	return r
}

// ending says how a call ended. Only those that returned or exited count.
type ending uint8

const (
	returned  ending = iota // also of an instruction after which control goes on
	exited                  // through a call that does not return
	undefined               // it did what no correct program does, or what cannot be followed
	outOfFuel
)

// deepest limits the nesting of calls.
const deepest = 200

// run is one imagined call from outside, which finds the module's globals as they were initialised.
type run struct {
	*world
	random *rand.Rand
	fuel   int
	depth  int
	counts map[*routine]map[int]uint64

	objects  []*object
	globals  map[string]uint64    // their addresses
	pointers []uint64             // those drawn so far
	epoch    int                  // how often unknown code may have written memory
	memo     map[string]*ir.Const // results that cannot be worked out, but must not vary
}

func newRun(w *world, random *rand.Rand, fuel int) *run {
	return &run{
		world: w, random: random, fuel: fuel, counts: map[*routine]map[int]uint64{},
		objects: []*object{nil}, globals: map[string]uint64{}, memo: map[string]*ir.Const{},
	}
}

// frame is one call of a routine.
type frame struct {
	*routine
	args, values []*ir.Const
}

func (r *run) enter(root *routine) ending {
	args := make([]*ir.Const, len(root.Params))
	for i, param := range root.Params {
		args[i] = r.draw(root, param, param.Typ, param.Attrs)
	}
	_, end := r.call(root, args)
	return end
}

func (r *run) count(f *routine, slot int) {
	if r.counts[f] == nil {
		r.counts[f] = map[int]uint64{}
	}
	r.counts[f][slot]++
}

func (r *run) call(callee *routine, args []*ir.Const) (*ir.Const, ending) {
	if r.depth == deepest || len(args) < len(callee.Params) {
		return nil, undefined
	}
	r.depth++
	defer func() { r.depth-- }()
	f := &frame{routine: callee, args: args, values: make([]*ir.Const, callee.NumInstrs())}
	r.count(callee, 0)
	r.fuel -= callee.NumInstrs() / 64
	for from, block := (*ir.Block)(nil), callee.Blocks[0]; ; {
		if r.fuel -= len(block.Instrs); r.fuel <= 0 {
			r.fuel = 0
			return nil, outOfFuel
		}
		if end := r.cross(f, from, block); end != returned {
			return nil, end
		}
		switch term := block.Term(); {
		case term.Op == ir.OpRet && len(term.Args) > 0:
			return r.value(f, term.Args[0]), returned
		case term.Op == ir.OpRet:
			return nil, returned
		default:
			arm := r.choose(f, term)
			if arm < 0 {
				return nil, undefined
			}
			if slot, isSite := f.slotOf[term]; isSite {
				r.count(callee, slot+arm)
			}
			from, block = block, term.Blocks[arm]
		}
	}
}

// cross works out the instructions of a block.
func (r *run) cross(f *frame, from, block *ir.Block) ending {
	phis := block.Phis()
	incoming := make([]*ir.Const, len(phis))
	for i, phi := range phis {
		incoming[i] = r.value(f, r.phis.Incoming(phi, from))
	}
	for i, phi := range phis {
		f.values[phi.Index] = incoming[i]
	}
	for _, in := range block.Instrs[len(phis):] {
		if in.Op.IsTerminator() && in.Call == nil {
			break
		}
		args := make([]*ir.Const, len(in.Args))
		for i, arg := range in.Args {
			args[i] = r.value(f, arg)
		}
		var end ending
		if f.values[in.Index], end = r.perform(f, in, args); end != returned {
			return end
		}
	}
	return returned
}

// choose returns the arm that a terminator takes, or -1 if it can take none.
func (r *run) choose(f *frame, term *ir.Instr) int {
	switch {
	case len(term.Blocks) == 0:
		return -1
	case term.Op != ir.OpBr && term.Op != ir.OpSwitch && term.Op != ir.OpIndirectBr, len(term.Args) == 0:
		return 0
	}
	switch condition := r.value(f, term.Args[0]); {
	case condition.Kind == ir.BlockConst:
		return slices.IndexFunc(term.Blocks, func(b *ir.Block) bool { return b.Name == condition.Block })
	case condition.Kind != ir.IntConst:
		return -1
	case term.Op == ir.OpBr:
		return 1 - int(condition.Bits)
	case term.Op == ir.OpSwitch:
		r.fuel -= len(term.Args) / 16
		return 1 + slices.IndexFunc(term.Args[1:], func(value ir.Value) bool { return ir.SameValue(value, condition) })
	default:
		return slices.Index(term.Blocks, term.Blocks[condition.Bits/objectSize%uint64(len(term.Blocks))])
	}
}

func (r *run) perform(f *frame, in *ir.Instr, args []*ir.Const) (*ir.Const, ending) {
	switch in.Op {
	case ir.OpCall, ir.OpInvoke, ir.OpCallBr:
		return r.makeCall(f, in, args)
	case ir.OpAlloca:
		return r.address(r.allocate(&object{private: true})), returned
	case ir.OpLoad:
		return r.load(f, in, args[0])
	case ir.OpStore:
		return nil, r.store(args[1], args[0], in.Args[0].Type())
	case ir.OpAtomicRMW, ir.OpCmpXchg, ir.OpVAArg:
		r.forget(args[0])
		return r.draw(f.routine, in, in.Typ, ""), returned
	case ir.OpSelect:
		if slot, isSite := f.slotOf[in]; isSite && args[0].Kind == ir.IntConst {
			r.count(f.routine, slot+1-int(args[0].Bits))
		} else if isSite {
			r.count(f.routine, slot+1)
		}
	}
	if result := r.compute(f.routine, in, args); result != nil {
		return result, returned
	}
	return nil, undefined
}

func (r *run) makeCall(f *frame, in *ir.Instr, args []*ir.Const) (*ir.Const, ending) {
	var callee *ir.Function
	if target := r.objectAt(args[len(args)-1]); target != nil {
		callee = r.module.Func(target.name)
	}
	args = args[:len(in.CallArgs())]
	switch {
	case callee != nil && callee.Defined && callee.Type().Equal(in.Elem):
		return r.call(r.routine(callee), args)
	case callee != nil && callee.Defined:
		return nil, undefined
	case r.module.CallHas(in, "noreturn") && in.Op != ir.OpInvoke:
		return nil, exited
	case callee != nil:
		if result, end, known := r.intrinsic(f.routine, in, callee.Name, args); known {
			return result, end
		}
	}
	return r.callUnknown(f.routine, in, callee, args), returned
}
