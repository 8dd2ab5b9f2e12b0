package inline

import (
	"slices"
	"strings"

	"weighbridge/internal/ir"
)

// annotator gives one copy metadata of its own: locations that say where it was
// inlined, and fresh identities for its loops, assignments and alias scopes.
type annotator struct {
	call      *ir.Node // the call's location; nil if the caller has no debug information
	inlinedAt *ir.Node
	described bool // the callee has debug information
	copies    map[*ir.Node]*ir.Node
}

func newAnnotator(call *ir.Instr, callee *ir.Function) *annotator {
	a := &annotator{call: call.Meta.Get("dbg"), described: callee.Meta.Get("dbg") != nil, copies: map[*ir.Node]*ir.Node{}}
	if subprogram := call.Block.Func.Meta.Get("dbg"); a.call == nil && subprogram != nil {
		a.call = ir.NewNode("!DILocation(line: 0, scope: "+ir.NodeHole+")", subprogram)
	}
	if a.call != nil {
		// Distinct, so that two calls from one place stay two.
		a.inlinedAt = relocated(a.call, a.call.Field("inlinedAt").Node, true)
	}
	return a
}

// relocated returns a location like the given one, but inlined at another, which may be nil.
func relocated(location, inlinedAt *ir.Node, distinct bool) *ir.Node {
	var fields []string
	var refs []*ir.Node
	for _, field := range append(location.Operands(), ir.Operand{Name: "inlinedAt", Node: inlinedAt}) {
		switch {
		case field.Name == "inlinedAt" && (field.Text != "" || inlinedAt == nil):
		case field.Node != nil:
			fields, refs = append(fields, field.Name+": "+ir.NodeHole), append(refs, field.Node)
		default:
			fields = append(fields, field.Name+": "+field.Text)
		}
	}
	text := "!DILocation(" + strings.Join(fields, ", ") + ")"
	if distinct {
		text = "distinct " + text
	}
	return ir.NewNode(text, refs...)
}

// location adds the call to the far end of a location's chain of inlined calls.
func (a *annotator) location(location *ir.Node) *ir.Node {
	var chain []*ir.Node
	outer := a.inlinedAt
	for n := location; n != nil; n = n.Field("inlinedAt").Node {
		if copied, found := a.copies[n]; found {
			outer = copied
			break
		}
		chain, a.copies[n] = append(chain, n), outer // set now, so that a malformed cycle ends
	}
	for _, n := range slices.Backward(chain) {
		outer = relocated(n, outer, n.Distinct())
		a.copies[n] = outer
	}
	return outer
}

// renew copies a tuple, with change applied to the nodes in it. One that names itself becomes a new identity.
func (a *annotator) renew(n *ir.Node, change func(*ir.Node) *ir.Node) *ir.Node {
	if copied, found := a.copies[n]; found {
		return copied
	}
	a.copies[n] = n
	var texts []string
	var refs []*ir.Node
	prefix := ""
	for _, operand := range n.Operands() {
		if operand.Node == nil {
			texts = append(texts, operand.Text)
		} else if operand.Node == n {
			texts, refs, prefix = append(texts, ir.NodeHole), append(refs, nil), "distinct "
		} else if changed := change(operand.Node); changed != nil {
			texts, refs = append(texts, ir.NodeHole), append(refs, changed)
		}
	}
	if n.Distinct() {
		prefix = "distinct "
	}
	a.copies[n] = ir.NewNode(prefix+"!{"+strings.Join(texts, ", ")+"}", refs...)
	return a.copies[n]
}

// scopes renews a list of alias scopes. What they say holds within one call, not between two.
func (a *annotator) scopes(list *ir.Node) *ir.Node {
	return a.renew(list, a.scope)
}

// scope renews a scope or its domain, also if its identity is a name.
func (a *annotator) scope(n *ir.Node) *ir.Node {
	if copied, found := a.copies[n]; found {
		return copied
	}
	a.copies[n] = n
	text, refs := "distinct !{"+ir.NodeHole, []*ir.Node{nil}
	for i, operand := range n.Operands() {
		if i > 0 && operand.Node != nil {
			text, refs = text+", "+ir.NodeHole, append(refs, a.scope(operand.Node))
		} else if i > 0 {
			text += ", " + operand.Text
		}
	}
	a.copies[n] = ir.NewNode(text+"}", refs...)
	return a.copies[n]
}

// debug returns what stands for a node that may be part of the callee's debug information, or nil if it has to go.
func (a *annotator) debug(n *ir.Node) *ir.Node {
	switch kind := n.Kind(); {
	case kind != "DILocation" && kind != "DIAssignID":
		return n
	case a.call == nil:
		return nil
	case kind == "DILocation":
		return a.location(n)
	case a.copies[n] == nil:
		a.copies[n] = ir.NewNode("distinct !DIAssignID()")
	}
	return a.copies[n]
}

// operand returns what stands for a node in a debug record or a metadata operand.
func (a *annotator) operand(n *ir.Node) *ir.Node {
	if changed := a.debug(n); changed != nil {
		return changed
	}
	return n
}

// drops reports whether an instruction only describes variables, which a caller without debug information cannot.
func (a *annotator) drops(in *ir.Instr) bool {
	return a.call == nil && strings.HasPrefix(in.CalleeName(), "llvm.dbg.")
}

// attach renews the metadata of a copied instruction.
func (a *annotator) attach(in *ir.Instr, hoisted bool) {
	for i, attachment := range in.Meta {
		switch attachment.Kind {
		case "dbg", "DIAssignID":
			in.Meta[i].Node = a.debug(attachment.Node)
		case "llvm.loop":
			in.Meta[i].Node = a.renew(attachment.Node, a.debug)
		case "alias.scope", "noalias":
			in.Meta[i].Node = a.scopes(attachment.Node)
		}
	}
	in.Meta = slices.DeleteFunc(in.Meta, func(attachment ir.Attachment) bool { return attachment.Node == nil })
	if a.call == nil {
		in.TakeRecords()
	}
	if a.call != nil && in.Meta.Get("dbg") == nil && !hoisted && (!a.described || in.Call != nil) {
		in.Meta = in.Meta.With("dbg", a.call)
	}
	if in.CalleeName() == "llvm.experimental.noalias.scope.decl" {
		in.Remap(func(v ir.Value) ir.Value {
			if list, ok := v.(*ir.Node); ok {
				return a.scopes(list)
			}
			return v
		})
	}
}
