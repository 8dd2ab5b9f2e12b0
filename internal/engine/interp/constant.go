package interp

import (
	"hash/fnv"
	"math/big"
	"slices"

	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
)

const maxAliasDepth = 16

// folder evaluates constants. It can, because every symbol's address is known.
type folder struct {
	*program
	unresolved bool // a symbol had no address, which a later module may give it
	aliasDepth int
}

// word returns the value of a constant that fits one register.
func (f *folder) word(c *ir.Const) uint64 {
	switch c.Kind {
	case ir.IntConst, ir.FloatConst:
		return c.Bits
	case ir.NullConst, ir.ZeroConst, ir.UndefConst, ir.PoisonConst:
		return 0
	case ir.GlobalConst:
		return f.symbol(c.Name)
	case ir.BlockConst:
		return f.blockAddress(c.Name, c.Block)
	case ir.ExprConst:
		if c.Expr.Op == ir.OpGEP {
			return f.elementAddress(c.Expr)
		}
	}
	words := f.words(nil, c)
	require(len(words) == 1)
	return words[0]
}

func (f *folder) symbol(name string) uint64 {
	if target := f.aliases[name]; target != nil {
		f.aliasDepth++
		defer func() { f.aliasDepth-- }()
		require(f.aliasDepth < maxAliasDepth)
		return f.word(target)
	}
	if f.weak[name] {
		unsupported("the weak symbol @%s", name) // only a linker knows whether it is null
	}
	address, found := f.symbols.address(name)
	if !found {
		f.unresolved = true
		stop(&engine.Unresolved{Symbol: name})
	}
	return address
}

// blockAddress needs no function to be lowered. In a made-up call it depends on names alone, so that an input can hold it.
func (f *folder) blockAddress(function, block string) uint64 {
	if owner := f.module.Func(function); owner != nil && !f.madeUp {
		return f.symbol(function) + f.symbols.labelOffset(owner, block)
	}
	hash := fnv.New32a()
	hash.Write([]byte(block))
	if f.layout.PointerBits < 64 {
		return f.symbol(function) + 1 + uint64(hash.Sum32())&mask(offsetBits(f.layout.PointerBits)-1)
	}
	return f.symbol(function) + 1 + uint64(hash.Sum32()>>2)
}

func (f *folder) elementAddress(gep *ir.Instr) uint64 {
	address := f.word(gep.Args[0].(*ir.Const))
	offset := f.walkIndices(gep, func(index ir.Value, stride uint64) {
		require(isWord(index.Type()))
		address += uint64(signExtend(f.word(index.(*ir.Const)), widthOf(index.Type()))) * stride
	})
	return address + offset
}

// walkIndices returns the offset that a getelementptr's plain integers add, and visits its other indices.
func (f *folder) walkIndices(gep *ir.Instr, visit func(index ir.Value, stride uint64)) (offset uint64) {
	t := gep.Elem
	for i, index := range gep.Args[1:] {
		if i > 0 && t.Kind == ir.StructKind {
			c, ok := index.(*ir.Const)
			require(ok)
			words := f.words(nil, c)
			require(len(words) > 0 && words[0] < uint64(len(t.Fields)))
			offset += f.offsetOf(t, int(words[0]))
			t = t.Fields[words[0]]
			continue
		}
		if i > 0 {
			t = t.Member(0)
			require(t != nil)
		}
		if t.Scalable {
			unsupported("a scalable vector")
		}
		if c := ir.AsInt(index); c != nil {
			offset += uint64(c.Signed()) * f.sizeOf(t)
		} else {
			visit(index, f.sizeOf(t))
		}
	}
	return offset
}

// words appends the registers of any constant.
func (f *folder) words(list []uint64, c *ir.Const) []uint64 {
	n, start := wordsOf(c.Typ), len(list)
	switch c.Kind {
	case ir.IntConst:
		list = appendBig(list, c.Big(), n)
	case ir.FloatConst:
		list = append(list, []uint64{c.Bits, c.High}[:min(n, 2)]...)
	case ir.NullConst, ir.ZeroConst, ir.UndefConst, ir.PoisonConst:
		list = append(list, make([]uint64, n)...)
	case ir.GlobalConst, ir.BlockConst:
		list = append(list, f.word(c))
	case ir.AggregateConst:
		for _, elem := range c.Elems {
			list = f.words(list, elem)
		}
	case ir.BytesConst:
		for _, b := range []byte(c.Name) {
			list = append(list, uint64(b))
		}
	case ir.SplatConst:
		list = append(list, slices.Repeat(f.words(nil, c.Elems[0]), lanesOf(c.Typ))...)
	case ir.ExprConst:
		list = f.appendExpression(list, c.Expr, c.Typ)
	default:
		if n > 0 {
			unsupported("the constant %s", ir.Ref(c))
		}
	}
	require(len(list) == start+n)
	return list
}

