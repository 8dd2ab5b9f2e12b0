package ir

import "slices"

// Clone returns a copy that shares no slice with in and belongs to no block.
func (in *Instr) Clone() *Instr {
	clone := new(Instr)
	new(slabs).copyInstr(clone, in)
	return clone
}

// copyInstr makes clone a copy of in, in no block, with its lists from the slabs.
func (s *slabs) copyInstr(clone, in *Instr) {
	*clone = *in
	clone.Block = nil
	clone.Args, clone.Blocks, clone.Meta = s.values.keep(in.Args), s.blocks.keep(in.Blocks), s.meta.keep(in.Meta)
	if in.Call != nil {
		clone.Call = s.copyCall(in.Call)
	}
	if in.Rare != nil {
		rare := *in.Rare
		rare.Records = slices.Clone(rare.Records)
		clone.Rare = &rare
	}
}

func (s *slabs) copyCall(call *Call) *Call {
	clone := &s.calls.take(1, s.calls.used)[0]
	*clone = *call
	clone.ArgAttrs, clone.Bundles = s.attrs.keep(call.ArgAttrs), slices.Clone(call.Bundles)
	return clone
}

// Clone returns a deep copy of a loaded function, or of a declaration. Blocks
// and instructions keep their Index, which maps the copy to the original.
func (f *Function) Clone() *Function {
	clone := f.cloneHeader()
	clone.numInstr = f.numInstr
	var store slabs
	instrs := make([]Instr, f.numInstr)
	for _, b := range f.Blocks {
		block := &Block{Name: b.Name, Unnamed: b.Unnamed, Index: b.Index, Func: clone, Instrs: make([]*Instr, len(b.Instrs))}
		for i, in := range b.Instrs {
			block.Instrs[i] = &instrs[in.Index]
			store.copyInstr(block.Instrs[i], in)
			block.Instrs[i].Block = block
		}
		clone.Blocks = append(clone.Blocks, block)
	}
	counterpart := func(v Value) Value {
		switch v := v.(type) {
		case *Param:
			return clone.Params[v.Index]
		case *Instr:
			if v.Block == nil {
				return Poison(v.Typ)
			}
			return &instrs[v.Index]
		}
		return v
	}
	for in := range clone.Instrs() {
		in.Remap(counterpart)
		for i, b := range in.Blocks {
			in.Blocks[i] = clone.Blocks[b.Index]
		}
	}
	return clone
}

func (f *Function) cloneHeader() *Function {
	clone := &Function{
		Name: f.Name, Defined: f.Defined, Prefix: f.Prefix, Result: f.Result, Variadic: f.Variadic,
		Suffix: f.Suffix, Extras: slices.Clone(f.Extras), Meta: slices.Clone(f.Meta), Scope: f.Scope,
		source: f.source, header: f.header, body: f.body, state: f.state,
	}
	for _, p := range f.Params {
		param := *p
		clone.Params = append(clone.Params, &param)
	}
	return clone
}

// Declaration returns a function with f's type and attributes, and no body.
func (f *Function) Declaration() *Function {
	declared := f.cloneHeader()
	declared.Defined, declared.Extras, declared.Meta, declared.state = false, nil, nil, rewritten
	return declared
}

// Stub returns a definition with f's type and attributes, whose body is one `unreachable`.
func (f *Function) Stub() *Function {
	stub := f.Declaration()
	block := &Block{Name: "stub.entry", Func: stub}
	block.Instrs = []*Instr{{Op: OpUnreachable, Typ: Void, Block: block}}
	stub.Defined, stub.Blocks, stub.numInstr = true, []*Block{block}, 1
	return stub
}

// Unloaded returns a function equal to f that holds only its text, which is
// several times smaller than a parsed body. An edited function is returned as it is.
func (f *Function) Unloaded() *Function {
	if f.state != asRead || f.source.text == "" {
		return f
	}
	return f.cloneHeader()
}
