package ir

// PhiIndex finds the incoming values of phis in constant time, however many they have.
// The zero value is ready for use. The phis must not change while it is in use.
type PhiIndex struct {
	wide map[*Instr]map[*Block]Value
}

// Incoming is [Instr.Incoming].
func (x *PhiIndex) Incoming(phi *Instr, pred *Block) Value {
	const mostScanned = 32
	if len(phi.Blocks) <= mostScanned {
		return phi.Incoming(pred)
	}
	byBlock := x.wide[phi]
	if byBlock == nil {
		byBlock = make(map[*Block]Value, len(phi.Blocks))
		for i, block := range phi.Blocks {
			byBlock[block] = phi.Args[i]
		}
		if x.wide == nil {
			x.wide = map[*Instr]map[*Block]Value{}
		}
		x.wide[phi] = byBlock
	}
	return byBlock[pred]
}
