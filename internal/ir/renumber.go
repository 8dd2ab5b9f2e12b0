package ir

import "strconv"

// Renumber must follow any edit other than SetMeta, and makes the function
// print from its fields. It sets every Index and parent pointer, numbers the
// values that have no name, and makes names unique by adding a number.
func (f *Function) Renumber() {
	f.state = rewritten
	names := newNamer(f)
	for i, p := range f.Params {
		p.Index = i
		if f.Defined {
			names.assign(&p.Name, &p.Unnamed)
		}
	}
	f.numInstr = 0
	for i, b := range f.Blocks {
		b.Index, b.Func = i, f
		names.assign(&b.Name, &b.Unnamed)
		for _, in := range b.Instrs {
			in.Index, in.Block = f.numInstr, b
			f.numInstr++
			if in.Typ.Kind == VoidKind {
				in.Name, in.Unnamed = "", false
			} else {
				names.assign(&in.Name, &in.Unnamed)
			}
		}
	}
}

// namer hands out the names of one function. The first bearer of a name keeps it.
type namer struct {
	given  map[string]bool // false while a name is only wished for
	number int
	suffix int
}

func newNamer(f *Function) *namer {
	n := &namer{given: make(map[string]bool, len(f.Blocks)+f.numInstr/2)}
	for _, b := range f.Blocks {
		if !b.Unnamed {
			n.given[b.Name] = false
		}
		for _, in := range b.Instrs {
			if !in.Unnamed && in.Name != "" {
				n.given[in.Name] = false
			}
		}
	}
	return n
}

func (n *namer) assign(name *string, unnamed *bool) {
	if *unnamed || *name == "" {
		*name, *unnamed = strconv.Itoa(n.number), true
		n.number++
		return
	}
	for base, taken := *name, n.given[*name]; taken; _, taken = n.given[*name] {
		n.suffix++
		*name = base + strconv.Itoa(n.suffix)
	}
	n.given[*name] = true
}
