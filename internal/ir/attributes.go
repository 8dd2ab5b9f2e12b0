package ir

import (
	"slices"
	"strings"
)

func linkageOf(prefix Words) string {
	for word := range prefix.All() {
		switch word {
		case "private", "internal", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr",
			"common", "appending", "extern_weak":
			return word
		}
	}
	return "external"
}

// IsLocal reports whether a linkage hides a symbol from other modules.
func IsLocal(linkage string) bool { return linkage == "internal" || linkage == "private" }

func comdatOf(symbol string, options Words) string {
	name, found := options.Value("comdat")
	if name = strings.TrimSpace(name); found && name == "" {
		return symbol
	}
	return Unquote(strings.TrimPrefix(name, "$"))
}

// CallHas reports whether a call in m, or the function that it calls, has an attribute.
func (m *Module) CallHas(call *Instr, attribute string) bool {
	if call.Call.Attrs != "" && call.Block.Func.Scope.Expand(call.Call.Attrs).Has(attribute) {
		return true
	}
	name := call.CalleeName()
	if name == "llvm.trap" || name == "llvm.ubsantrap" { // these need no declaration
		return attribute == "cold" || attribute == "noreturn" || attribute == "nounwind"
	}
	callee := m.Func(name)
	return callee != nil && callee.Attrs().Has(attribute)
}

// CallsIntrinsic reports whether an instruction is a call of one of LLVM's intrinsics.
func (in *Instr) CallsIntrinsic() bool { return strings.HasPrefix(in.CalleeName(), "llvm.") }

// OnlyReads reports whether a function's attributes say that it writes no memory.
func OnlyReads(attrs Words) bool {
	effects, limited := attrs.Value("memory")
	return limited && !strings.Contains(effects, "write") || attrs.Has("readnone") || attrs.Has("readonly")
}

// IntrinsicFamily returns "memcpy" for llvm.memcpy.p0.p0.i64, "deoptimize" for
// llvm.experimental.deoptimize.i32, and "" for a function that is no intrinsic.
func IntrinsicFamily(name string) string {
	rest, intrinsic := strings.CutPrefix(name, "llvm.")
	if !intrinsic {
		return ""
	}
	family, _, _ := strings.Cut(strings.TrimPrefix(rest, "experimental."), ".")
	return family
}

// AlwaysLands reports whether an invoke's pad is entered whatever is thrown. One that only catches certain types is passed by.
func (in *Instr) AlwaysLands() bool {
	pad := in.Blocks[1].FirstNonPhi()
	return pad.Op != OpLandingPad || pad.Flags.Has("cleanup") || slices.ContainsFunc(pad.Args, func(clause Value) bool {
		c, isConst := clause.(*Const)
		return !isConst || c.Kind != GlobalConst
	})
}