// appendExpression appends the registers of a constant expression.
func (f *folder) appendExpression(list []uint64, e *ir.Instr, result *ir.Type) []uint64 {
	arg := func(i int) value { c := e.Args[i].(*ir.Const); return constantValue(c.Typ, f.words(nil, c)) }
	var moved value
	switch e.Op {
	case ir.OpBitCast:
		return f.appendLanes(list, f.joinLanes(e.Args[0].(*ir.Const)), result)
	case ir.OpShuffleVector:
		moved = shuffle(arg(0), arg(1), arg(2))
	case ir.OpInsertElement:
		moved = arg(0).withMember([]int{int(arg(2).words[0].imm % uint64(lanesOf(result)))}, arg(1))
	default:
		return appendBig(list, f.expression(e, result), wordsOf(result))
	}
	for _, word := range moved.words {
		list = append(list, word.imm)
	}
	return list
}

// laneShift returns where a lane lies among the bits of its vector.
func (t *target) laneShift(vector *ir.Type, lane int) uint {
	if t.layout.BigEndian {
		lane = lanesOf(vector) - 1 - lane
	}
	return uint(lane * widthOf(vector.Scalar()))
}

func (f *folder) joinLanes(c *ir.Const) *big.Int {
	bits, words, n := new(big.Int), f.words(nil, c), wordsOf(c.Typ.Scalar())
	for i := range lanesOf(c.Typ) {
		lane := toBig(words[i*n : (i+1)*n])
		bits.Or(bits, lane.Lsh(lane, f.laneShift(c.Typ, i)))
	}
	return bits
}

func (f *folder) appendLanes(list []uint64, bits *big.Int, t *ir.Type) []uint64 {
	for i := range lanesOf(t) {
		list = appendBig(list, truncate(new(big.Int).Rsh(bits, f.laneShift(t, i)), widthOf(t.Scalar())), wordsOf(t.Scalar()))
	}
	return list
}

func (f *folder) expression(e *ir.Instr, result *ir.Type) *big.Int {
	if widthOf(result) == 0 {
		unsupported("a constant %s of type %s", e.Op, result)
	}
	if e.Op == ir.OpGEP {
		return new(big.Int).SetUint64(f.elementAddress(e))
	}
	args := make([]*big.Int, len(e.Args))
	for i, arg := range e.Args {
		if widthOf(arg.Type()) == 0 {
			unsupported("a constant %s of a %s", e.Op, arg.Type())
		}
		args[i] = toBig(f.words(nil, arg.(*ir.Const)))
	}
	if e.Op == ir.OpSelect {
		return args[2-args[0].Bit(0)]
	}
	if from := e.Args[0].Type(); f.castsNarrowPointer(e.Op, from, result) {
		if width := f.pointerBits(result); e.Op == ir.OpIntToPtr {
			return new(big.Int).SetUint64(widenAddress(truncate(args[0], width).Uint64(), width))
		}
		args[0].SetUint64(narrowAddress(args[0].Uint64(), f.pointerBits(from)))
	}
	value, trap := evaluator(e.Op, e.Pred, e.Args[0].Type(), result)(args)
	if trap != "" {
		unsupported("a constant with a %s", trap)
	}
	return truncate(value, widthOf(result))
}

// image is the initial content of a global.
type image struct {
	data []byte // zeros at the end may be left out
	size uint64
	err  error
}

func buildImage(p *program, g *ir.Global) (img *image, reusable bool) {
	f, img := folder{program: p}, new(image)
	img.err = catch(func() {
		if g.Keyword == "ifunc" {
			unsupported("the ifunc @%s", g.Name)
		}
		if img.size = f.sizeOf(g.Elem); img.size > maxObjectSize {
			stop(engine.ErrMemoryLimit)
		}
		f.fillImage(img, g.Init, 0)
	})
	img.data = slices.Clip(img.data)
	return img, !f.unresolved
}

func (img *image) bytes(offset, size uint64) []byte {
	require(offset <= img.size && offset+size <= img.size)
	if missing := int(offset+size) - len(img.data); missing > 0 {
		img.data = append(img.data, make([]byte, missing)...)
	}
	return img.data[offset : offset+size]
}

func (f *folder) fillImage(img *image, c *ir.Const, offset uint64) {
	switch {
	case c.Kind == ir.ZeroConst, c.Kind == ir.UndefConst, c.Kind == ir.PoisonConst:
	case c.Kind == ir.BytesConst:
		copy(img.bytes(offset, uint64(len(c.Name))), c.Name)
	case isWord(c.Typ):
		f.fillPiece(img, f.pieceOf(c.Typ, offset, 0), f.word(c))
	case c.Kind == ir.AggregateConst && c.Typ.Kind != ir.VectorKind:
		require(len(c.Elems) == membersOf(c.Typ))
		for i, elem := range c.Elems {
			f.fillImage(img, elem, offset+f.offsetOf(c.Typ, i))
		}
	default:
		words := f.words(nil, c)
		for i, p := range f.pieces(nil, c.Typ, offset) {
			f.fillPiece(img, p, words[i])
		}
	}
}

func (f *folder) fillPiece(img *image, p piece, word uint64) {
	if p.isPointer() {
		word = narrowAddress(word, p.width)
	}
	f.put(img.bytes(p.offset, p.size()), word)
}
