package compose

import (
	"strings"
	"testing"

	"weighbridge/internal/testkit"
)

const tables = `
@0 = constant [6 x i8] c"@main\00"
@"a table" = global [2 x ptr] [ptr @0, ptr @leaf]
@unused = global ptr @main
declare i32 @puts(ptr)
define void @leaf() {
  ret void
}
define i32 @main() {
  %text = load ptr, ptr @"a table"
  %n = call i32 @puts(ptr %text)
  ret i32 0
}
`

func TestCopiesWithSuffixesLink(t *testing.T) {
	linked, errA := WithSuffix(testkit.Parse(t, tables), ".a")
	other, errB := WithSuffix(testkit.Parse(t, tables), ".b")
	if errA != nil || errB != nil {
		t.Fatal(errA, errB)
	}
	Link(linked, other)
	text := testkit.Opt(t, testkit.WriteFile(t, "linked.ll", linked.String()), "verify")
	for _, want := range []string{`[ptr @"0.a", ptr @leaf.a]`, `@"a table.b" = `, `c"@main\00"`, "@main.b()", "@puts("} {
		if !strings.Contains(text, want) {
			t.Errorf("no %s in:\n%s", want, text)
		}
	}
}

func TestKeepReachable(t *testing.T) {
	m := testkit.Parse(t, tables)
	if KeepReachable(m, "a table"); m.Func("leaf") == nil || len(m.Funcs()) != 1 || len(m.Globals()) != 2 {
		t.Errorf("kept:\n%s", m)
	}
}
