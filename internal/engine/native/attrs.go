package native

import (
	"strings"

	"weighbridge/internal/ir"
)

// Most attributes are promises to an optimiser. Counters break some of them,
// such as memory(none), and the rest cost time to parse. So only those stay
// that change what the code generator must emit.

// passesValue reports whether a parameter attribute belongs to the calling convention.
func passesValue(name string) bool {
	switch name {
	case "signext", "zeroext", "noext", "inreg", "byval", "byref", "sret", "inalloca", "preallocated", "nest",
		"swiftself", "swiftasync", "swifterror", "elementtype", "alignstack":
		return true
	}
	return false
}

// shapesCode reports whether a function attribute changes what the function's code does.
func shapesCode(name string) bool {
	switch name {
	case "naked", "returns_twice", "strictfp", "noredzone", "null_pointer_is_valid", "presplitcoroutine",
		"coroutine.presplit", "vscale_range", "stackrealign", "frame-pointer", "no_caller_saved_registers",
		"no_callee_saved_registers":
		return true
	}
	return strings.HasPrefix(name, "aarch64_")
}

// namesProcessor reports whether a function attribute says which instructions and registers there are.
func namesProcessor(name string) bool {
	return name == "target-cpu" || name == "target-features" || name == "min-legal-vector-width"
}

// describesSymbolOrResult reports whether a word before a result type can go. The calling convention stays.
func describesSymbolOrResult(name string) bool {
	switch name {
	case "private", "internal", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr", "external",
		"extern_weak", "dso_local", "dso_preemptable", "default", "hidden", "protected", "dllimport", "dllexport",
		"noundef", "nonnull", "noalias", "dereferenceable", "dereferenceable_or_null", "align", "range", "nofpclass":
		return true
	}
	return false
}

func paramAttrs(attrs ir.Words) ir.Words {
	if attrs == "" || attrs == "noundef" {
		return ""
	}
	copied := attrs.Has("byval")
	return attrs.Without(func(name string) bool { return !passesValue(name) && (name != "align" || !copied) })
}

// isHint reports whether an intrinsic only tells the optimiser or the debugger something.
func isHint(callee string) bool {
	return callee == "llvm.assume" || callee == "llvm.experimental.noalias.scope.decl" || callee == "llvm.pseudoprobe" ||
		strings.HasPrefix(callee, "llvm.lifetime.") || strings.HasPrefix(callee, "llvm.dbg.")
}

// startsThreads reports whether a library function may run the program's code concurrently.
func startsThreads(name string) bool {
	switch name {
	case "pthread_create", "thrd_create", "clone", "fork", "_Fork", "forkpty", "daemon", "timer_create", "dlsym":
		return true
	}
	for _, prefix := range []string{"_ZNSt6thread15_M_start_thread", "__kmpc_", "GOMP_", "dispatch_", "_ZN3tbb"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// readsChance reports whether a library function may answer differently in each run.
func readsChance(name string) bool {
	switch name {
	case clockName, "clock", "clock_gettime", "gettimeofday", "timespec_get", "getpid", "gettid", "getrandom", "getentropy",
		"arc4random", "arc4random_uniform", "arc4random_buf", "llvm.readcyclecounter", "llvm.x86.rdtsc":
		return true
	}
	isCxx := strings.HasPrefix(name, "_ZNSt") && (strings.Contains(name, "13random_device") || strings.Contains(name, "_clock3now"))
	return isCxx || startsThreads(name)
}

// linksForeignCode reports whether the flags bring in a library that may start threads for all we know.
func linksForeignCode(flags []string) bool {
	for _, flag := range flags {
		if flag != "-lm" && flag != "-lstdc++" && flag != "-lc++" && flag != "-lc" && !strings.HasPrefix(flag, "-L") {
			return true
		}
	}
	return false
}
