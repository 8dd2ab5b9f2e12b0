package inject

import (
	"math/big"

	"weighbridge/internal/ir"
)

// objectSize is the distance between objects. Each has its address in the middle of its range.
const objectSize = 1 << 32

// object is a piece of memory. A byte that nobody has written or read has no value yet.
type object struct {
	name     string    // of a global or a function
	initial  *ir.Const // what a global holds where nothing was written
	private  bool      // unknown code writes it only if it is handed its address
	constant bool
	epoch    int
	bytes    map[uint64]byte
	whole    map[uint64]*ir.Const // the pointers that their bytes cannot spell: block addresses, and all where pointers are narrow
}

func (r *run) address(bits uint64) *ir.Const {
	return &ir.Const{Kind: ir.IntConst, Typ: r.pointer, Bits: bits}
}

func (r *run) allocate(o *object) uint64 {
	o.epoch, r.objects = r.epoch, append(r.objects, o)
	return uint64(len(r.objects)-1) * objectSize
}

func (r *run) global(name string) uint64 {
	if address, found := r.globals[name]; found {
		return address
	}
	o, g := &object{name: name}, r.module.Global(name)
	if g != nil && g.Init != nil && g.Keyword == "alias" && g.Init.Kind == ir.GlobalConst && r.module.Func(g.Init.Name) != nil {
		return r.global(g.Init.Name)
	}
	if g != nil {
		o.constant, o.private = g.Keyword == "constant", ir.IsLocal(g.Linkage())
		// Others may have written an external variable, unless the program starts here.
		if o.constant || o.private || r.module.Func("main") != nil {
			o.initial = g.Init
		}
	}
	r.globals[name] = r.allocate(o)
	return r.globals[name]
}

// objectAt returns the object that a pointer points into, or nil.
func (r *run) objectAt(pointer *ir.Const) *object {
	index := (pointer.Bits + objectSize/2) / objectSize
	if pointer.Kind != ir.IntConst || index == 0 || index >= uint64(len(r.objects)) {
		return nil
	}
	o := r.objects[index]
	if o.epoch != r.epoch && !o.private && !o.constant {
		o.initial, o.bytes, o.whole, o.epoch = nil, nil, nil, r.epoch
	}
	return o
}

func offsetOf(pointer *ir.Const) uint64 { return uint64(int64(int32(pointer.Bits))) }

// forget makes the contents of what a pointer points into unknown.
func (r *run) forget(pointer *ir.Const) {
	if o := r.objectAt(pointer); o != nil && !o.constant {
		o.initial, o.bytes, o.whole = nil, nil, nil
	}
}

func (r *run) load(f *frame, in *ir.Instr, pointer *ir.Const) (*ir.Const, ending) {
	o := r.objectAt(pointer)
	if o == nil {
		return nil, undefined
	}
	if !o.private && !o.constant && o.initial == nil && (in.Flags.Has("volatile") || in.Flags.Has("atomic")) {
		return r.draw(f.routine, in, in.Typ, ""), returned
	}
	return r.read(f.routine, in, o, offsetOf(pointer), in.Typ), returned
}

func (r *run) store(pointer, value *ir.Const, t *ir.Type) ending {
	o := r.objectAt(pointer)
	if o == nil || o.constant {
		return undefined
	}
	r.write(o, offsetOf(pointer), value, t)
	return returned
}

func (r *run) memberOffset(t *ir.Type, i int) uint64 {
	if t.Kind == ir.StructKind {
		return uint64(r.layout.FieldOffset(t, i))
	}
	return uint64(i) * uint64(r.layout.Size(t.Elem))
}

// scalarSize is the number of bytes that are kept of a scalar.
func (r *run) scalarSize(t *ir.Type) int { return min(r.layout.StoreSize(t), 32) }

func (r *run) shiftOf(i, size int) uint {
	if r.layout.BigEndian {
		return uint(8 * (size - 1 - i))
	}
	return uint(8 * i)
}

func (r *run) write(o *object, offset uint64, value *ir.Const, t *ir.Type) {
	if isAggregate(t) {
		for i, member := range value.Elems {
			r.write(o, offset+r.memberOffset(t, i), member, t.Member(i))
		}
		return
	}
	size, bits := r.scalarSize(t), value.Big()
	for i := range size {
		o.set(offset+uint64(i), byteOf(bits, r.shiftOf(i, size)))
	}
	if value.Kind == ir.BlockConst || t.Kind == ir.PointerKind && size < 8 {
		if o.whole == nil {
			o.whole = map[uint64]*ir.Const{}
		}
		o.whole[offset] = value
	}
}

