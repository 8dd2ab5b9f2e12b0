package profile

import "weighbridge/internal/ir"

// BlocksRun tells for each block of a loaded definition, by Index, whether the
// counts lead to it. Counts do not show calls that unwind or never return, so
// every call is taken to return.
func BlocksRun(f *ir.Function, counts Counts) []bool { return BlocksRunAt(Sites(f), counts) }

// BlocksRunAt is BlocksRun for a caller that has the function's sites.
func BlocksRunAt(sites []Site, counts Counts) []bool {
	ran := make([]bool, len(sites[0].Func.Blocks))
	if counts == nil {
		return ran
	}
	// A block that ends in a site has run only if that has, and so is followed from there.
	reach := func(b *ir.Block) {
		for !ran[b.Index] {
			ran[b.Index] = true
			if _, arms := SiteOf(b.Term()); arms > 0 || len(b.Succs()) == 0 {
				return
			}
			b = b.Succs()[0]
		}
	}
	for _, s := range sites {
		for arm, n := range counts.Of(s) {
			if n > 0 {
				if reach(s.Block()); s.Instr != nil && len(s.Instr.Blocks) > 0 {
					reach(s.Instr.Blocks[arm])
				}
			}
		}
	}
	return ran
}
