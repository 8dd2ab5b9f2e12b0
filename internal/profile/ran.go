package profile

import "weighbridge/internal/ir"

// BlocksRun tells for each block of a loaded definition, by Index, whether the
// counts lead to it. Counts do not show calls that unwind or never return, so
// every call is taken to return.
func BlocksRun(f *ir.Function, counts Counts) []bool {
	ran := make([]bool, len(f.Blocks))
	arms := make(map[*ir.Instr][]uint64)
	var work []*ir.Block
	reach := func(b *ir.Block) {
		if !ran[b.Index] {
			ran[b.Index], work = true, append(work, b)
		}
	}
	for _, s := range Sites(f) {
		if arms[s.Instr] = counts.Of(s); Sum(arms[s.Instr]) > 0 {
			reach(s.Block())
		}
	}
	for i := 0; i < len(work); i++ {
		taken := arms[work[i].Term()]
		for arm, succ := range work[i].Succs() {
			if taken == nil && arm == 0 || taken != nil && taken[arm] > 0 {
				reach(succ)
			}
		}
	}
	return ran
}
