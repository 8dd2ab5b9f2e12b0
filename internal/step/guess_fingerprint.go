package step

import "weighbridge/internal/ir"

// depths is how many fingerprints an instruction has. That of depth d covers d levels of operands.
const depths = 4

// prints describes each instruction of a function without using names or positions.
type prints struct {
	instrs []*ir.Instr
	at     [depths][]uint64
}

func mix(hash, value uint64) uint64 {
	hash = (hash ^ value) * 0x9E3779B97F4A7C15
	return hash ^ hash>>29
}

func mixText(hash uint64, text string) uint64 {
	for i := range len(text) {
		hash = (hash ^ uint64(text[i])) * 0x100000001B3
	}
	return mix(hash, uint64(len(text)))
}

func fingerprint(f *ir.Function) *prints {
	p := &prints{instrs: make([]*ir.Instr, 0, f.NumInstrs())}
	for in := range f.Instrs() {
		p.instrs = append(p.instrs, in)
		hash := mixText(mix(mix(uint64(in.Op), uint64(in.Typ.Kind)), uint64(in.Typ.Bits)), string(in.Pred))
		p.at[0] = append(p.at[0], mixText(mix(hash, uint64(min(len(in.Blocks), 2))), in.CalleeName()))
	}
	for depth := 1; depth < depths; depth++ {
		p.at[depth] = make([]uint64, len(p.instrs))
		for i, in := range p.instrs {
			hash := p.at[0][i]
			for position, arg := range in.Args {
				if in.Op == ir.OpPhi { // its order means nothing
					position = 0
				}
				hash += mix(uint64(position)+1, p.operand(arg, depth-1))
			}
			p.at[depth][i] = hash
		}
	}
	return p
}

func (p *prints) operand(v ir.Value, depth int) uint64 {
	switch v := v.(type) {
	case *ir.Instr:
		return p.at[depth][v.Index]
	case *ir.Param:
		return mix(1, uint64(v.Index))
	case *ir.Const:
		hash := uint64(2)
		v.Walk(func(c *ir.Const) { hash = mixText(mix(mix(hash, uint64(c.Kind)), c.Bits), c.Name) })
		return hash
	}
	return 0
}
