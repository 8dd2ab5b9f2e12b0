package record

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"weighbridge/internal/ir"
	"weighbridge/internal/step"
	"weighbridge/internal/testkit"
)

// spellOut gives each instruction's text, its line, and the places of the instructions and blocks that it refers to.
func spellOut(f *ir.Function) (lines []string) {
	for in := range f.Instrs() {
		line := fmt.Sprint(in.Index, in.Block.Index, f.Line(in), in, "|", f.TextOf(in), "|", in.Meta, len(in.DebugRecords()))
		operands := slices.Clone(in.Args)
		for _, record := range in.DebugRecords() {
			operands = append(operands, record.Values...)
		}
		for _, operand := range operands {
			switch v := operand.(type) {
			case *ir.Instr:
				line += fmt.Sprint(" ", v.Index, v.Block != nil && v.Block.Func == f)
			case *ir.Param:
				line += fmt.Sprint(" ", v == f.Params[v.Index])
			}
		}
		for _, b := range in.Blocks {
			line += fmt.Sprint(" ", b.Index, b.Func == f)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestParsingLikeAnEarlierVersionChangesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	modules := []*ir.Module{
		testkit.Module(t, testkit.Csmith(t, 5)), compiled(t, newest, "-g"), compiled(t, newest, "-fdiscard-value-names"), testkit.Module(t, "internal/llvm/record/testdata/unnamed.ll"),
	}
	for _, m := range modules {
		steps, _ := record(t, optimizer(t, newest, Plugin), m, step.Request{Pipeline: "default<O2>"})
		for _, s := range steps {
			for _, change := range s.Changes {
				if change.After == nil || change.Before == nil {
					continue
				}
				right := change.LikenessTo(change.Before)
				shifted := ir.Likeness{Earlier: change.Before, Kept: []ir.Kept{{End: change.After.NumInstrs(), From: random.IntN(5) - 2}}}
				for _, like := range []ir.Likeness{right, shifted} {
					again, release, err := change.After.Unloaded().Parsed(like)
					if err != nil {
						t.Fatalf("%s: %v", describe(s), err)
					}
					got, want := spellOut(again), spellOut(change.After)
					for i := range want {
						if len(got) != len(want) || got[i] != want[i] {
							t.Fatalf("%s: got\n%s\nwant\n%s", describe(s), got[min(i, len(got)-1)], want[i])
						}
					}
					release()
				}
			}
		}
	}
}
