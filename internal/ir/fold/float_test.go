package fold_test

import (
	"fmt"
	"strings"
	"testing"

	"weighbridge/internal/ir"
	"weighbridge/internal/ir/fold"
	"weighbridge/internal/testkit"
)

func TestFloatComparisonsFoldAsInLLVM(t *testing.T) {
	var text strings.Builder
	numbers := []string{"0.0", "-0.0", "1.5", "0x7FF0000000000000", "0x7FF8000000000000"}
	for pred := range strings.FieldsSeq("false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true") {
		for i := range 2 * len(numbers) * len(numbers) {
			fmt.Fprintf(&text, "define i1 @%s%d() {\n %%c = fcmp %[1]s %[3]s %s, %s\n ret i1 %%c\n}\n",
				pred, i, []string{"float", "double"}[i%2], numbers[i/2%len(numbers)], numbers[i/2/len(numbers)])
		}
	}
	folded := testkit.Parse(t, testkit.Opt(t, testkit.WriteFile(t, "in.ll", text.String()), "instsimplify"))
	for _, f := range testkit.Parse(t, text.String()).Funcs() {
		cmp := f.Blocks[0].Instrs[0]
		if got, want := fold.Simplify(cmp), folded.Func(f.Name).Blocks[0].Term().Args[0]; !ir.SameValue(got, want) {
			t.Errorf("%s is not %s", cmp, ir.Ref(want))
		}
	}
}
