package inline

import (
	"slices"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/pass/edit"
)

// handler is where an invoke that is being inlined unwinds to. Whatever can throw in the copy must lead there.
type handler struct {
	block  *ir.Block
	pad    *ir.Instr
	values []ir.Value // of its phis, on the invoke's edge
}

func newHandler(e *edit.Editor, invoke *ir.Instr) *handler {
	h := &handler{block: invoke.Blocks[1], pad: edit.Pad(invoke.Blocks[1])}
	for _, phi := range h.block.Phis() {
		h.values = append(h.values, e.Incoming(phi, invoke.Block))
	}
	return h
}

func (h *handler) addEdge(e *edit.Editor, from *ir.Block) {
	for i, v := range h.values {
		e.AddIncoming(h.block.Instrs[i], v, from)
	}
}

// extend makes a copied landing pad also stop for what the handler wants, since its resume now jumps there.
func (h *handler) extend(pad *ir.Instr) {
	pad.Args = append(pad.Args, h.pad.Args...)
	if h.pad.Flags.Has("cleanup") && !pad.Flags.Has("cleanup") {
		pad.Flags = pad.Flags.With("cleanup")
	}
}

func (k *copier) mayUnwind(call *ir.Instr) bool {
	if asm, ok := call.Callee().(*ir.Const); ok && asm.Kind == ir.AsmConst {
		keywords, _, _ := strings.Cut(asm.Text, `"`)
		return strings.Contains(keywords, "unwind")
	}
	return k.traitsOf(call).unwinds
}

// splitHandler cuts a block after its landing pad, once, so that a resume can jump to the rest.
// That begins with a phi for each of the handler's, and one for the exception.
func (c *caller) splitHandler(b *ir.Block) {
	if c.pads[b] != nil {
		return
	}
	heads := slices.Clone(b.Instrs[:len(b.Phis())+1])
	rest := c.e.SplitBlock(b, len(heads), edit.Suffixed(b.Name, b.Unnamed, ".body"))
	for i, head := range heads {
		phi := &ir.Instr{Op: ir.OpPhi, Typ: head.Typ, Name: edit.Suffixed(head.Name, head.Unnamed, ".lpad-body")}
		c.e.Insert(rest, i, phi)
		c.e.ReplaceUses(head, phi)
		c.e.AddIncoming(phi, head, b)
	}
	c.pads[b] = rest
}

// resumeAt returns the block to which the copy of a resume jumps.
func (k *copier) resumeAt(from *ir.Block, exception ir.Value) *ir.Block {
	rest := k.pads[k.handler.block]
	for i, v := range append(slices.Clip(k.handler.values), exception) {
		k.e.AddIncoming(rest.Instrs[i], v, from)
	}
	return rest
}