func byteOf(bits *big.Int, shift uint) byte {
	if bits.IsUint64() {
		return byte(bits.Uint64() >> shift)
	}
	return byte(new(big.Int).Rsh(bits, shift).Uint64())
}

func (o *object) set(offset uint64, b byte) {
	if o.bytes == nil {
		o.bytes = map[uint64]byte{}
	}
	o.bytes[offset] = b
	delete(o.whole, offset)
}

// read returns what an instruction finds in an object, and draws the bytes that have no value yet.
func (r *run) read(f *routine, in *ir.Instr, o *object, offset uint64, t *ir.Type) *ir.Const {
	if isAggregate(t) {
		return r.aggregate(t, func(i int) *ir.Const { return r.read(f, in, o, offset+r.memberOffset(t, i), t.Member(i)) })
	}
	size := r.scalarSize(t)
	bytes := make([]byte, size) // the most significant first
	var drawn *object
	for i := range size {
		b, known := r.byteAt(f, o, offset+uint64(i))
		if !known && drawn == nil {
			drawn = &object{}
			r.write(drawn, 0, r.draw(f, in, t, ""), t)
		}
		if !known {
			b = drawn.bytes[uint64(i)]
			o.copyByte(offset+uint64(i), drawn, uint64(i))
		}
		bytes[size-1-int(r.shiftOf(i, size)/8)] = b
	}
	bits := new(big.Int).SetBytes(bytes)
	switch {
	case t.Kind == ir.IntKind:
		return ir.NewBig(t, bits)
	case t.Kind == ir.PointerKind && o.whole[offset] != nil:
		return o.whole[offset]
	}
	return r.fromBits(t, bits.Uint64())
}

// copyByte copies a byte that has a value, with the whole pointer that may be kept beside it.
func (o *object) copyByte(offset uint64, from *object, at uint64) {
	whole := from.whole[at]
	if o.set(offset, from.bytes[at]); whole != nil {
		if o.whole == nil {
			o.whole = map[uint64]*ir.Const{}
		}
		o.whole[offset] = whole
	}
}

// byteAt returns a byte of an object, which it takes from the initialiser if nothing was written there.
func (r *run) byteAt(f *routine, o *object, offset uint64) (b byte, known bool) {
	if b, known = o.bytes[offset]; known || o.initial == nil || offset >= uint64(r.layout.Size(o.initial.Typ)) {
		return b, known
	}
	c, within := o.initial, offset
	for isAggregate(c.Typ) && members(c.Typ) > 0 {
		i := r.memberAt(c.Typ, within)
		c, within = constantMember(c, i), within-r.memberOffset(c.Typ, i)
	}
	scalar := &object{}
	r.write(scalar, 0, r.constant(f, c), c.Typ)
	o.copyByte(offset, scalar, within)
	return o.bytes[offset], true
}

// memberAt returns the last member of an aggregate that starts at or before an offset.
func (r *run) memberAt(t *ir.Type, offset uint64) int {
	if t.Kind != ir.StructKind {
		return int(min(offset/uint64(max(r.layout.Size(t.Elem), 1)), uint64(t.Len-1)))
	}
	i := 0
	for i+1 < len(t.Fields) && r.memberOffset(t, i+1) <= offset {
		i++
	}
	return i
}

// copyMemory is memmove.
func (r *run) copyMemory(f *routine, to, from *ir.Const, size uint64) ending {
	target, source := r.objectAt(to), r.objectAt(from)
	if end := r.spend(size); end != returned || size == 0 {
		return end
	}
	if target == nil || source == nil {
		return undefined
	}
	copied := &object{}
	for i := range size {
		if _, known := r.byteAt(f, source, offsetOf(from)+i); !known {
			source.set(offsetOf(from)+i, 0)
		}
		copied.copyByte(i, source, offsetOf(from)+i)
	}
	for i := range size {
		target.copyByte(offsetOf(to)+i, copied, i)
	}
	return returned
}

// fillMemory is memset.
func (r *run) fillMemory(to *ir.Const, b byte, size uint64) ending {
	target := r.objectAt(to)
	if end := r.spend(size); end != returned || size == 0 {
		return end
	}
	if target == nil {
		return undefined
	}
	for i := range size {
		target.set(offsetOf(to)+i, b)
	}
	return returned
}

// spend takes the fuel for touching some bytes.
func (r *run) spend(size uint64) ending {
	const mostBytes = 1 << 20
	if size > mostBytes {
		return undefined
	}
	if r.fuel = max(r.fuel-int(size/2), 0); r.fuel == 0 {
		return outOfFuel
	}
	return returned
}
