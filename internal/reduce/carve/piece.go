package carve

import (
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/profile"
	"weighbridge/internal/reduce/compose"
)

// piece is what is left of one function.
type piece struct {
	f     *ir.Function
	seed  *ir.Block
	cold  []int // the slots of the arms that never ran in the original
	sites []keptSite
}

// keptSite is a site that ran in the original, and has all its arms still.
type keptSite struct {
	profile.Site
	original []uint64
}

// cutter builds one piece.
type cutter struct {
	*carver
	*region
	part   Part
	f      *ir.Function
	blocks map[*ir.Block]*ir.Block // the copy of each kept block
	values map[ir.Value]ir.Value   // what stands for each value
	inputs map[*ir.Instr]bool      // placeholders; see settleInputs
	arms   map[*ir.Instr][]uint64  // the counts of the original's sites, and of their copies
	cold   map[*ir.Instr][]bool    // of the new sites, by arm
	exit   *ir.Block
}

// cut returns nil if the seed cannot be kept.
func (c *carver) cut(part Part) *piece {
	old := part.Func
	x := &cutter{
		carver: c, region: newRegion(part, c.options.Blocks), part: part,
		f:      &ir.Function{Name: old.Name, Defined: true, Result: old.Result, Scope: c.out.Scope},
		blocks: map[*ir.Block]*ir.Block{}, values: map[ir.Value]ir.Value{}, inputs: map[*ir.Instr]bool{},
		arms: map[*ir.Instr][]uint64{}, cold: map[*ir.Instr][]bool{},
	}
	if old.Name == "main" {
		x.f.Name = c.fresh("f")
	}
	x.f.Suffix = old.Attrs().Without(func(name string) bool {
		return !compose.SetsCosts(name) && (name != "alwaysinline" || !part.Called)
	})
	if !part.Called {
		x.f.Suffix = x.f.Suffix.With("noinline") // into the driver
	}
	for _, p := range old.Params {
		x.values[p] = x.addParam(p.Name, p.Unnamed, p.Typ)
	}
	for _, s := range profile.Sites(old) {
		x.arms[s.Instr] = part.Counts.Of(s)
	}
	x.copyBlocks()
	seed := x.blocks[part.Seeds[0]]
	x.dropUnreachable()
	if !slices.Contains(x.f.Blocks, seed) {
		return nil
	}
	x.settleInputs()
	p := &piece{f: x.f, seed: seed}
	for _, s := range profile.Sites(x.f) {
		if original := x.arms[s.Instr]; s.Instr != nil && len(original) == s.Arms && profile.Sum(original) > 0 {
			p.sites = append(p.sites, keptSite{s, original})
		}
		for arm, cold := range x.cold[s.Instr] {
			if cold {
				p.cold = append(p.cold, s.Slot+arm)
			}
		}
	}
	return p
}

func (x *cutter) addParam(name string, unnamed bool, t *ir.Type) *ir.Param {
	x.f.Params = append(x.f.Params, &ir.Param{Name: name, Unnamed: unnamed, Typ: t})
	return x.f.Params[len(x.f.Params)-1]
}

// copyBlocks goes in an order that has definitions before their uses, and leaves phis' operands to the end.
func (x *cutter) copyBlocks() {
	for _, b := range x.part.Func.Blocks {
		if x.kept(b) {
			x.blocks[b] = &ir.Block{Name: b.Name, Unnamed: b.Unnamed}
			x.f.Blocks = append(x.f.Blocks, x.blocks[b])
		}
	}
	x.exit = &ir.Block{Name: "done", Instrs: []*ir.Instr{compose.Return(x.f.Result)}}
	x.f.Blocks = append(x.f.Blocks, x.exit)
	for _, b := range x.graph.RPO {
		if x.inside[b] {
			x.copyCode(b)
		} else if x.border[b] {
			x.blocks[b].Append(x.sink(ir.NewInt(ir.I32, int64(b.Index))))
			targets, mayEnd := x.onward(b)
			x.branchByInput(x.blocks[b], targets, mayEnd)
		}
	}
	for _, b := range x.graph.RPO {
		if x.inside[b] {
			x.fillPhis(b)
		}
	}
	x.sinkLiveValues()
}

// branchByInput ends b with a choice among the copies of some blocks.
func (x *cutter) branchByInput(b *ir.Block, targets []*ir.Block, mayEnd bool) {
	term := &ir.Instr{Op: ir.OpBr, Typ: ir.Void}
	if mayEnd {
		term.Blocks, x.cold[term] = []*ir.Block{x.exit}, []bool{false}
	}
	for _, target := range targets {
		term.Blocks, x.cold[term] = append(term.Blocks, x.blocks[target]), append(x.cold[term], !x.ran[target.Index])
	}
	if len(term.Blocks) == 2 {
		term.Args = []ir.Value{x.input(b, "go", ir.I1)}
	} else if len(term.Blocks) > 2 {
		term.Op, term.Args = ir.OpSwitch, []ir.Value{x.input(b, "way", ir.I32)}
		for arm := 1; arm < len(term.Blocks); arm++ {
			term.Args = append(term.Args, ir.NewInt(ir.I32, int64(arm)))
		}
	}
	b.Append(term)
}

