package derive

import (
	"slices"
	"strings"

	"weighbridge/internal/ir"
)

// Exits says which calls may have ended other than by returning: through exit,
// longjmp or an exception. No correct pass changes that, so one Exits serves a whole pipeline.
type Exits struct {
	assumed  bool
	returns  map[string]bool // the definitions that returned whenever they were called
	indirect bool            // so did every call through a pointer
}

// AssumeReturns returns the Exits under which every call returns, unless it is
// marked noreturn or is an invoke. It is for profiles that come with no program.
func AssumeReturns() *Exits { return &Exits{assumed: true} }

// FindExits works out which definitions of m always returned. It loads those that may have run.
func FindExits(m *ir.Module, premises Premises) (*Exits, error) {
	e := &Exits{returns: make(map[string]bool), indirect: true}
	for _, f := range m.Funcs() {
		if f.Defined {
			e.returns[f.Name] = true
		}
	}
	callers := make(map[string][]string) // of each callee; "" stands for any pointer
	var failing []string
	for _, f := range m.Funcs() {
		if !f.Defined || !premises.mayRun(f.Name) {
			continue
		}
		if err := f.Load(); err != nil {
			return nil, err
		}
		b := newBody(m, f)
		b.assume(premises.Of(f.Name))
		for _, in := range b.instrs {
			switch {
			case !b.mayRun(in.Block):
			case in.Op == ir.OpResume || in.Call != nil && !b.provenToReturn(in) && e.mayFail(m, in):
				failing = append(failing, f.Name)
			case in.Call != nil && !b.provenToReturn(in) && !markedToReturn(m, in):
				callers[in.CalleeName()] = append(callers[in.CalleeName()], f.Name)
			}
		}
	}
	for len(failing) > 0 {
		name := failing[len(failing)-1]
		if failing = failing[:len(failing)-1]; e.returns[name] {
			e.returns[name], e.indirect = false, false
			failing = append(append(failing, callers[name]...), callers[""]...)
			delete(callers, "")
		}
	}
	return e, nil
}

// mayFail reports whether a call of m may have ended without returning. e may be nil.
func (e *Exits) mayFail(m *ir.Module, call *ir.Instr) bool {
	name := call.CalleeName()
	switch {
	case isIntrinsic(call):
		return hasAttr(m, call, "noreturn") || call.Op == ir.OpInvoke
	case e != nil && e.returns[name], markedToReturn(m, call):
		return false
	case hasAttr(m, call, "noreturn"):
		return true
	case e != nil && e.assumed:
		return call.Op == ir.OpInvoke
	case name == "":
		return e == nil || !e.indirect
	}
	callee := m.Func(name)
	return callee == nil || callee.Defined || !libraryReturns(name)
}

func markedToReturn(m *ir.Module, call *ir.Instr) bool {
	return hasAttr(m, call, "willreturn") && hasAttr(m, call, "nounwind")
}

// attr returns a function attribute of a call or of its callee.
func attr(m *ir.Module, call *ir.Instr, name string) (value string, found bool) {
	if call.Call.Attrs != "" {
		if value, found = call.Block.Func.Scope.Expand(call.Call.Attrs).Value(name); found {
			return value, true
		}
	}
	if callee := m.Func(call.CalleeName()); callee != nil {
		return callee.Attrs().Value(name)
	}
	return "", false
}

func hasAttr(m *ir.Module, call *ir.Instr, name string) bool {
	_, found := attr(m, call, name)
	return found
}

// removable reports whether a pass may delete or move a call because it writes nothing that matters.
func removable(m *ir.Module, call *ir.Instr) bool {
	check := func(attrs ir.Words) bool {
		memory, found := attrs.Value("memory")
		return found && !strings.Contains(memory, "write") || attrs.Has("readnone") || attrs.Has("readonly") ||
			attrs.Has("allockind") || attrs.Has("willreturn") && (attrs.Has("argmemonly") || strings.HasPrefix(memory, "argmem"))
	}
	callee := m.Func(call.CalleeName())
	return call.Call.Attrs != "" && check(call.Block.Func.Scope.Expand(call.Call.Attrs)) || callee != nil && check(callee.Attrs())
}

// libraryReturns reports whether name is a function of the C library that
// always returns and calls nothing back. Few are declared willreturn.
func libraryReturns(name string) bool {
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

// arrival is what the premises say reaches a block straight from the arms of sites.
type arrival struct {
	count   uint64
	inexact bool
	feeders []*ir.Block // the blocks that fall into it
}

// findReturns marks the blocks whose calls all returned: those that lead to a
// site which ran exactly as often as the arms before it were taken.
func (b *body) findReturns() {
	b.returned = make([]bool, len(b.Blocks))
	arrivals := make([]arrival, len(b.Blocks))
	entry := b.known.At(0)
	arrivals[0] = arrival{count: entry.Low, inexact: !entry.Exact()}
	for _, block := range b.graph().RPO {
		term := block.Term()
		for i, succ := range term.Blocks {
			a := &arrivals[succ.Index]
			switch {
			case !b.mayRun(block):
			case b.isSite(term):
				count := b.known.At(b.slot(term) + i)
				a.count, a.inexact = saturated(a.count, count.Low), a.inexact || !count.Exact()
			case i > 0 || b.graph().Rank(succ) <= b.graph().Rank(block) && !b.isSite(succ.Term()):
				a.inexact = true
			default:
				a.feeders = append(a.feeders, block)
			}
		}
	}
	for _, block := range b.graph().RPO {
		if b.isSite(block.Term()) {
			b.balance(block, arrivals)
		}
	}
}

// balance compares the total of a block's terminator with all that falls into the block.
func (b *body) balance(block *ir.Block, arrivals []arrival) {
	site := b.site(block.Term())
	var total, expected uint64
	for i := range site.Arms {
		count := b.known.At(site.Slot + i)
		if !count.Exact() {
			return
		}
		total = saturated(total, count.Low)
	}
	region := []*ir.Block{block}
	for next := 0; next < len(region); next++ {
		a := arrivals[region[next].Index]
		if a.inexact {
			return
		}
		expected, region = saturated(expected, a.count), append(region, a.feeders...)
	}
	if total == expected && !b.resumes(region) {
		for _, member := range region {
			b.returned[member.Index] = true
		}
	}
}

// resumes reports whether one of the blocks has a call that may return twice.
func (b *body) resumes(blocks []*ir.Block) bool {
	for _, block := range blocks {
		if slices.ContainsFunc(block.Instrs, returnsTwice) {
			return true
		}
	}
	return false
}

func returnsTwice(in *ir.Instr) bool {
	if in.Call == nil {
		return false
	}
	name := in.CalleeName()
	return strings.HasSuffix(name, "setjmp") || name == "vfork" || name == "getcontext" ||
		in.Call.Attrs != "" && in.Block.Func.Scope.Expand(in.Call.Attrs).Has("returns_twice")
}

// provenToReturn reports whether the premises show that a call always returned.
func (b *body) provenToReturn(call *ir.Instr) bool {
	if b.returned == nil {
		b.findReturns()
	}
	return b.returned[call.Block.Index]
}
