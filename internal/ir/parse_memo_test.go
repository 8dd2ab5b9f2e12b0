package ir_test

import (
	"strings"
	"testing"

	"weighbridge/internal/testkit"
)

// Each pair of lines has the same text but for its local names, or begins alike.
func TestLinesThatLookAlikeAreReadApart(t *testing.T) {
	checkRoundTrip(t, testkit.Tool(t, "opt"), `
%wide = type { i64, i64 }
%narrow = type { i8, i8 }
@"a%x" = global i8 0
@"a%y" = global i8 0
declare void @g(ptr)
define i32 @f(ptr %x, ptr %y, ptr %struct.z, ptr %"q r") personality ptr @g {
  %1 = getelementptr %wide, ptr %x, i32 1
  %2 = getelementptr %narrow, ptr %y, i32 1
  store ptr %x, ptr @"a%x"
  store ptr %y, ptr @"a%y"
  store ptr %x, ptr %x
  store ptr %1, ptr %2
  store ptr %struct.z, ptr %x
  store ptr %"q r", ptr %x
  call void %x(ptr %y)
  call void %y(ptr %x)
  call void %y(ptr %x)
    [ "deopt"() ]
  %3 = load i32, ptr %x
  %4 = load i32, ptr %y
    , align 1
  %5 = load i32, ptr %y, !noundef !{}
  invoke void @g(ptr %x) to label %a unwind label %b
a:
  invoke void @g(ptr %y) to label %d unwind label %c
b:
  %6 = landingpad i32 cleanup
  ret i32 %3
c:
  %7 = landingpad i32 cleanup
    catch ptr null
  ret i32 %4
d:
  ret i32 %5
dead:
  %self = call i32 %x(i32 %self)
  %other = call i32 %x(i32 %3)
  ret i32 %other
}
`)
}

func TestAFamiliarLineIsStillChecked(t *testing.T) {
	const head = "define void @f(i32 %x, i64 %wide) {\nentry:\n  %a = add i32 %x, %x\n  br label %next\nnext:\n"
	for line, want := range map[string]string{
		"%b = add i32 %x, %wide": "in.ll:6:18: %wide has type i64, not i32",
		"%b = add i32 %x, %next": "in.ll:6:18: %next is a block, not a value",
		"%b = add i32 %gone, %x": "in.ll:6:14: %gone is not defined",
		"br label %x":            "in.ll:6:10: %x is a value, not a block",
	} {
		if _, err := read(head + line + "\nret void\n}\n"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestBracesInStringsAndCommentsEndNoBody(t *testing.T) {
	far := strings.Repeat(" ", 2000)
	text := "define void @f() { ; } \" *\n" + far + "call void asm \"};\", \"\"() ;" + far + "{\n/* ; \" } */ %p = alloca { i8 }\nret void }\ndeclare void @g()\n"
	m := testkit.Parse(t, text)
	if m.Func("f").NumInstrs() != 3 || m.Func("g") == nil || m.Scope.TypedPointers() {
		t.Errorf("@f was read as\n%s", m.Func("f"))
	}
}
