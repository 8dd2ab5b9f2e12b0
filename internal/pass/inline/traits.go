package inline

import (
	"slices"
	"strings"

	"weighbridge/internal/ir"
)

// traits are what the attributes of a call and of its callee say about it.
type traits struct {
	mandatory, returnsTwice, unique bool
	writes, unwinds                 bool
	needsCall                       bool // it does not become an instruction
}

type traitsKey struct {
	scope  *ir.Scope
	attrs  ir.Words
	callee string
}

// traitsOf remembers its answers: the same few kinds of call are looked at again for every caller.
func (r *inliner) traitsOf(call *ir.Instr) traits {
	key := traitsKey{call.Block.Func.Scope, call.Call.Attrs, call.CalleeName()}
	t, known := r.traits[key]
	if known {
		return t
	}
	callee := r.m.Func(key.callee)
	has := func(attribute string) bool { return r.m.CallHas(call, attribute) }
	t = traits{
		mandatory: has("alwaysinline"), returnsTwice: has("returns_twice"), unique: has("noduplicate"),
		writes:    !onlyReads(key.scope.Expand(key.attrs)) && (callee == nil || !onlyReads(callee.Attrs())),
		unwinds:   mayBeInvoked(key.callee) && !has("nounwind"),
		needsCall: ir.IntrinsicFamily(key.callee) == "" && !becomesInstruction(callee),
	}
	r.traits[key] = t
	return t
}

func onlyReads(attrs ir.Words) bool {
	effects, limited := attrs.Value("memory")
	return limited && !strings.Contains(effects, "write") || attrs.Has("readnone") || attrs.Has("readonly")
}

// mayBeInvoked is false for the intrinsics that never unwind, whether or not they are declared so.
func mayBeInvoked(name string) bool {
	rest, intrinsic := strings.CutPrefix(name, "llvm.")
	unwinding := []string{
		"coro.resume", "coro.destroy", "coro.await.suspend", "wasm.throw", "wasm.rethrow", "experimental.gc.statepoint", "experimental.patchpoint",
	}
	return !intrinsic || slices.ContainsFunc(unwinding, func(prefix string) bool { return strings.HasPrefix(rest, prefix) })
}
