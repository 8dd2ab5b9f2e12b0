package premise

import (
	"fmt"

	"weighbridge/internal/derive"
	"weighbridge/internal/derive/code"
	"weighbridge/internal/freq"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// anyPointer stands for the callee of an indirect call.
const anyPointer = ""

// findLeavers finds the definitions that the weights lead to an exit, a longjmp or a throw.
func (r *reader) findLeavers() {
	r.leaves = map[string]bool{}
	callers := map[string][]string{}
	var found []string
	for _, b := range r.bodies {
		if b.counted && b.entry == 0 || b.Name == "main" {
			continue
		}
		_, graph := b.open(b.weights)
		for _, block := range graph.RPO {
			for _, in := range block.Instrs {
				switch {
				case in.Call == nil || !code.MayFail(r.module, in):
				case code.NeverReturns(r.module, in) && !afterUnwinding(block):
					found = append(found, b.Name)
				default:
					callers[in.CalleeName()] = append(callers[in.CalleeName()], b.Name)
				}
			}
		}
	}
	for ; len(found) > 0; found = found[1:] {
		if name := found[0]; !r.leaves[name] {
			r.leaves[name] = true
			found = append(append(found, callers[name]...), anyPointer)
		}
	}
}

// afterUnwinding reports whether a block runs only once something else has thrown.
func afterUnwinding(block *ir.Block) bool { return block.FirstNonPhi().Op.IsPad() }

// seenToLeave reports whether the module itself shows that flow is lost or gained in the middle of a function.
func (r *reader) seenToLeave(b *body) bool {
	_, graph := b.open(b.weights)
	for _, block := range graph.RPO {
		for _, in := range block.Instrs {
			if in.Call == nil {
				continue
			}
			never := code.NeverReturns(r.module, in)
			throws := never && in.Op == ir.OpInvoke
			callsLeaver := !never && r.leaves[in.CalleeName()] && code.MayFail(r.module, in)
			if throws || callsLeaver || b.exits.ReturnsTwice(r.module, in) {
				return true
			}
		}
	}
	return false
}

// callsUnder returns how often each function is called if the blocks run as counts says.
func (b *body) callsUnder(counts *freq.Counts) map[string]derive.Interval {
	calls := map[string]derive.Interval{}
	for in := range b.Instrs() {
		if name := in.CalleeName(); name != "" {
			times := derive.Interval{High: derive.Unbounded}
			if count := counts.Blocks[in.Block.Index]; count != nil {
				times = enclose(count)
			}
			calls[name] = calls[name].Plus(times)
		}
	}
	return calls
}

// checkEntries compares each entry count with the calls that the callers' claims imply.
// Where the two differ for a reason that is no contradiction, it forgets the callee's counts.
func (r *reader) checkEntries(readings map[string]*Reading) (found []Contradiction) {
	called, doubtful := map[string]derive.Interval{}, map[string]bool{}
	for _, b := range r.bodies {
		reading := readings[b.Name]
		if reading != nil && reading.calls != nil {
			// Clang works some counts out from others, as if every call returned.
			inexact := r.plusOne && r.seenToLeave(b)
			for callee, times := range reading.calls {
				called[callee], doubtful[callee] = called[callee].Plus(times), doubtful[callee] || inexact
			}
			continue
		}
		for in := range b.Instrs() {
			if name := in.CalleeName(); name != "" {
				called[name] = derive.Interval{Low: called[name].Low, High: derive.Unbounded}
			}
		}
	}
	exposed := Exposed(r.module)
	for _, b := range r.bodies {
		times, linkage := called[b.Name], b.Linkage()
		if exposed[b.Name] || times.High == 0 && !calledInText(called, b.Name) {
			times.High = derive.Unbounded
		}
		bounds := derive.EntryBounds(times)
		claimsEntries := readings[b.Name] != nil && b.counted && !r.Unrelated[b.Name]
		switch {
		case !claimsEntries || !profile.Exceeds(bounds.Distance([]uint64{b.entry}), r.Tolerance):
		case doubtful[b.Name] || !ir.IsLocal(linkage) && linkage != "external": // another module's copy may have run
			readings[b.Name].Known = &derive.Known{}
		case b.entry < times.Low:
			because := fmt.Sprintf("by the claims of its callers it is called at least %d times", times.Low)
			found = append(found, Contradiction{Site: b.sites[0], Because: because, Bounds: bounds})
		default:
			because := fmt.Sprintf("all its callers are in this module, and by their claims it is called at most %d times", times.High)
			found = append(found, Contradiction{Site: b.sites[0], Because: because, Bounds: bounds})
		}
	}
	return found
}

// calledInText is false for a function whose callers were cut away when the module was reduced.
func calledInText(called map[string]derive.Interval, name string) bool {
	_, found := called[name]
	return found
}

// Exposed returns the functions that can be entered other than by a direct call in m, whose bodies are loaded.
func Exposed(m *ir.Module) map[string]bool {
	exposed := code.AddressTaken(m)
	for _, f := range m.Funcs() {
		exposed[f.Name] = exposed[f.Name] || !ir.IsLocal(f.Linkage())
	}
	return exposed
}
