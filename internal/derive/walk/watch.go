package walk

import (
	"encoding/binary"
	"maps"
	"slices"

	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/match"
	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/ir"
)

// A node forgets the path that led to it. Where a first walk had to guess a
// direction, a second one has nodes remember the values that the site tests.

// watch is a value that bears on a site, with the blocks in which knowing it can help.
type watch struct {
	frame  *match.Frame
	value  ir.Value
	use    *ir.Instr
	leaves []*ir.Instr        // what the value is computed from
	ahead  map[*ir.Block]bool // the blocks from whose end the use is reached with the same leaves
}

// The limits on what is remembered.
const (
	mostWatches    = 96
	mostWatchReach = 96 // blocks
	mostCarried    = 8  // facts in one node
)

// watchesFor returns the watches that would tell a second walk something at one of the nodes of this one.
//
//	br i1 %c, label %a, label %b      ; a pair, so a node follows it
//	...
//	%v = select i1 %c, i32 1, i32 2   ; new: the nodes between remember %c
func (w *walker) watchesFor() (watches []watch) {
	type key struct {
		frame *match.Frame
		value ir.Value
	}
	for _, p := range slices.Sorted(maps.Keys(w.guessedAt)) {
		site := w.m.At(p)
		if site.Instr.Op != ir.OpSelect && !code.Tested(site.Instr) {
			continue
		}
		seen := make(map[key]bool)
		var visit func(f *match.Frame, v ir.Value, use *ir.Instr, top bool)
		visit = func(f *match.Frame, v ir.Value, use *ir.Instr, top bool) {
			full := len(watches) == mostWatches || len(seen) > mostWatches
			if _, isConst := v.(*ir.Const); isConst || seen[key{f, v}] || full {
				return
			}
			seen[key{f, v}] = true
			in, isInstr := v.(*ir.Instr)
			setByPath := isInstr && (in.Op == ir.OpPhi || f.Inner[in] != nil)
			if symbolic.Width(v.Type()) > 0 && (top || v.Type().IsInt(1) || setByPath) {
				if watch := newWatch(f, v, use); watch.ahead != nil || w.cutBetween(watch) {
					watches = append(watches, watch)
				}
			}
			if param, isParam := v.(*ir.Param); isParam && f.Parent != nil && param.Index < len(f.Call.CallArgs()) {
				visit(f.Parent, f.Call.Args[param.Index], f.Call, top)
			} else if isInstr && f.Expands(in) {
				for _, arg := range in.Args {
					visit(f, arg, use, false)
				}
			}
		}
		visit(site.Frame, site.Instr.Args[0], site.Instr, true)
	}
	return watches
}

// cutBetween reports whether a node may lie between the leaves of a watch and its use in the same block.
func (w *walker) cutBetween(watch watch) bool {
	from := watch.use.Block.Instrs[0].Index
	for _, leaf := range watch.leaves {
		if leaf.Block == watch.use.Block {
			from = max(from, leaf.Index+1)
		}
	}
	return slices.ContainsFunc(watch.frame.Code[from:max(from, watch.use.Index)], func(in *ir.Instr) bool {
		return w.m.At(watch.frame.Point(in)).Anchor || watch.frame.Inner[in] != nil
	}) || watch.frame.Inner[watch.use] != nil
}

func newWatch(f *match.Frame, v ir.Value, use *ir.Instr) watch {
	w := watch{frame: f, value: v, use: use, leaves: code.LeavesOf(f.Body, v)}
	for queue := []*ir.Block{use.Block}; len(queue) > 0 && len(w.ahead) < mostWatchReach; queue = queue[1:] {
		if slices.ContainsFunc(w.leaves, func(leaf *ir.Instr) bool { return leaf.Block == queue[0] }) {
			continue
		}
		for _, pred := range f.CFG().Preds(queue[0]) {
			if !w.ahead[pred] && len(w.ahead) < mostWatchReach {
				if w.ahead == nil {
					w.ahead = make(map[*ir.Block]bool)
				}
				w.ahead[pred], queue = true, append(queue, pred)
			}
		}
	}
	return w
}

// live reports whether a watch's value exists at a node and may yet be used.
func (w *walker) live(watch watch, n Node) bool {
	p := n.Before
	if watch.frame == w.m.After {
		p = n.After
	}
	here := w.m.At(p).Frame.Lift(w.m.At(p).Instr, watch.frame)
	if here == nil {
		return false
	}
	justPast := n.Kind == Decided && w.m.At(p).Frame == watch.frame
	earlier := here.Block == watch.use.Block && here.Index < watch.use.Index
	coming := earlier || here == watch.use && !justPast
	stillToRun := func(leaf *ir.Instr) bool { return leaf.Block == here.Block && leaf.Index >= here.Index }
	return (coming || watch.ahead[here.Block]) && !slices.ContainsFunc(watch.leaves, stillToRun)
}

// carry encodes the watched values that the path has settled.
func (w *walker) carry(n Node) string {
	var facts []byte
	carried := 0
	for i, watch := range w.watches {
		if carried < mostCarried && w.live(watch, n) {
			if value, known := w.facts.Possible(w.values.Term(watch.frame, watch.value)).Single(); known {
				facts = binary.AppendUvarint(binary.AppendUvarint(facts, uint64(i)), value)
				carried++
			}
		}
	}
	return string(facts)
}

// recall assumes what carry encoded.
func (w *walker) recall(encoded string) {
	for facts := []byte(encoded); len(facts) > 0; {
		i, n := binary.Uvarint(facts)
		value, m := binary.Uvarint(facts[n:])
		facts = facts[n+m:]
		w.facts.Assume(w.m.Table.In(w.values.Term(w.watches[i].frame, w.watches[i].value), symbolic.Only(value)))
	}
}
