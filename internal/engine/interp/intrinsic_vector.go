package interp

import (
	"slices"
	"strings"

	"weighbridge/internal/ir"
)

// rearrangingIntrinsic lowers the intrinsics that only move lanes.
func (l *lowerer) rearrangingIntrinsic(name string, a arguments, result *ir.Type) (value, bool) {
	name, isVector := strings.CutPrefix(strings.TrimPrefix(name, "experimental."), "vector.")
	if !isVector {
		return value{}, false
	}
	switch strings.TrimRight(name, "2345678") {
	case "reverse":
		return reversed(a.at(0)), true
	case "splice", "splice.left", "splice.right":
		lanes, start := lanesOf(result), int(signExtend(a.immediate(2), 32))
		if name == "splice.right" {
			start = lanes - start
		} else if start < 0 {
			start += lanes
		}
		require(start >= 0 && start <= lanes)
		return byLane(result, func(i int) value { return a.at((start + i) / lanes).lane((start + i) % lanes) }), true
	case "interleave":
		return byLane(result, func(i int) value { return a.at(i % len(a)).lane(i / len(a)) }), true
	case "deinterleave":
		parts := value{typ: result}
		for part, t := range result.Fields {
			parts.words = append(parts.words, byLane(t, func(i int) value { return a.at(0).lane(i*len(result.Fields) + part) }).words...)
		}
		return parts, true
	case "extract":
		return byLane(result, func(i int) value { return a.at(0).lane(int(a.immediate(1)&mask(31)) + i) }), true
	case "insert":
		return byLane(result, func(i int) value {
			if at := uint64(i) - a.immediate(2); at < uint64(lanesOf(a.at(1).typ)) {
				return a.at(1).lane(int(at))
			}
			return a.at(0).lane(i)
		}), true
	case "compress":
		packed, count := a.at(2), splat(ir.I64, 0)
		for i := range lanesOf(result) {
			packed = l.choose(a.at(1).lane(i), l.insertElement(packed, a.at(0).lane(i), count), packed)
			count = l.binary(ir.OpAdd, count, l.resize(a.at(1).lane(i), 64, false))
		}
		return packed, true
	case "partial.reduce.add", "partial.reduce.fadd":
		sum, add := a.at(0), ir.OpAdd
		if name == "partial.reduce.fadd" {
			add = ir.OpFAdd
		}
		for start := 0; start < lanesOf(a.at(1).typ); start += lanesOf(result) {
			sum = l.binary(add, sum, byLane(result, func(i int) value { return a.at(1).lane(start + i) }))
		}
		return sum, true
	}
	return value{}, false
}

func (a arguments) immediate(i int) uint64 {
	if !a.at(i).word().isConstant() {
		unsupported("a position in a vector that is not constant")
	}
	return a.at(i).word().imm
}

// maskedIntrinsic lowers the accesses to some lanes. Before LLVM 22 an alignment
// stands before the mask, so operands are counted from the end.
func (l *lowerer) maskedIntrinsic(name string, a arguments, result *ir.Type) (value, bool) {
	switch strings.TrimPrefix(name, "experimental.") {
	case "masked.load", "masked.gather":
		return l.loadLanes(l.laneAddresses(a.at(0), result), a.at(len(a)-2), a.at(len(a)-1)), true
	case "masked.store", "masked.scatter":
		l.storeLanes(a.at(0), l.laneAddresses(a.at(1), a.at(0).typ), a.at(len(a)-1))
	case "masked.expandload":
		return l.loadLanes(l.packedAddresses(a.at(0), result, a.at(1)), a.at(1), a.at(2)), true
	case "masked.compressstore":
		l.storeLanes(a.at(0), l.packedAddresses(a.at(1), a.at(0).typ, a.at(2)), a.at(2))
	case "vector.histogram.add", "vector.histogram.uadd.sat", "vector.histogram.umax", "vector.histogram.umin":
		_, operation, _ := strings.Cut(name, "histogram.")
		for i := range lanesOf(a.at(0).typ) {
			bucket := l.maskedPointer(a.at(0).lane(i), a.at(2).lane(i))
			updated, _ := l.reduce(operation, arguments{l.loadValue(a.at(1).typ, bucket), a.at(1)}, splat(ir.I1, 1))
			l.storeValue(updated, bucket)
		}
	default:
		return value{}, false
	}
	return value{}, true
}

func (l *lowerer) laneSize(vector *ir.Type) value {
	require(!isPacked(vector))
	return splat(ir.I64, int64(l.layout.StoreSize(vector.Scalar())))
}

// laneAddresses returns a vector of pointers as it is, and for one pointer the addresses of the lanes that lie there.
func (l *lowerer) laneAddresses(address value, vector *ir.Type) value {
	if address.typ.Kind == ir.VectorKind {
		return address
	}
	return l.stridedAddresses(address, vector, l.laneSize(vector))
}

func (l *lowerer) stridedAddresses(first value, vector *ir.Type, stride value) value {
	stride = l.resize(stride, 64, true)
	return byLane(withScalar(vector, ir.Ptr), func(int) (address value) {
		address, first = first, l.binary(ir.OpAdd, first, stride)
		return address
	})
}

// packedAddresses leaves no room for the lanes that are off.
func (l *lowerer) packedAddresses(next value, vector *ir.Type, enabled value) value {
	return byLane(withScalar(vector, ir.Ptr), func(i int) (address value) {
		address, next = next, l.binary(ir.OpAdd, next, l.choose(enabled.lane(i), l.laneSize(vector), splat(ir.I64, 0)))
		return address
	})
}

