package verify

import (
	"strings"

	"weighbridge/internal/ir"
)

const (
	branchWeights = `!"branch_weights"`
	valueProfile  = `!"VP"`
)

// weights checks that branch weights are integers, one for each arm.
func (c *checker) weights(in *ir.Instr) {
	node := in.Meta.Get("prof")
	if node == nil || in.Op == ir.OpUnknown {
		return
	}
	operands := node.Operands()
	if len(operands) == 0 || !operands[0].IsString() {
		c.failAt(in, "!prof must begin with the name of its kind")
		return
	}
	if operands[0].Text == valueProfile {
		c.valueProfile(in, operands[1:])
	}
	if operands[0].Text != branchWeights {
		return
	}
	weights := operands[1:]
	if len(weights) > 0 && weights[0].IsString() {
		weights = weights[1:] // their origin, such as "expected"
	}
	for _, weight := range weights {
		if !isInteger(weight) {
			c.failAt(in, "the weight %s is not an integer", weight.Text)
			return
		}
	}
	arms := len(in.Blocks)
	switch in.Op {
	case ir.OpBr, ir.OpSwitch, ir.OpIndirectBr, ir.OpCallBr:
	case ir.OpSelect:
		arms = 2
	case ir.OpCall:
		arms = 1
	case ir.OpInvoke:
		arms = max(1, min(len(weights), 2))
	default:
		c.failAt(in, "%s cannot have branch weights", in.Op)
		return
	}
	if len(weights) != arms {
		c.failAt(in, "the number of branch weights is %d, but this %s needs %d", len(weights), in.Op, arms)
	}
}

// valueProfile checks for a kind, a total, and pairs of a value and a count. LLVM
// checks most of that from release 21 on. Before, its passes misread such a node, or crash.
func (c *checker) valueProfile(in *ir.Instr, operands []ir.Operand) {
	const vtables = 2 // the last kind, after targets and sizes
	for _, operand := range operands {
		if _, isNumber := operand.Uint(); !isNumber {
			c.failAt(in, "the value profile holds %s, which is not an integer", operand.Text)
			return
		}
	}
	if len(operands) < 2 {
		c.failAt(in, "the value profile lacks its kind or its total")
		return
	}
	switch kind, _ := operands[0].Uint(); {
	case kind > vtables:
		c.failAt(in, "the value profile has the kind %d, and LLVM knows only 0 (targets), 1 (sizes) and 2 (vtables)", kind)
	case len(operands)%2 != 0:
		c.failAt(in, "the last value of the value profile, %s, has no count", operands[len(operands)-1].Text)
	case kind != vtables && in.Call == nil:
		c.failAt(in, "a value profile of targets or sizes belongs on a call, and this is a %s", in.Op)
	}
}

func isInteger(operand ir.Operand) bool { return strings.HasPrefix(operand.Text, "i") }

func (c *checker) entryCount() {
	node := c.f.Meta.Get("prof")
	if node == nil {
		return
	}
	switch operands := node.Operands(); {
	case !c.f.Defined:
		c.fail("a declaration cannot have !prof")
	case len(operands) == 0 || !operands[0].IsString():
		c.fail("!prof must begin with the name of its kind")
	case operands[0].Text == branchWeights:
		c.fail("a function cannot have branch weights")
	case strings.HasSuffix(operands[0].Text, `entry_count"`) && (len(operands) < 2 || !isInteger(operands[1])):
		c.fail("the entry count is not an integer")
	}
}
