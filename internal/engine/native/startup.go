package native

import (
	"fmt"
	"strconv"
	"strings"

	"weighbridge/internal/ir"
)

const (
	tableName = "wb.table"
	trapName  = "wb.trap"

	// The library's clock of whole seconds, and what the program calls in its place.
	clockName, delayedClockName = "time", "wb.time"

	// StackSize is the limit on the stack, which allows for frames that no optimiser has made small.
	StackSize = 64 << 20
)

// startUpCode runs before any of the program's. It lays the shared file, descriptor 3,
// over the counters, so that they outlive any kind of end, and fills the jump table from it.
// The clock's delay, being random, also moves the heap within its page.
// The numbers are those of both Linux and macOS: PROT_READ|PROT_WRITE, MAP_SHARED|MAP_FIXED,
// RLIMIT_STACK and RLIMIT_CORE. In angle brackets are pointer types and sizes.
const startUpCode = `
declare i64 <mmap>(i64, i64, i32, i32, i32, i64)
declare i64 <sbrk>(i64)
declare i32 <getrlimit>(i32, i64)
declare i32 <setrlimit>(i32, i64)

define internal void @wb.start() {
entry:
  %limit = alloca [2 x i64], align 8
  %flag = getelementptr [<words> x i32], <shared*> @wb.shared, i64 0, i64 0
  %started = load volatile i32, <i32*> %flag
  %again = icmp ne i32 %started, 0
  br i1 %again, label %done, label %map
map:
  %address = ptrtoint <shared*> @wb.shared to i64
  call i64 <mmap>(i64 %address, i64 <bytes>, i32 3, i32 17, i32 3, i64 0)
  store volatile i32 1, <i32*> %flag

  %delayAt = getelementptr [<words> x i32], <shared*> @wb.shared, i64 0, i64 1
  %delay = load volatile i32, <i32*> %delayAt
  %inPage = and i32 %delay, 4080
  %gap = zext i32 %inPage to i64
  call i64 <sbrk>(i64 %gap)

  %limits = ptrtoint <limit*> %limit to i64
  %soft = getelementptr [2 x i64], <limit*> %limit, i64 0, i64 0
  call i32 <getrlimit>(i32 3, i64 %limits)
  store i64 <stack>, <i64*> %soft
  call i32 <setrlimit>(i32 3, i64 %limits)
  store [2 x i64] zeroinitializer, <limit*> %limit
  call i32 <setrlimit>(i32 4, i64 %limits)
  br label %fill
fill:
  %slot = phi i64 [ 0, %map ], [ %next, %fill ]
  %at = add i64 %slot, 2
  %choiceAt = getelementptr [<words> x i32], <shared*> @wb.shared, i64 0, i64 %at
  %choice = load i32, <i32*> %choiceAt
  %bodyAt = getelementptr <bodies>, <bodies*> @wb.bodies, i32 0, i32 %choice
  %body = load <i8*>, <i8**> %bodyAt
  %slotAt = getelementptr <table>, <table*> @wb.table, i64 0, i64 %slot
  store <i8*> %body, <i8**> %slotAt
  %next = add i64 %slot, 1
  %more = icmp ult i64 %next, <slots>
  br i1 %more, label %fill, label %resolve
resolve:
<ifuncs>  br label %done
done:
  ret void
}
`

const delayedClockCode = `
declare i64 <time>(i64)

define hidden i64 @wb.time(<i64*> %out) {
entry:
  %real = call i64 <time>(i64 0)
  %delayAt = getelementptr [<words> x i32], <shared*> @wb.shared, i64 0, i64 1
  %delay = load i32, <i32*> %delayAt
  %seconds = zext i32 %delay to i64
  %now = add i64 %real, %seconds
  %wanted = icmp ne <i64*> %out, null
  br i1 %wanted, label %tell, label %done
tell:
  store i64 %now, <i64*> %out
  br label %done
done:
  ret i64 %now
}
`

