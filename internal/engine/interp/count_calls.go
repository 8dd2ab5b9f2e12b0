package interp

import (
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// countedCall is an instruction of a function whose runs are counted by value.
type countedCall struct {
	index int
	kind  profile.ValueKind
}

// countCall emits what counts a run of a call, and of the vtable load that it stands for. It comes before the call.
func (l *lowerer) countCall(call *ir.Instr) {
	if l.countsCalls {
		for in, kind := range profile.CountedAt(call, l.countedKinds) {
			l.countByValue(in, kind)
		}
	}
}

func (l *lowerer) countByValue(in *ir.Instr, kind profile.ValueKind) {
	at := len(l.code.counted)
	l.code.counted = append(l.code.counted, countedCall{in.Index, kind})
	subject := profile.Subject(in, kind)
	if subject == nil {
		l.helper(func(m *machine) { m.fn.callCount(at).Runs++ })
		return
	}
	value := l.operand(subject)
	l.helper(func(m *machine) {
		count, seen := m.fn.callCount(at), m.get(value)
		if kind == profile.SizeValues {
			seen = profile.SizeRange(seen)
		}
		count.Runs++
		count.Note(seen, 1)
	})
}

// countEdge emits what counts the edge that the invoke or callbr being lowered takes.
func (l *lowerer) countEdge(edge operand) {
	if at := len(l.code.counted) - 1; at >= 0 && l.code.counted[at] == (countedCall{l.current.Index, profile.EdgeValues}) {
		l.helper(func(m *machine) { m.fn.callCount(at).Note(m.get(edge), 1) })
	}
}

// emptyAsmGoto lowers a callbr in a real run. Only an empty one can be run, and that falls through.
func (l *lowerer) emptyAsmGoto(in *ir.Instr) {
	l.call(in)
	l.countEdge(constant(0))
	l.goTo(in.Blocks[0], true)
}

func (fn *instance) callCount(at int) *profile.CallCount {
	if fn.callCounts == nil {
		fn.callCounts = make([]profile.CallCount, len(fn.counted))
	}
	return &fn.callCounts[at]
}

// moduleCalls returns nil if no call was counted.
func (m *machine) moduleCalls() (all profile.ModuleCalls) {
	for _, fn := range m.entered {
		if len(fn.counted) == 0 || fn.counts[0] == 0 {
			continue
		}
		calls := make(profile.CallCounts, len(fn.counted))
		for at, call := range fn.counted {
			count := *fn.callCount(at)
			if count.Kind = call.kind; call.kind.NamesSymbols() {
				addresses := count.Values
				count.Values = nil
				for address, runs := range addresses {
					count.Note(m.guidAt(address), runs)
				}
			}
			calls[call.index] = count
		}
		if all == nil {
			all = profile.ModuleCalls{}
		}
		all[fn.source.Name] = calls
	}
	return all
}

// guidAt names the symbol that an address lies in. In a made-up call a declaration has an address of its own too.
func (m *machine) guidAt(address uint64) uint64 {
	name, isSymbol := m.symbolName(idOf(address))
	if !isSymbol || m.world == nil && !profile.DefinesSymbol(m.program.module, name) {
		return profile.Outside
	}
	return profile.GUID(name)
}

// Counting makes the loader count each call that has a claim, or can have one of some kinds. It must come before Load.
func (l *Loader) Counting(kinds profile.ValueKinds) *Loader {
	l.engine.linker.countsCalls, l.engine.linker.countedKinds = true, kinds
	return l
}
