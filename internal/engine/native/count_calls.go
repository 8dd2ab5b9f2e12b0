package native

import (
	"fmt"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// The counters of calls follow those of a function's other sites. Each call has one for its runs, and
// then one for each edge, or a hash table of pairs: a key, which is the value plus one, and its count.

// How many pairs a table has. There are 22 ranges of sizes.
const (
	sizePairs   = 32
	symbolPairs = 128
)

// The image defines these, since only it knows where things are.
const (
	stubsName   = "wb.stubs"
	targetOfRef = "@wb.target.of" // an address to one more than its slot in the jump table, or 0
	vtableOfRef = "@wb.vtable.of" // an address to one more than its place among the data symbols, or 0
	stubBytes   = 16
)

// countedCall says where the counters of a call are. It holds no code, since it is kept for long.
type countedCall struct {
	index, edges int // of its instruction
	kind         profile.ValueKind
	slot         int
}

// placedCall is a countedCall with its instruction.
type placedCall struct {
	countedCall
	instr *ir.Instr
}

func (c countedCall) counters() int {
	switch c.kind {
	case profile.NoValues:
		return 1
	case profile.EdgeValues:
		return 1 + c.edges
	case profile.SizeValues:
		return 1 + 2*sizePairs
	}
	return 1 + 2*symbolPairs
}

// callCounters is the plan for counting the calls of one function.
type callCounters struct {
	calls      []countedCall
	byCall     map[*ir.Instr][]placedCall
	edges      map[edge]int // the counter of each edge of an invoke or a callbr
	entered    map[*ir.Block][]*ir.Block
	spare, end int // a counter that nobody reads, and the first past all
}

// planCalls returns nil if no call of f is to be counted.
func planCalls(f *ir.Function) *callCounters {
	var c *callCounters
	for call := range f.Instrs() {
		for in, kind := range profile.CountedAt(call, profile.Instrumented) {
			if c == nil {
				first := profile.Slots(profile.Sites(f))
				c = &callCounters{byCall: map[*ir.Instr][]placedCall{}, edges: map[edge]int{}, entered: map[*ir.Block][]*ir.Block{}, spare: first, end: first + 1}
			}
			c.add(call, placedCall{countedCall{in.Index, len(in.Blocks), kind, c.end}, in})
		}
	}
	if c == nil {
		return nil
	}
	for _, from := range f.Blocks {
		for _, to := range from.Succs() {
			if preds, counted := c.entered[to]; counted {
				c.entered[to] = append(preds, from)
			}
		}
	}
	return c
}

func (c *callCounters) add(call *ir.Instr, counted placedCall) {
	c.calls, c.byCall[call], c.end = append(c.calls, counted.countedCall), append(c.byCall[call], counted), c.end+counted.counters()
	for i, to := range call.Blocks {
		if _, listed := c.edges[edge{call.Block, to}]; counted.kind == profile.EdgeValues && !listed {
			c.edges[edge{call.Block, to}], c.entered[to] = counted.slot+1+i, []*ir.Block{}
		}
	}
}

// instrWithCalls prints an instruction, with the counters that calls need around it.
// An unwind edge cannot be split, so an edge is counted where it ends:
//
//	pad:  %wb.edge.3 = phi ptr [ COUNTER_OF_A, %a ], [ COUNTER_OF_B, %b ]
//	      %e = landingpad ...
//	      ; add one to *%wb.edge.3
func (x *instrumenter) instrWithCalls(in *ir.Instr) {
	if x.calls == nil || x.naked {
		x.instr(in)
		return
	}
	countEdge := func() {}
	if preds := x.calls.entered[in.Block]; preds != nil && in == in.Block.FirstNonPhi() {
		address := x.edgeCounter(in.Block, preds)
		if countEdge = func() { x.count(address, x.calls.end+in.Block.Index) }; !in.Op.IsPad() {
			countEdge()
		}
	}
	for _, call := range x.calls.byCall[in] {
		x.countCall(call)
	}
	x.instr(in)
	if in.Op == ir.OpLandingPad {
		countEdge()
	}
}

// edgeCounter returns the address of the counter of the edge by which a block was entered.
func (x *instrumenter) edgeCounter(b *ir.Block, preds []*ir.Block) string {
	if len(preds) == 1 {
		return x.counter(x.calls.edges[edge{preds[0], b}])
	}
	incoming, taken := make([]string, len(preds)), map[*ir.Block]int{}
	for i, from := range preds {
		slot, counted := x.calls.edges[edge{from, b}]
		if !counted {
			slot = x.calls.spare
		}
		if arms := x.arms[edge{from, b}]; arms != nil {
			taken[from]++
			from = arms[taken[from]-1]
		}
		incoming[i] = fmt.Sprintf("[ %s, %s ]", x.counter(slot), from.Ref())
	}
	address := fmt.Sprintf("%%wb.edge.%d", b.Index)
	x.raw("%s = phi %s %s\n", address, x.target.pointerTo("i64"), strings.Join(incoming, ", "))
	return address
}

func (x *instrumenter) countCall(call placedCall) {
	x.count(x.counter(call.slot), call.slot)
	subject := profile.Subject(call.instr, call.kind)
	if subject == nil {
		return
	}
	conversion, valueOf, pairs := "ptrtoint", targetOfRef, symbolPairs
	switch call.kind {
	case profile.SizeValues:
		if conversion, valueOf, pairs = "zext", "@wb.range.of", sizePairs; subject.Type().IsInt(64) {
			conversion = "bitcast"
		}
		x.needs.add(need{valueOf, rangeOf})
	case profile.VTableValues:
		valueOf = vtableOfRef
		fallthrough
	default:
		x.needs.add(need{valueOf, "declare hidden i64 " + valueOf + "(i64)\n"})
	}
	pointer := x.target.pointerTo("i64")
	x.needs.add(need{"@wb.note", strings.ReplaceAll(note, "PTR", pointer)})
	x.raw("%%wb.raw.%d = %s ", call.slot, conversion)
	x.copy(subject.Type().String() + " " + ir.Ref(subject))
	x.raw(" to i64\n%%wb.value.%[1]d = call i64 %[2]s(i64 %%wb.raw.%[1]d)\n", call.slot, valueOf)
	x.raw("call void @wb.note(%s %s, i64 %d, i64 %%wb.value.%d, i1 %t)\n", pointer, x.counter(call.slot+1), pairs, call.slot, x.atomic)
}

// rangeOf is profile.SizeRange.
const rangeOf = `define internal i64 @wb.range.of(i64 %n) nounwind {
entry:
  %small = icmp ule i64 %n, 8
  br i1 %small, label %exact, label %search
search:
  %power = phi i64 [ 8, %entry ], [ %twice, %above ]
  %twice = shl i64 %power, 1
  %least = add i64 %power, 1
  %below = icmp ult i64 %n, %twice
  %last = icmp eq i64 %power, 512
  %inside = or i1 %below, %last
  br i1 %inside, label %range, label %above
above:
  %equal = icmp eq i64 %n, %twice
  br i1 %equal, label %exact, label %search
range:
  ret i64 %least
exact:
  ret i64 %n
}
`

// note adds one to a value's count in a table. A full table drops the run.
const note = `define internal void @wb.note(PTR %table, i64 %pairs, i64 %value, i1 %atomic) nounwind {
entry:
  %key = add i64 %value, 1
  %mask = sub i64 %pairs, 1
  br label %probe
probe:
  %tries = phi i64 [ 0, %entry ], [ %more, %next ]
  %sum = add i64 %value, %tries
  %pair = and i64 %sum, %mask
  %word = shl i64 %pair, 1
  %at = getelementptr i64, PTR %table, i64 %word
  %count = getelementptr i64, PTR %at, i64 1
  %held = load volatile i64, PTR %at
  %same = icmp eq i64 %held, %key
  br i1 %same, label %found, label %other
other:
  %free = icmp eq i64 %held, 0
  br i1 %free, label %take, label %next
take:
  %swap = cmpxchg PTR %at, i64 0, i64 %key monotonic monotonic
  %now = load volatile i64, PTR %at
  %ours = icmp eq i64 %now, %key
  br i1 %ours, label %found, label %next
next:
  %more = add i64 %tries, 1
  %full = icmp eq i64 %more, %pairs
  br i1 %full, label %done, label %probe
found:
  br i1 %atomic, label %shared, label %alone
shared:
  %before = atomicrmw add PTR %count, i64 1 monotonic
  ret void
alone:
  %old = load i64, PTR %count
  %new = add i64 %old, 1
  store i64 %new, PTR %count
  br label %done
done:
  ret void
}
`

// symbolFinders defines the functions that turn addresses into values, if some body needs them.
func (m *image) symbolFinders() {
	needed := map[string]bool{}
	for _, b := range m.program.bodies {
		needed[targetOfRef] = needed[targetOfRef] || b.countsKinds.Has(profile.TargetValues)
		needed[vtableOfRef] = needed[vtableOfRef] || b.countsKinds.Has(profile.VTableValues)
	}
	// Each test returns a number if the address lies within so many bytes of a symbol.
	test := func(i int, pointer string, size int64, result string) {
		m.printf("  %%offset.%[1]d = sub i64 %%address, ptrtoint (%[2]s to i64)\n  %%inside.%[1]d = icmp ult i64 %%offset.%[1]d, %[3]d\n", i, pointer, size)
		m.printf("  br i1 %%inside.%[1]d, label %%yes.%[1]d, label %%no.%[1]d\nyes.%[1]d:\n%[2]s\nno.%[1]d:\n", i, result)
	}
	if needed[targetOfRef] {
		m.printf("@%s = external hidden global i8\ndefine hidden i64 %s(i64 %%address) nounwind {\n", stubsName, targetOfRef)
		slot := fmt.Sprintf("  %%slot = udiv i64 %%offset.0, %d\n  %%value = add i64 %%slot, 1\n  ret i64 %%value", stubBytes)
		test(0, m.target.pointerTo("i8")+" @"+stubsName, int64(stubBytes*len(m.symbols.code)), slot)
		m.printf("  ret i64 0\n}\n")
	}
	if needed[vtableOfRef] {
		m.printf("define hidden i64 %s(i64 %%address) nounwind {\n", vtableOfRef)
		for i, s := range m.symbols.data {
			if v := m.world.variables[s]; v != nil && s.class == data && isVariable(v.global) && !isSpecial(s.name) && !m.target.typedPointers {
				test(i, "ptr "+s.ref(), v.size, fmt.Sprintf("  ret i64 %d", i+1))
			}
		}
		m.printf("  ret i64 0\n}\n")
	}
}

func (c *callCounters) kinds() (kinds profile.ValueKinds) {
	for _, call := range c.calls {
		kinds = kinds.With(call.kind)
	}
	return kinds
}

// readCalls returns the counts of the calls, given the function's counters.
func readCalls(calls []countedCall, counter func(slot int) uint64, symbols *symbolTable) profile.CallCounts {
	counts := make(profile.CallCounts, len(calls))
	for _, call := range calls {
		count := profile.CallCount{Kind: call.kind, Runs: counter(call.slot)}
		switch {
		case count.Runs == 0 || call.kind == profile.NoValues:
		case call.kind == profile.EdgeValues:
			for edge := range call.edges {
				count.Note(uint64(edge), counter(call.slot+1+edge))
			}
		default:
			var noted uint64
			for at := call.slot + 1; at < call.slot+call.counters(); at += 2 {
				if key := counter(at); key != 0 {
					count.Note(symbols.valueOf(call.kind, key-1), counter(at+1))
					noted += counter(at + 1)
				}
			}
			if count.Overflowed = noted < count.Runs; count.Overflowed {
				count.Values = nil
			}
		}
		counts[call.index] = count
	}
	return counts
}

// valueOf turns what a table holds into a value.
func (t *symbolTable) valueOf(kind profile.ValueKind, held uint64) uint64 {
	list := t.code
	switch kind {
	case profile.SizeValues:
		return held
	case profile.VTableValues:
		list = t.data
	}
	if held == 0 || held > uint64(len(list)) {
		return profile.Outside
	}
	return profile.GUID(list[held-1].name)
}
