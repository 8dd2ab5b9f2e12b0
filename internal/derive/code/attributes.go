package code

import (
	"strings"

	"weighbridge/internal/ir"
)

// This file says what a call may do, going by its attributes and its callee's name.

// MayFail reports whether, going by attributes alone, a call of m may end without returning.
func MayFail(m *ir.Module, call *ir.Instr) bool {
	fails, _ := (*Exits)(nil).mayFail(m, call)
	return fails
}

// NeverReturns reports whether a call of m is marked as one that does not return.
func NeverReturns(m *ir.Module, call *ir.Instr) bool { return m.CallHas(call, "noreturn") }

func markedToReturn(m *ir.Module, call *ir.Instr) bool {
	return m.CallHas(call, "willreturn") && m.CallHas(call, "nounwind")
}

// Dispensable reports whether a function's attributes let a pass move a call of it, or make it less often:
// it only reads, it only writes and so may repeat itself, or what it writes may be dead.
func Dispensable(attrs ir.Words) bool {
	memory, limited := attrs.Value("memory")
	onlyWrites := limited && !strings.Contains(memory, "read") || attrs.Has("writeonly")
	return ir.OnlyReads(attrs) || onlyWrites || attrs.Has("allockind") || writesNarrowly(attrs)
}

// removable reports whether a call of m, or its callee, is Dispensable.
func removable(m *ir.Module, call *ir.Instr) bool {
	if call.Call.Attrs != "" && Dispensable(call.Block.Func.Scope.Expand(call.Call.Attrs)) {
		return true
	}
	callee := m.Func(call.CalleeName())
	return callee != nil && Dispensable(callee.Attrs())
}

// Writes reports whether an instruction of m may change memory that the program can read.
func Writes(m *ir.Module, in *ir.Instr) bool {
	if in.Call == nil {
		return in.Op == ir.OpStore || in.Op == ir.OpAtomicRMW || in.Op == ir.OpCmpXchg
	}
	switch ir.IntrinsicFamily(in.CalleeName()) {
	case "lifetime", "invariant", "assume", "noalias", "dbg", "pseudoprobe", "sideeffect", "stacksave", "stackrestore", "prefetch":
		return false
	}
	callee := m.Func(in.CalleeName())
	return callee == nil || !ir.OnlyReads(callee.Attrs())
}

// writesNarrowly reports whether a function writes only through its arguments, or to errno.
func writesNarrowly(attrs ir.Words) bool {
	memory, limited := attrs.Value("memory")
	for effect := range strings.SplitSeq(memory, ",") {
		if place, _, _ := strings.Cut(strings.TrimSpace(effect), ":"); strings.Contains(effect, "write") && place != "argmem" && place != "errnomem" {
			return false
		}
	}
	return limited || attrs.Has("argmemonly")
}

// LibraryReturns reports whether name is a function of the C library that
// always returns and calls nothing back. Few are declared willreturn.
func LibraryReturns(name string) bool {
	switch name {
	case "printf", "fprintf", "sprintf", "snprintf", "vprintf", "vfprintf", "vsprintf", "vsnprintf", "sscanf", "__isoc99_sscanf",
		"puts", "fputs", "putchar", "putc", "fputc", "fwrite", "fflush", "fopen", "fclose", "fread", "fgets", "fgetc", "getc",
		"getchar", "ungetc", "feof", "ferror", "fseek", "ftell", "malloc", "calloc", "realloc", "free",
		"memcpy", "memmove", "memset", "memcmp", "bcmp", "memchr", "strlen", "strcmp", "strncmp", "strcpy", "strncpy", "strcat",
		"strchr", "strrchr", "strstr", "strdup", "strtol", "strtoul", "strtoll", "strtoull", "strtod", "atoi", "atol", "abs", "rand", "srand",
		"sqrt", "pow", "exp", "log", "sin", "cos", "tan", "fmod", "floor", "ceil", "ldexp", "frexp",
		"setjmp", "_setjmp", "__sigsetjmp", "__cxa_atexit", "atexit", "_ZdlPv", "_ZdlPvm", "_ZdaPv":
		return true
	}
	return false
}
