// Package edit changes functions and remembers where each instruction came from.
//
// An [Editor] keeps predecessors, users and origins up to date, so that an edit
// costs what it touches and not the size of the function, though splitting edges
// costs as much as their target has ways in. While it is open, Index is only a unique number:
// of a block until [Editor.Settle], of an instruction until [Editor.Finish].
// Operands and successors must be changed through its methods.
package edit

import (
	"iter"
	"slices"

	"weighbridge/internal/ir"
	"weighbridge/internal/memory"
	"weighbridge/internal/step"
)

// Editor edits a copy of one function.
type Editor struct {
	// Func is the copy. Its Blocks are in order, and free of removed ones, only after Settle.
	Func *ir.Function

	before     *ir.Function
	instrs     []instrState // by Index
	blocks     []blockState // by Index
	paramUsers [][]*ir.Instr
	watchers   map[ir.Value][]*ir.Instr // whose debug records or metadata operands mention a value
	wide       wideLists
	visit      uint32
	changed    bool
}

type instrState struct {
	origin step.Origin
	users  []*ir.Instr // may hold repeats and former users
	visit  uint32

	arms    []float64
	reweigh bool
}

type blockState struct {
	preds      []*ir.Block
	prev, next *ir.Block // in the order of printing
	addressed  bool
	count      float64
	lastSplit  *ir.Block // the block that SplitPreds last put on an edge out of this one
}

// New opens an editor on a copy of f, which must be a loaded definition.
// addressed names the blocks whose address is taken (see [AddressedBlocks]); it may be nil.
func New(f *ir.Function, addressed map[string]bool) *Editor {
	e := &Editor{
		Func:       f.Clone(),
		before:     f,
		instrs:     make([]instrState, f.NumInstrs(), f.NumInstrs()+f.NumInstrs()/4),
		blocks:     make([]blockState, len(f.Blocks)),
		paramUsers: make([][]*ir.Instr, len(f.Params)),
	}
	var last *ir.Block
	for _, b := range e.Func.Blocks {
		e.link(b, last)
		last = b
		e.blocks[b.Index].addressed = addressed[b.Name]
		for _, in := range b.Instrs {
			e.instrs[in.Index].origin = step.Origin{Func: f.Name, Index: int32(in.Index), Same: true}
			e.noteOperands(in)
		}
		e.addEdges(b)
	}
	return e
}

// Changed reports whether anything was edited.
func (e *Editor) Changed() bool { return e.changed }

// Finish closes the editor and returns the function before and after, with origins.
func (e *Editor) Finish() step.Change {
	e.Settle()
	var origins step.Origins
	for in := range e.Func.Instrs() {
		origins.Add(e.Origin(in), 1)
	}
	e.Func.Renumber()
	return step.Change{Before: e.before, After: e.Func, Origins: origins}
}

// Origin returns the instruction that in came from.
func (e *Editor) Origin(in *ir.Instr) step.Origin { return e.instrs[in.Index].origin }

// SetOrigin records the instruction that in came from.
func (e *Editor) SetOrigin(in *ir.Instr, origin step.Origin) { e.instrs[in.Index].origin = origin }

// Inherit records that in is a copy of from, or was built in its stead.
func (e *Editor) Inherit(in, from *ir.Instr) {
	origin := e.Origin(from)
	origin.Same = false
	e.SetOrigin(in, origin)
}

// SetMeta attaches node to an instruction, or to the function if in is nil. A nil node removes the attachment.
func (e *Editor) SetMeta(in *ir.Instr, kind string, node *ir.Node) {
	e.Func.SetMeta(in, kind, node)
	e.changed = true
}

// Entry returns the entry block.
func (e *Editor) Entry() *ir.Block { return e.Func.Blocks[0] }

// Blocks returns the blocks in order. Edits do not change the result.
func (e *Editor) Blocks() []*ir.Block {
	blocks := make([]*ir.Block, 0, len(e.blocks))
	for b := e.Entry(); b != nil; b = e.blocks[b.Index].next {
		blocks = append(blocks, b)
	}
	return blocks
}

// Settle puts Func.Blocks in order and gives each block its position as Index, as package cfg needs.
func (e *Editor) Settle() {
	blocks := e.Blocks()
	states := make([]blockState, len(blocks))
	for i, b := range blocks {
		states[i], b.Index = e.blocks[b.Index], i
	}
	e.Func.Blocks, e.blocks = blocks, states
}

// Removed reports whether an editor has removed the block.
func Removed(b *ir.Block) bool { return b.Func == nil }

// Addressed reports whether a blockaddress names the block, which must then stay as it is called.
func (e *Editor) Addressed(b *ir.Block) bool { return e.blocks[b.Index].addressed }

// Preds returns a block's predecessors, one for each edge. The next edit may overwrite the result.
func (e *Editor) Preds(b *ir.Block) []*ir.Block { return e.blocks[b.Index].preds }

// NewBlock adds an empty block after another. An empty name gives it a number.
func (e *Editor) NewBlock(name string, after *ir.Block) *ir.Block {
	b := &ir.Block{Name: name, Index: len(e.blocks), Func: e.Func}
	e.blocks = memory.Push(e.blocks, blockState{})
	e.Func.Blocks = append(e.Func.Blocks, b)
	e.link(b, after)
	e.changed = true
	return b
}

