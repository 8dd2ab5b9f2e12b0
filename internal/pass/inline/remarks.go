package inline

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"weighbridge/internal/ir"
)

// remark writes a line as LLVM's opt does, headed by the call's place in the source.
func remark(out io.Writer, call *ir.Instr, format string, args ...any) {
	place := "<unknown>:0:0"
	if location := call.Meta.Get("dbg"); location != nil {
		file := location.Field("scope").Node.Field("file").Node.Field("filename").String()
		place = fmt.Sprintf("%s:%d:%d", file, number(location, "line"), number(location, "column"))
	}
	fmt.Fprintln(out, ir.Printable("remark: "+place+": "+fmt.Sprintf(format, args...)))
}

func number(n *ir.Node, field string) int {
	value, _ := strconv.Atoi(n.Field(field).Text)
	return value
}

func (c *caller) remarkInlined(call *ir.Instr, callee *body, v verdict) {
	if c.Passed != nil {
		remark(c.Passed, call, "'%s' inlined into '%s' with %s%s", callee.f.Name, c.e.Func.Name, v, callStack(call.Meta.Get("dbg")))
	}
}

func (c *caller) remarkMissed(call *ir.Instr, callee *body, v verdict) {
	if c.Missed == nil {
		return
	}
	because := "too costly to inline"
	if v.reason != "" {
		because = "it should never be inlined"
	}
	remark(c.Missed, call, "'%s' not inlined into '%s' because %s %s", callee.f.Name, c.e.Func.Name, because, v)
}

func (c *caller) remarkFailed(call *ir.Instr, callee *body, reason string) {
	if c.Missed != nil {
		remark(c.Missed, call, "'%s' is not inlined into '%s': %s", callee.f.Name, c.e.Func.Name, reason)
	}
}

func (c *caller) remarkPattern(call *ir.Instr, callee *body, reason string) {
	if c.Missed != nil {
		remark(c.Missed, call, "%s has uninlinable pattern (%s) and cost is not fully computed", callee.f.Name, reason)
	}
}

// callStack describes a location and the calls that it was inlined through. Lines count from the function's first.
func callStack(location *ir.Node) string {
	const deepest = 1000 // ends a malformed cycle
	var frames []string
	for ; location != nil && len(frames) < deepest; location = location.Field("inlinedAt").Node {
		scope := location.Field("scope").Node
		for depth := 0; scope != nil && scope.Kind() != "DISubprogram" && depth < deepest; depth++ {
			scope = scope.Field("scope").Node
		}
		name := cmp.Or(scope.Field("linkageName").String(), scope.Field("name").String())
		frames = append(frames, fmt.Sprintf("%s:%d:%d", name, number(location, "line")-number(scope, "line"), number(location, "column")))
	}
	if frames == nil {
		return ""
	}
	return " at callsite " + strings.Join(frames, " @ ") + ";"
}