func (l *lowerer) loadLanes(addresses, enabled, otherwise value) value {
	return byLane(otherwise.typ, func(i int) value {
		loaded := l.loadValue(otherwise.typ.Scalar(), l.maskedPointer(addresses.lane(i), enabled.lane(i)))
		return l.choose(enabled.lane(i), loaded, otherwise.lane(i))
	})
}

func (l *lowerer) storeLanes(x, addresses, enabled value) {
	size := uint64(l.layout.StoreSize(x.typ.Scalar()))
	for i := range lanesOf(x.typ) {
		p := l.maskedPointer(addresses.lane(i), enabled.lane(i))
		if l.storeValue(x.lane(i), p); l.strict {
			l.helper(func(m *machine) { m.markAs(m.get(operand{reg: p.base}), size, defined) })
		}
	}
}

// maskedPointer returns the address of a lane, or that of a spare object if the lane is off.
func (l *lowerer) maskedPointer(address, enabled value) pointer {
	at, on := address.word(), enabled.word()
	return pointerTo(l.produceBy(func(m *machine) uint64 {
		if m.get(on) == 0 {
			return m.libcObject(spareID, spareSize, nil)
		}
		return m.get(at)
	}))
}

// predicatedIntrinsic lowers llvm.vp.*, whose last operands are a mask and a number
// of lanes. The other lanes of a result are poison, so any value will do there.
func (l *lowerer) predicatedIntrinsic(name string, a arguments, result *ir.Type) (value, bool) {
	name, predicated := strings.CutPrefix(strings.TrimPrefix(name, "experimental."), "vp.")
	if !predicated {
		return value{}, false
	}
	length := a.at(len(a) - 1)
	active := func(mask value) value {
		return byLane(mask.typ, func(i int) value {
			return l.binary(ir.OpAnd, mask.lane(i), l.compare(ir.UGT, length, splat(length.typ, int64(i))))
		})
	}
	switch name {
	case "select", "merge":
		return l.choose(active(a.at(0)), a.at(1), a.at(2)), true
	case "splice":
		return l.predicatedSplice(a, result), true
	}
	enabled := active(a.at(len(a) - 2))
	a = a[:len(a)-2]
	switch name {
	case "load", "gather":
		return l.loadLanes(l.laneAddresses(a.at(0), result), enabled, splat(result, 0)), true
	case "load.ff": // it may stop early, but need not
		return pair(l.loadLanes(l.laneAddresses(a.at(0), result.Member(0)), enabled, splat(result.Member(0), 0)), length), true
	case "strided.load":
		return l.loadLanes(l.stridedAddresses(a.at(0), result, a.at(1)), enabled, splat(result, 0)), true
	case "store", "scatter":
		l.storeLanes(a.at(0), l.laneAddresses(a.at(1), a.at(0).typ), enabled)
		return value{}, true
	case "strided.store":
		l.storeLanes(a.at(0), l.stridedAddresses(a.at(1), a.at(0).typ, a.at(2)), enabled)
		return value{}, true
	case "splat":
		return byLane(result, func(int) value { return a.at(0) }), true
	case "reverse":
		return byLane(result, func(i int) value {
			return l.extractElement(a.at(0), l.binary(ir.OpSub, length, splat(length.typ, int64(i+1))))
		}), true
	case "cttz.elts":
		first, _ := l.vectorIntrinsic(name, arguments{l.choose(enabled, a.at(0), splat(a.at(0).typ, 0))}, result)
		return l.extreme(ir.ULT, first, l.resize(length, first.width(), false)), true
	}
	if operation, reduces := strings.CutPrefix(name, "reduce."); reduces {
		return l.reduce(operation, a, enabled)
	}
	return l.lanewise(name, a, result, enabled)
}

// predicatedSplice takes lanes from a position in the first evl1 of one vector, and then from the other.
func (l *lowerer) predicatedSplice(a arguments, result *ir.Type) value {
	start, length := a.at(2), a.at(4)
	if signExtend(a.immediate(2), 32) < 0 {
		start = l.binary(ir.OpAdd, start, length)
	}
	return byLane(result, func(i int) value {
		at := l.binary(ir.OpAdd, start, splat(start.typ, int64(i)))
		return l.choose(l.compare(ir.ULT, at, length), l.extractElement(a.at(0), at), l.extractElement(a.at(1), l.binary(ir.OpSub, at, length)))
	})
}

// lanewise lowers the predicated form of an instruction or of another intrinsic.
func (l *lowerer) lanewise(name string, a arguments, result *ir.Type, enabled value) (value, bool) {
	for code := ir.OpAdd; code <= ir.OpFCmp; code++ {
		switch {
		case code.String() != name:
		case slices.Contains([]ir.Op{ir.OpUDiv, ir.OpSDiv, ir.OpURem, ir.OpSRem}, code):
			return l.binary(code, a.at(0), l.choose(enabled, a.at(1), splat(result, 1))), true
		case code.IsBinary():
			return l.binary(code, a.at(0), a.at(1)), true
		case code.IsCast():
			return l.cast(code, a.at(0), result), true
		case code == ir.OpFNeg:
			return l.withSignBit(ir.OpXor, a.at(0)), true
		default:
			require(len(a) == 3)
			quoted := strings.Split(ir.Ref(l.current.Args[2]), `"`)
			require(len(quoted) == 3)
			return l.compare(ir.Pred(quoted[1]), a.at(0), a.at(1)), true
		}
	}
	if computed, known := l.integerIntrinsic(name, a, result); known {
		return computed, true
	}
	return l.floatIntrinsic(name, a, result)
}