func (x *cutter) copyTerminator(old *ir.Instr, b *ir.Block) {
	switch old.Op {
	case ir.OpBr, ir.OpSwitch, ir.OpRet:
	case ir.OpUnreachable:
		if x.ran[old.Block.Index] { // after a call that does not return, and is gone
			b.Append(compose.Return(x.f.Result))
			return
		}
	default:
		var targets []*ir.Block
		for _, succ := range old.Blocks {
			if x.kept(succ) && !slices.Contains(targets, succ) {
				targets = append(targets, succ)
			}
		}
		x.branchByInput(b, targets, len(targets) == 0)
		return
	}
	term := &ir.Instr{Op: old.Op, Typ: ir.Void}
	if loop := old.Meta.Get("llvm.loop"); loop != nil && old.Meta.Get("dbg") == nil {
		term.Meta = term.Meta.With("llvm.loop", loop)
	}
	if len(old.Args) > 0 {
		term.Args = []ir.Value{x.value(old.Args[0])}
	}
	for arm, succ := range old.Blocks {
		target, isCase := x.blocks[succ], old.Op == ir.OpSwitch && arm > 0
		switch {
		case target == nil && isCase:
			continue
		case target == nil:
			target = x.exit
		case isCase:
			term.Args = append(term.Args, old.Args[arm])
		}
		term.Blocks = append(term.Blocks, target)
		if counts := x.arms[old]; counts != nil {
			x.cold[term] = append(x.cold[term], counts[arm] == 0)
		}
	}
	x.arms[term] = x.arms[old]
	b.Append(term)
}

func (x *cutter) fillPhis(b *ir.Block) {
	for _, old := range b.Phis() {
		phi := x.values[old].(*ir.Instr)
		for i, pred := range old.Blocks {
			from := x.blocks[pred]
			if from == nil || slices.Contains(phi.Blocks, from) {
				continue
			}
			for _, succ := range from.Succs() {
				if succ == x.blocks[b] {
					phi.Args, phi.Blocks = append(phi.Args, x.value(old.Args[i])), append(phi.Blocks, from)
				}
			}
		}
	}
}

// sinkLiveValues gives a use to each value that was used in code that is gone: in
// a border block if it can, since a store inside may keep a pass from acting.
func (x *cutter) sinkLiveValues() {
	sunk := map[*ir.Instr]bool{}
	for user := range x.part.Func.Instrs() {
		if x.inside[user.Block] {
			continue
		}
		for _, arg := range user.Args {
			def, ok := arg.(*ir.Instr)
			if !ok || !x.inside[def.Block] || sunk[def] || def.Op == ir.OpAlloca {
				continue
			}
			copied, ok := x.values[def].(*ir.Instr)
			if !ok || x.inputs[copied] {
				continue
			}
			home := x.keptAbove(user.Block)
			if home == nil || !x.dom.Dominates(def.Block, home) {
				home = def.Block
			}
			if x.inside[home] {
				if i := slices.IndexFunc(x.graph.RPO, func(b *ir.Block) bool { return x.border[b] && x.dom.Dominates(home, b) }); i >= 0 {
					home = x.graph.RPO[i]
				}
			}
			sunk[def] = true
			insertLast(x.blocks[home], x.sink(copied))
		}
	}
}

// insertLast puts instructions at the end of a block, but before its terminator if it has one yet.
func insertLast(b *ir.Block, instrs ...*ir.Instr) {
	at := len(b.Instrs)
	if at > 0 && b.Term().Op.IsTerminator() {
		at--
	}
	b.Insert(at, instrs...)
}

func (x *cutter) dropUnreachable() {
	x.f.Renumber()
	graph := cfg.New(x.f)
	for _, b := range graph.RPO {
		for _, phi := range b.Phis() {
			for i, pred := range slices.Backward(phi.Blocks) {
				if !graph.Reachable(pred) {
					phi.Args, phi.Blocks = slices.Delete(phi.Args, i, i+1), slices.Delete(phi.Blocks, i, i+1)
				}
			}
		}
	}
	x.f.Blocks = slices.DeleteFunc(slices.Clone(x.f.Blocks), func(b *ir.Block) bool { return !graph.Reachable(b) })
	x.f.Renumber()
}
