package toolchain_test

import (
	"strings"
	"testing"

	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/testkit"
)

// LLVM 22 takes both spellings, so it can stand in for a later one.
func TestSizeLevelsBecomeAttributesWhereTheirPipelinesAreGone(t *testing.T) {
	m := testkit.Parse(t, "declare void @g()\ndefine void @f() {\n  call void @g()\n  ret void\n}\n")
	for _, c := range []struct {
		major                   int
		level, runs, attributes string
	}{{22, "Oz", "Oz", ""}, {23, "O3", "O3", ""}, {23, "Os", "O2", "optsize"}, {23, "Oz", "O2", "minsize optsize"}} {
		run := (&toolchain.Toolchain{Opt: testkit.Tool(t, "opt"), Major: c.major}).NewOptRun(m, "default<"+c.level+">")
		text, err := run.Output(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		attributes := testkit.Parse(t, text).Func("f").Attrs().Without(func(name string) bool { return !strings.HasSuffix(name, "size") })
		if passes := run.Command().Args[2]; passes != "-passes=default<"+c.runs+">" || string(attributes) != c.attributes {
			t.Errorf("LLVM %d runs %s as %s, with %q", c.major, c.level, passes, attributes)
		}
	}
}
