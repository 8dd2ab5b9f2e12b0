package profile

import (
	"maps"
	"slices"

	"weighbridge/internal/ir"
)

// CallCount is what one call did in a run. It is immutable once the run has ended.
type CallCount struct {
	Kind ValueKind
	Runs uint64
	// Values has the runs by value, and no zero. An invoke that ended the program took no edge.
	Values map[uint64]uint64
	// Overflowed says that the call had more values than the engine has room for, so that Values is empty.
	Overflowed bool
}

// Equal reports whether two calls did the same.
func (c CallCount) Equal(other CallCount) bool {
	return c.Kind == other.Kind && c.Runs == other.Runs && maps.Equal(c.Values, other.Values)
}

// Note adds some runs to those of a value.
func (c *CallCount) Note(value, runs uint64) {
	if runs == 0 {
		return
	}
	if c.Values == nil {
		c.Values = map[uint64]uint64{}
	}
	c.Values[value] += runs
}

// CallCounts holds the calls of one function that were counted, by the Index of their instructions.
type CallCounts map[int]CallCount

// Equal reports whether the same calls were counted, and did the same.
func (c CallCounts) Equal(other CallCounts) bool { return maps.EqualFunc(c, other, CallCount.Equal) }

// ModuleCalls holds the CallCounts of each function that ran and has any, by name.
type ModuleCalls map[string]CallCounts

// Add adds other counts of the same module, some number of times.
func (m ModuleCalls) Add(other ModuleCalls, times uint64) {
	for name, calls := range other {
		if m[name] == nil {
			m[name] = make(CallCounts, len(calls))
		}
		for index, call := range calls {
			sum := m[name][index]
			sum.Kind, sum.Runs, sum.Overflowed = call.Kind, sum.Runs+call.Runs*times, sum.Overflowed || call.Overflowed
			for value, runs := range call.Values {
				sum.Note(value, runs*times)
			}
			m[name][index] = sum
		}
	}
}

// Claim returns what LLVM's instrumentation would write on the instruction, or nil for nothing.
func (c CallCount) Claim(in *ir.Instr, symbols *Symbols) *CallClaim {
	claim := &CallClaim{Instr: in, Kind: c.Kind, Total: c.Runs}
	switch {
	case c.Kind == NoValues:
		return claim
	case len(c.Values) == 0:
		return nil
	case c.Kind == EdgeValues:
		for edge := range uint64(len(in.Blocks)) {
			claim.Values = append(claim.Values, ValueCount{edge, c.Values[edge]})
		}
		return claim
	}
	for _, value := range slices.Sorted(maps.Keys(c.Values)) {
		claim.Values = append(claim.Values, ValueCount{symbols.Spelling(c.Kind, value), c.Values[value]})
	}
	claim.Values = MostFrequentFirst(claim.Values)[:min(len(claim.Values), MostValues(c.Kind))]
	return claim
}

// AnnotateRun is Annotate, and also gives each call that was counted its claim.
func AnnotateRun(m *ir.Module, counts ModuleCounts, calls ModuleCalls) *ir.Module {
	annotated := Annotate(m, counts)
	if len(calls) == 0 {
		return annotated
	}
	symbols, named := NewSymbols(m), map[uint64]bool{}
	for name, counted := range calls {
		f := annotated.Func(name)
		for in := range m.Func(name).Instrs() {
			count, found := counted[in.Index]
			if !found {
				continue
			}
			if old := CallClaimOf(in); old != nil && old.Kind == NoValues && count.Kind != NoValues {
				count.Kind = NoValues // it keeps its one weight
			}
			claim := count.Claim(f.Counterpart(in), symbols)
			if claim == nil {
				continue
			}
			f.SetMeta(claim.Instr, "prof", claim.Node())
			for _, v := range claim.Values {
				named[v.Value] = named[v.Value] || claim.Kind == TargetValues
			}
		}
	}
	symbols.pinNames(annotated, named)
	return annotated
}
