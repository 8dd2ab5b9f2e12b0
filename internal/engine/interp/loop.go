package interp

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// spin runs operations until the fuel is spent or one needs machine.slow, and
// leaves m.pc there. It is one long function that calls nothing, because only
// then does Go keep its variables in machine registers.
func (m *machine) spin() {
	o, fuel := m.pc, m.fuel
	r, counts := wordsAt(&m.stack[m.base]), wordsAt(&m.fn.counts[0])
	for {
		switch o.code {
		case opMove:
			r.set(o.dst, o.second(r))
		case opMove2:
			r.set(o.dst, o.second(r))
			r.set(o.a, o.third(r))
		case opClear:
			for i := range reg(o.imm) {
				r.set(o.dst+i, 0)
			}
		case opAdd:
			r.set(o.dst, (r.get(o.a)+o.second(r))&o.aux)
		case opSub:
			r.set(o.dst, (r.get(o.a)-o.second(r))&o.aux)
		case opDistance:
			x, y := r.get(o.a), o.second(r)
			if r.set(o.dst, x-y); idOf(x) != idOf(y) {
				m.process.approximate = true
			}
		case opMul:
			r.set(o.dst, r.get(o.a)*o.second(r)&o.aux)
		case opMulHigh:
			high, _ := bits.Mul64(r.get(o.a), o.second(r))
			r.set(o.dst, high)
		case opUDiv:
			y := o.second(r)
			if y == 0 {
				goto stop
			}
			r.set(o.dst, r.get(o.a)/y)
		case opURem:
			y := o.second(r)
			if y == 0 {
				goto stop
			}
			r.set(o.dst, r.get(o.a)%y)
		case opSDiv:
			x, y := o.signed(r.get(o.a)), o.signed(o.second(r))
			if y == 0 || y == -1 && x<<(o.pad&63) == math.MinInt64 {
				goto stop
			}
			r.set(o.dst, uint64(x/y)&o.aux)
		case opSRem:
			x, y := o.signed(r.get(o.a)), o.signed(o.second(r))
			if y == 0 || y == -1 && x<<(o.pad&63) == math.MinInt64 {
				goto stop
			}
			r.set(o.dst, uint64(x%y)&o.aux)
		case opAnd:
			r.set(o.dst, r.get(o.a)&o.second(r))
		case opOr:
			r.set(o.dst, r.get(o.a)|o.second(r))
		case opXor:
			r.set(o.dst, r.get(o.a)^o.second(r))
		case opShl:
			r.set(o.dst, r.get(o.a)<<o.amount(r)&o.aux)
		case opLShr:
			r.set(o.dst, r.get(o.a)>>o.amount(r))
		case opAShr:
			r.set(o.dst, uint64(o.signed(r.get(o.a))>>o.amount(r))&o.aux)
		case opSExt:
			r.set(o.dst, uint64(o.signed(r.get(o.a)))&o.aux)
		case opIndex:
			r.set(o.dst, r.get(o.a)+o.subscript(r)*o.aux+o.imm)

		case opEQ:
			r.set(o.dst, bit(r.get(o.a) == o.second(r))^uint64(o.flag))
		case opULT:
			r.set(o.dst, bit(r.get(o.a) < o.second(r))^uint64(o.flag))
		case opUGT:
			r.set(o.dst, bit(r.get(o.a) > o.second(r))^uint64(o.flag))
		case opSLT:
			r.set(o.dst, bit(o.scaled(r.get(o.a)) < o.scaled(o.second(r)))^uint64(o.flag))
		case opSGT:
			r.set(o.dst, bit(o.scaled(r.get(o.a)) > o.scaled(o.second(r)))^uint64(o.flag))
		case opSelect:
			value, arm := o.second(r), int32(r.get(o.a)&1^1)
			if other := o.third(r); arm != 0 {
				value = other
			}
			counts.count(o.index + arm)
			r.set(o.dst, value)

		case opFAdd32:
			r.set(o.dst, from32(to32(r.get(o.a))+to32(o.second(r))))
		case opFSub32:
			r.set(o.dst, from32(to32(r.get(o.a))-to32(o.second(r))))
		case opFMul32:
			r.set(o.dst, from32(to32(r.get(o.a))*to32(o.second(r))))
		case opFDiv32:
			r.set(o.dst, from32(to32(r.get(o.a))/to32(o.second(r))))
		case opFAdd64:
			r.set(o.dst, from64(to64(r.get(o.a))+to64(o.second(r))))
		case opFSub64:
			r.set(o.dst, from64(to64(r.get(o.a))-to64(o.second(r))))
		case opFMul64:
			r.set(o.dst, from64(to64(r.get(o.a))*to64(o.second(r))))
		case opFDiv64:
			r.set(o.dst, from64(to64(r.get(o.a))/to64(o.second(r))))
		case opFCmp32:
			r.set(o.dst, bit(relate(to32(r.get(o.a)), to32(o.second(r)))&relation(o.aux) != 0))
		case opFCmp64:
			r.set(o.dst, bit(relate(to64(r.get(o.a)), to64(o.second(r)))&relation(o.aux) != 0))
		case opFPExt:
			r.set(o.dst, from64(float64(to32(r.get(o.a)))))
		case opFPTrunc:
			r.set(o.dst, from32(float32(to64(r.get(o.a)))))
		case opSIToFP32:
			r.set(o.dst, from32(float32(o.signed(r.get(o.a)))))
		case opSIToFP64:
			r.set(o.dst, from64(float64(o.signed(r.get(o.a)))))
		case opFPToSI:
			r.set(o.dst, uint64(int64(to64(r.get(o.a))))&o.aux)

		case opLoad8:
			data, ok := m.tryRead(o.address(r), 1)
			if !ok {
				goto stop
			}
			r.set(o.dst, uint64(data[0]))
		case opLoad16:
			data, ok := m.tryRead(o.address(r), 2)
			if !ok {
				goto stop
			}
			r.set(o.dst, uint64(binary.LittleEndian.Uint16(data)))
		case opLoad32:
			data, ok := m.tryRead(o.address(r), 4)
			if !ok {
				goto stop
			}
			r.set(o.dst, uint64(binary.LittleEndian.Uint32(data)))
		case opLoad64:
			data, ok := m.tryRead(o.address(r), 8)
			if !ok {
				goto stop
			}
			r.set(o.dst, binary.LittleEndian.Uint64(data))
		case opLoadBits:
			data, ok := m.tryRead(o.address(r), o.accessSize())
			if !ok {
				goto stop
			}
			r.set(o.dst, getBytes(data)&o.aux)
		case opStore8:
			data, ok := m.tryWrite(o.address(r), 1)
			if !ok {
				goto stop
			}
			data[0] = byte(o.third(r))
		case opStore16:
			data, ok := m.tryWrite(o.address(r), 2)
			if !ok {
				goto stop
			}
			binary.LittleEndian.PutUint16(data, uint16(o.third(r)))
		case opStore32:
			data, ok := m.tryWrite(o.address(r), 4)
			if !ok {
				goto stop
			}
			binary.LittleEndian.PutUint32(data, uint32(o.third(r)))
		case opStore64:
			data, ok := m.tryWrite(o.address(r), 8)
			if !ok {
				goto stop
			}
			binary.LittleEndian.PutUint64(data, o.third(r))
		case opStoreBits:
			data, ok := m.tryWrite(o.address(r), o.accessSize())
			if !ok {
				goto stop
			}
			putBytes(data, o.third(r))

		case opMoveJump:
			r.set(o.dst, o.second(r))
			fallthrough
		case opJump:
			fuel -= int64(o.aux)
			o = o.jump(o.yes)
			goto jumped
		case opBranchEQ:
			if r.get(o.a) == o.second(r) {
				goto yes
			}
			goto no
		case opBranchULT:
			if r.get(o.a) < o.second(r) {
				goto yes
			}
			goto no
		case opBranchUGT:
			if r.get(o.a) > o.second(r) {
				goto yes
			}
			goto no
		case opBranchSLT:
			if o.scaled(r.get(o.a)) < o.scaled(o.second(r)) {
				goto yes
			}
			goto no
		case opBranchSGT:
			if o.scaled(r.get(o.a)) > o.scaled(o.second(r)) {
				goto yes
			}
			goto no
		case opSwitch:
			arm := m.fn.tables[o.index].find(r.get(o.a))
			counts.count(arm.counter)
			fuel -= int64(o.aux)
			o = o.jump(arm.jump)
			goto jumped
		case opCall:
			callee, args := m.bound(o.second(r)), m.fn.calls[o.index].args
			base, depth := m.base+m.fn.frameSize, len(m.callers)
			if callee == nil || callee.plainArgs != len(args) || o.flag != 0 ||
				depth == cap(m.callers) || base+callee.frameSize > len(m.stack) {
				goto stop
			}
			frame := wordsAt(&m.stack[base])
			frame.set(zero, 0)
			for i, arg := range args {
				frame.set(reg(i+1), r.get(arg.reg)+arg.imm)
			}
			m.callers = m.callers[:depth+1]
			m.callers[depth] = caller{fn: m.fn, call: o, base: m.base, stackTop: m.stackTop}
			m.fn, m.base = callee, base
			r, counts = frame, wordsAt(&callee.counts[0])
			counts.count(0)
			fuel -= int64(o.aux)
			o = callee.entry
			goto jumped
		case opReturn:
			from := &m.callers[len(m.callers)-1]
			if from.stackTop != m.stackTop || from.call == nil {
				goto stop
			}
			value := o.second(r)
			m.callers = m.callers[:len(m.callers)-1]
			m.fn, m.base = from.fn, from.base
			r, counts = wordsAt(&m.stack[from.base]), wordsAt(&from.fn.counts[0])
			fuel -= int64(o.aux)
			o = from.call
			r.set(o.dst, value)
		default:
			goto stop
		}
		o = o.next()
		continue
	yes:
		counts.count(o.index + int32(o.flag))
		fuel -= int64(o.aux)
		if o = o.jump(o.yes); fuel < 0 {
			break
		}
		continue
	no:
		counts.count(o.index + int32(o.flag^1))
		fuel -= int64(o.aux)
		o = o.jump(o.no)
	jumped:
		if fuel < 0 {
			break
		}
	}
stop:
	m.pc, m.fuel = o, fuel
}
