package ir

import (
	"slices"
	"strconv"
)

// Instr is an instruction, or the operation of a constant expression.
// The comments on [Op] say which fields each opcode uses.
type Instr struct {
	Op       Op
	Unnamed  bool   // Name is the number that LLVM gives it
	detached bool   // it was parsed, and nothing but its Name refers to the text, so a copy does not keep that in memory
	Index    int    // position in the function; see Function.Renumber
	Name     string // without % or quotes; empty if there is no result
	Typ      *Type  // of the result; Void if there is none
	Args     []Value
	Blocks   []*Block // the successors of a terminator; the incoming blocks of a phi
	Block    *Block   // nil once the instruction is removed
	Flags    Words    // the keywords after the opcode: "nuw nsw", "inbounds", "volatile"
	Pred     Pred
	Elem     *Type  // what an alloca allocates; what a getelementptr indexes; a call's function type
	Tail     string // the text after the operands: " seq_cst, align 4"
	Call     *Call
	Meta     Attachments
	*Rare    // nil in most instructions: check it, or use the methods

	span span
}

// Rare holds the fields that few instructions have.
type Rare struct {
	Indices []int       // of extractvalue and insertvalue
	Form    string      // the text of an instruction that is carried along; \x00 stands for the next of Args, \x01 of Blocks
	Records []*Template // the debug records that precede the instruction
}

// span places an instruction in its function's text. Its attachments lie from meta to end.
type span struct{ start, meta, end int32 }

// Call holds what a call, invoke or callbr has beside its operands. The
// instruction's Args are the arguments, then the bundles' operands, then the callee.
type Call struct {
	Marker   string  // "tail", "musttail", "notail" or empty
	ArgAttrs []Words // one for each argument
	Attrs    Words   // the function attributes, as written: "#3 nounwind"
	Bundles  []Bundle
}

// Bundle is an operand bundle: [ "align"(ptr %p, i64 8) ].
type Bundle struct {
	Tag  string
	Args int
}

// Type returns the type of the instruction's result.
func (in *Instr) Type() *Type { return in.Typ }

// CallArgs returns the arguments of a call, invoke or callbr.
func (in *Instr) CallArgs() []Value { return in.Args[:len(in.Call.ArgAttrs)] }

// Callee returns the value that a call, invoke or callbr calls.
func (in *Instr) Callee() Value { return in.Args[len(in.Args)-1] }

// CalleeName returns the name of the function that in calls directly, or "".
func (in *Instr) CalleeName() string {
	if in.Call == nil {
		return ""
	}
	if c, ok := in.Callee().(*Const); ok && c.Kind == GlobalConst {
		return c.Name
	}
	return ""
}

// DebugRecords returns the debug records that precede the instruction.
func (in *Instr) DebugRecords() []*Template {
	if in.Rare == nil {
		return nil
	}
	return in.Records
}

// TakeRecords removes and returns the debug records that precede the instruction.
func (in *Instr) TakeRecords() (records []*Template) {
	if in.Rare != nil {
		records, in.Records = in.Records, nil
	}
	return records
}

// PrependRecords puts debug records before those that the instruction has.
func (in *Instr) PrependRecords(records []*Template) {
	if len(records) > 0 {
		in.rare().Records = slices.Concat(records, in.DebugRecords())
	}
}

func (in *Instr) rare() *Rare {
	if in.Rare == nil {
		in.Rare = &Rare{}
	}
	return in.Rare
}

// Position returns the instruction's place in its block, in a function that is numbered.
func (in *Instr) Position() int { return in.Index - in.Block.Instrs[0].Index }

// Align returns the alignment written on a memory instruction, or 0.
func (in *Instr) Align() int {
	text, _ := Words(in.Tail).Value("align")
	align, _ := strconv.Atoi(text)
	return align
}

// Incoming returns the value that a phi takes on the edge from pred, or nil.
func (in *Instr) Incoming(pred *Block) Value {
	if i := slices.Index(in.Blocks, pred); i >= 0 {
		return in.Args[i]
	}
	return nil
}

// Remap replaces each operand v by value(v), also inside metadata operands and debug records.
func (in *Instr) Remap(value func(Value) Value) {
	for i, arg := range in.Args {
		if template, ok := arg.(*Template); ok {
			in.Args[i] = template.remapped(value)
		} else {
			in.Args[i] = value(arg)
		}
	}
	for i, record := range in.DebugRecords() {
		in.Records[i] = record.remapped(value)
	}
}

func (t *Template) remapped(value func(Value) Value) *Template {
	if len(t.Values) == 0 {
		return t
	}
	values := make([]Value, len(t.Values))
	for i, v := range t.Values {
		values[i] = value(v)
	}
	return &Template{Parts: t.Parts, Values: values}
}

// Block is a basic block.
type Block struct {
	Name    string
	Unnamed bool // Name is the number that LLVM gives it
	Index   int  // position in the function; see Function.Renumber
	Instrs  []*Instr
	Func    *Function
}

// Term returns the block's last instruction, which in a parsed function is its terminator.
func (b *Block) Term() *Instr { return b.Instrs[len(b.Instrs)-1] }

// Succs returns the block's successors, one for each edge.
func (b *Block) Succs() []*Block { return b.Term().Blocks }

// Phis returns the phis that begin the block.
func (b *Block) Phis() []*Instr {
	n := 0
	for n < len(b.Instrs) && b.Instrs[n].Op == OpPhi {
		n++
	}
	return b.Instrs[:n:n]
}

// FirstNonPhi returns the instruction that follows the block's phis.
func (b *Block) FirstNonPhi() *Instr { return b.Instrs[len(b.Phis())] }

// Insert puts instructions before position at.
func (b *Block) Insert(at int, instrs ...*Instr) {
	for _, in := range instrs {
		in.Block = b
	}
	b.Instrs = slices.Insert(b.Instrs, at, instrs...)
}

// Append puts instructions at the end of the block.
func (b *Block) Append(instrs ...*Instr) { b.Insert(len(b.Instrs), instrs...) }

// RemoveIf removes the instructions for which dead returns true.
func (b *Block) RemoveIf(dead func(*Instr) bool) {
	b.Instrs = slices.DeleteFunc(b.Instrs, func(in *Instr) bool {
		if !dead(in) {
			return false
		}
		in.Block = nil
		return true
	})
}
