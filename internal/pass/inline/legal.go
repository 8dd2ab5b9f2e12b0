package inline

import (
	"slices"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/pass/edit"
)

// byAttributes returns the verdict that attributes and linkage give, if they give one. The reasons are LLVM's.
func (c *caller) byAttributes(call *ir.Instr, callee *body) (v verdict, decided bool) {
	noInlineSite := c.e.Func.Scope.Expand(call.Call.Attrs).Has("noinline")
	mandatory := c.traitsOf(call).mandatory
	switch linkage := callee.f.Linkage(); {
	case callee.attrs.Has("presplitcoroutine"), callee.attrs.Has("coroutine.presplit"): // the second is LLVM 14's
		v.reason = "unsplited coroutine call"
	case mandatory && noInlineSite:
		v.reason = "noinline call site attribute"
	case mandatory:
		if v.reason = c.unviable(callee); v.reason == "" {
			v = verdict{inline: true, reason: "always inline attribute"}
		}
	case !c.compatible(c.attrs, callee.attrs):
		v.reason = "conflicting attributes"
	case c.attrs.Has("optnone"):
		v.reason = "optnone attribute"
	case callee.attrs.Has("null_pointer_is_valid") && !c.attrs.Has("null_pointer_is_valid"):
		v.reason = "nullptr definitions incompatible"
	case linkage == "weak" || linkage == "linkonce":
		v.reason = "interposable"
	case callee.attrs.Has("noinline"):
		v.reason = "noinline function attribute"
	case noInlineSite:
		v.reason = "noinline call site attribute"
	}
	return v, v.reason != ""
}

// unviable returns why no copy of a callee could work, or "".
func (c *caller) unviable(callee *body) string {
	for in := range callee.f.Instrs() {
		if reason := c.uninlinable(callee, in); reason != "" {
			return reason
		}
	}
	return ""
}

// uninlinable returns why an instruction only works in its own function, or "".
func (c *caller) uninlinable(callee *body, in *ir.Instr) string {
	switch name := in.CalleeName(); {
	case in.Op == ir.OpIndirectBr:
		return "indirect branch"
	case in.Call == nil:
	case name == callee.f.Name:
		return "recursive"
	case strings.HasPrefix(name, "llvm.va_start"):
		return "varargs"
	case name == "llvm.localescape", name == "llvm.icall.branch.funnel":
		return "uninlinable intrinsic"
	case c.traitsOf(in).returnsTwice && !callee.attrs.Has("returns_twice"):
		return "exposes returns twice"
	}
	return ""
}

// obstacle returns why a call that ought to be inlined cannot be, or "".
func (c *caller) obstacle(call *ir.Instr, callee *body) string {
	ours, theirs := c.e.Func.Personality(), callee.f.Personality()
	ourGC, _ := c.attrs.Value("gc")
	theirGC, _ := callee.attrs.Value("gc")
	switch {
	case callee.f.Name == c.e.Func.Name:
		return "recursive"
	case len(c.host.Addressed[callee.f.Name]) > 0:
		return "blockaddress used"
	case len(call.Call.Bundles) > 0:
		return "unsupported operand bundle"
	case ours != nil && theirs != nil && ir.Ref(ours) != ir.Ref(theirs):
		return "incompatible personality"
	case theirGC != "" && theirGC != ourGC:
		return "incompatible GC"
	case callee.attrs.Has("strictfp") != c.attrs.Has("strictfp"):
		return "incompatible strictfp attributes"
	case callee.f.Scope != c.e.Func.Scope:
		return "defined in another module"
	case call.Op == ir.OpInvoke && (edit.Pad(call.Blocks[1]) == nil || edit.Pad(call.Blocks[1]).Op != ir.OpLandingPad):
		return "unwinds to a funclet"
	case slices.ContainsFunc(callee.f.Params, func(p *ir.Param) bool { return !passable(callee.f.Scope, p) }):
		return "unsupported argument"
	}
	for in := range callee.f.Instrs() {
		switch name := in.CalleeName(); {
		case in.Op == ir.OpUnknown, in.Op.IsPad() && in.Op != ir.OpLandingPad:
			return "unsupported instruction"
		case strings.HasPrefix(name, "llvm.experimental.deoptimize"), strings.HasPrefix(name, "llvm.experimental.convergence"):
			return "uninlinable intrinsic"
		case in.Call != nil && in.Call.Marker == "musttail" && (callee.f.Variadic || call.Call.Marker == "musttail"):
			return "musttail call"
		}
	}
	return ""
}

func passable(scope *ir.Scope, p *ir.Param) bool {
	if p.Attrs.Has("byval") {
		return p.Typ.AddrSpace == 0 && byvalType(scope, p.Attrs) != nil
	}
	return !p.Attrs.Has("inalloca") && !p.Attrs.Has("preallocated")
}