func (e *Editor) link(b, after *ir.Block) {
	state := &e.blocks[b.Index]
	state.prev, state.next = after, nil
	if after != nil {
		state.next, e.blocks[after.Index].next = e.blocks[after.Index].next, b
	}
	if state.next != nil {
		e.blocks[state.next.Index].prev = b
	}
}

// MoveBlock makes b, which is not the entry, print after another block.
func (e *Editor) MoveBlock(b, after *ir.Block) {
	e.unlink(b)
	e.link(b, after)
}

func (e *Editor) unlink(b *ir.Block) {
	state := &e.blocks[b.Index]
	e.blocks[state.prev.Index].next = state.next
	if state.next != nil {
		e.blocks[state.next.Index].prev = state.prev
	}
}

func (e *Editor) discard(b *ir.Block) {
	e.unlink(b)
	e.blocks[b.Index] = blockState{}
	b.Func, b.Instrs = nil, nil
	e.changed = true
}

// Insert puts new instructions before position at of a block. A terminator
// brings its edges with it; the phis of its successors are the caller's to extend.
func (e *Editor) Insert(b *ir.Block, at int, instrs ...*ir.Instr) {
	for _, in := range instrs {
		e.adopt(in)
	}
	b.Insert(at, instrs...)
	for _, in := range instrs {
		e.noteOperands(in)
		if in.Op.IsTerminator() {
			e.addEdges(b)
		}
	}
}

// Append puts new instructions at the end of a block that has no terminator yet.
func (e *Editor) Append(b *ir.Block, instrs ...*ir.Instr) { e.Insert(b, len(b.Instrs), instrs...) }

// InsertAfter puts each new instruction right after its key, which is neither a phi nor a terminator.
func (e *Editor) InsertAfter(followers map[*ir.Instr]*ir.Instr) {
	for _, b := range e.Blocks() {
		instrs := make([]*ir.Instr, 0, len(b.Instrs))
		for _, in := range b.Instrs {
			instrs = append(instrs, in)
			if follower := followers[in]; follower != nil {
				e.adopt(follower)
				e.noteOperands(follower)
				follower.Block, instrs = b, append(instrs, follower)
			}
		}
		b.Instrs = instrs
	}
}

func (e *Editor) adopt(in *ir.Instr) {
	in.Index = len(e.instrs)
	e.instrs = memory.Push(e.instrs, instrState{})
	e.changed = true
}

// Move puts instructions, none a terminator, before the terminator of another block.
// Their debug records stay behind.
func (e *Editor) Move(to *ir.Block, instrs ...*ir.Instr) {
	e.Remove(instrs...)
	to.Insert(len(to.Instrs)-1, instrs...)
	for _, in := range instrs {
		e.noteOperands(in)
	}
}

// Remove deletes instructions, none a terminator. Their debug records pass to the next instruction.
func (e *Editor) Remove(instrs ...*ir.Instr) {
	var touched []*ir.Block
	for _, in := range instrs {
		if in.Block != nil {
			touched = append(touched, in.Block)
			in.Block, e.changed = nil, true
		}
	}
	for _, b := range Distinct(touched) {
		var records []*ir.Template
		b.Instrs = slices.DeleteFunc(b.Instrs, func(in *ir.Instr) bool {
			if in.Block == nil {
				records = append(records, in.TakeRecords()...)
				return true
			}
			e.prependRecords(in, records)
			records = nil
			return false
		})
	}
}

func (e *Editor) prependRecords(in *ir.Instr, records []*ir.Template) {
	in.PrependRecords(records)
	for _, record := range records {
		e.noteUse(in, record)
	}
}

// Distinct returns the blocks without repeats, in the order of their first appearance.
func Distinct(blocks []*ir.Block) []*ir.Block {
	const small = 16
	var seen map[*ir.Block]bool
	if len(blocks) > small {
		seen = make(map[*ir.Block]bool)
	}
	distinct := make([]*ir.Block, 0, min(len(blocks), small))
	for _, b := range blocks {
		if seen == nil && slices.Contains(distinct, b) || seen[b] {
			continue
		}
		if seen != nil {
			seen[b] = true
		}
		distinct = append(distinct, b)
	}
	return distinct
}

// Body yields the instructions of a block between its phis and its terminator.
func Body(b *ir.Block) iter.Seq[*ir.Instr] {
	return slices.Values(b.Instrs[len(b.Phis()) : len(b.Instrs)-1])
}

// Suffixed returns the name for something made from a named block or value, and "" for a numbered one.
func Suffixed(name string, unnamed bool, suffix string) string {
	if unnamed || name == "" {
		return ""
	}
	return name + suffix
}

// Jump returns a new unconditional branch.
func Jump(to *ir.Block) *ir.Instr {
	return &ir.Instr{Op: ir.OpBr, Typ: ir.Void, Blocks: []*ir.Block{to}}
}

// JumpInstead returns a new unconditional branch with the source location and the loop's hints of a terminator.
func JumpInstead(term *ir.Instr, to *ir.Block) *ir.Instr {
	jump := Jump(to)
	jump.Meta = LocationOf(term).With("llvm.loop", term.Meta.Get("llvm.loop"))
	return jump
}

// LocationOf returns the attachments that give a new instruction the source location of in.
func LocationOf(in *ir.Instr) ir.Attachments {
	if location := in.Meta.Get("dbg"); location != nil {
		return ir.Attachments(nil).With("dbg", location)
	}
	return nil
}