// startUp writes the shared memory, the jump table, and the code that sets them up.
func (m *image) startUp() {
	t, p := m.target, m.program
	bytes, byte8 := p.sharedSize(t), t.pointerTo("i8")
	shared := fmt.Sprintf("[%d x i32]", bytes/4)
	table, bodies := fmt.Sprintf("[%d x %s]", p.slots(), byte8), fmt.Sprintf("[%d x %s]", len(p.bodies)+1, byte8)

	m.printf("@wb.shared = hidden global %s zeroinitializer, align %d\n", shared, t.pageSize)
	for _, s := range m.symbols.code {
		m.printf("%s = hidden alias i32, getelementptr (%s, %s @wb.shared, i64 0, i64 %d)\n", s.counters(), shared, t.pointerTo(shared), 2*p.counters[s.slot])
	}
	m.printf("@%s = hidden global %s zeroinitializer, align 8\n@%s = external hidden global i8\n", tableName, table, trapName)
	entries := []string{byte8 + " @" + trapName}
	for _, b := range p.bodies {
		m.printf("%s = external hidden global i8\n", b.name)
		entries = append(entries, byte8+" "+b.name)
	}
	m.printf("@wb.bodies = internal constant %s [%s]\n", bodies, strings.Join(entries, ", "))

	code := startUpCode
	if m.symbols.byBinding[binding{name: clockName}] != nil {
		code += delayedClockCode
		m.needs.add(need{name: "@" + delayedClockName}) // in place of a declaration
	}

	// The verbatim names keep clear of the program's own declarations of these functions.
	libc := func(name string) string { return "@" + ir.Quote("\x01"+t.linkerName(name)) }
	m.ir.WriteString(strings.NewReplacer(
		"<mmap>", libc("mmap"), "<sbrk>", libc("sbrk"), "<time>", libc(clockName), "<getrlimit>", libc("getrlimit"), "<setrlimit>", libc("setrlimit"),
		"<words>", strconv.Itoa(bytes/4), "<bytes>", strconv.Itoa(bytes), "<slots>", strconv.Itoa(p.slots()),
		"<stack>", strconv.Itoa(StackSize), "<table>", table, "<bodies>", bodies, "<ifuncs>", m.resolveIfuncs(shared, table),
		"<shared*>", t.pointerTo(shared), "<table*>", t.pointerTo(table), "<bodies*>", t.pointerTo(bodies),
		"<limit*>", t.pointerTo("[2 x i64]"), "<i32*>", t.pointerTo("i32"), "<i64*>", t.pointerTo("i64"),
		"<i8*>", byte8, "<i8**>", t.pointerTo(byte8),
	).Replace(code))

	// The libraries' own constructors run before ours, and may call the program's malloc.
	if !t.darwin() {
		m.printf("@wb.preinit = hidden global %s @wb.start, section \".preinit_array\", align 8\n", t.pointerTo("void ()"))
	}
	m.structors(constructorsName, t.structor("0", "@wb.start"))
	m.structors(destructorsName)
}

// resolveIfuncs returns code that puts each resolver's answer into the table. The dynamic linker would
// ask before there is a table. Like it, we ask only about what is used: the run has a choice for those.
func (m *image) resolveIfuncs(shared, table string) string {
	var code strings.Builder
	t, address := m.target, m.target.pointerTo("i8")
	for _, s := range m.world.ifuncs {
		element := func(array, name string, index int) string {
			return fmt.Sprintf("getelementptr (%s, %s @%s, i64 0, i64 %d)", array, t.pointerTo(array), name, index)
		}
		fmt.Fprintf(&code, `  %%used.%[1]d = load i32, %[2]s %[3]s
  switch i32 %%used.%[1]d, label %%ask.%[1]d [ i32 0, label %%asked.%[1]d ]
ask.%[1]d:
  %%resolver.%[1]d = bitcast %[4]s to %[5]s
  %%answer.%[1]d = call %[6]s %%resolver.%[1]d()
  store %[6]s %%answer.%[1]d, %[7]s %[8]s
  br label %%asked.%[1]d
asked.%[1]d:
`, s.slot, t.pointerTo("i32"), element(shared, "wb.shared", 2+s.slot), m.world.variables[s].text,
			t.pointerTo(address+" ()"), address, t.pointerTo(address), element(table, tableName, s.slot))
	}
	return code.String()
}

// structors writes a list of constructors or destructors: the given entries, then the program's.
func (m *image) structors(list string, entries ...string) {
	for s, v := range m.world.variables {
		if s.name == list && v.text != "" {
			entries = append(entries, strings.Split(strings.TrimSuffix(v.text, "\n"), "\n")...)
		}
	}
	if len(entries) > 0 {
		m.printf("@%s = appending global [%d x %s] [%s]\n", list, len(entries), m.target.structorType(), strings.Join(entries, ", "))
	}
}
