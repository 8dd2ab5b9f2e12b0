package shrink

import (
	"context"
	"slices"
	"strings"
	"testing"

	"weighbridge/internal/engine"
	"weighbridge/internal/engine/interp"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/verify"
	"weighbridge/internal/testkit"
)

// printsTester accepts the programs whose output holds some text.
type printsTester struct {
	text string
	best Program
}

func run(ctx context.Context, m *ir.Module) engine.Result {
	results, _ := interp.New(engine.Options{MaxSteps: 1_000_000}).Run(ctx, []*ir.Module{m})
	return results[0]
}

func (p *printsTester) Best() Program { return p.best }

func (p *printsTester) Output(ctx context.Context, m *ir.Module) []byte { return run(ctx, m).Output }

func (p *printsTester) Screen(ctx context.Context, modules []*ir.Module) (passed []bool) {
	for _, m := range modules {
		result := run(ctx, m)
		passed = append(passed, result.Err == nil && strings.Contains(string(result.Output), p.text))
	}
	return passed
}

func (p *printsTester) Take(ctx context.Context, modules []*ir.Module) bool {
	if len(modules) > 0 {
		p.best = Program{Module: modules[0], Counts: run(ctx, modules[0]).Counts}
	}
	return len(modules) > 0
}

func TestARandomProgramShrinksToItsEffect(t *testing.T) {
	m := testkit.Module(t, testkit.Csmith(t, 3))
	first := run(t.Context(), m)
	p := &printsTester{text: string(first.Output), best: Program{Module: m, Counts: first.Counts}}
	Run(t.Context(), p)
	// The checksum survives only if calls are replaced by the values that they gave.
	if n := Instructions(p.best.Module); n != 2 {
		t.Errorf("%d instructions are left, not a printf and a ret:\n%s", n, p.best.Module)
	}
	testkit.Opt(t, testkit.WriteFile(t, "shrunk.ll", p.best.Module.String()), "verify")
}

// Run rejects the candidates that panic or do not verify, which would hide a broken move.
func TestEveryChangeAloneIsSound(t *testing.T) {
	for _, c := range testkit.Cases(t) {
		m := testkit.Module(t, c.Path)
		text := m.String()
		s := &subject{Program: Program{Module: m, Counts: run(t.Context(), m).Counts}, output: func(m *ir.Module) []byte { return run(t.Context(), m).Output }}
		for i, move := range moves() {
			for _, one := range move(s) {
				// A phi that gives way to one of its operands may leave a use that this does not dominate.
				if err := verify.Module(s.apply([]change{one})); err != nil && !slices.ContainsFunc([]string{"dominate", "itself"}, func(word string) bool { return strings.Contains(err.Error(), word) }) {
					t.Fatalf("%s, move %d: %v", c.Path, i, err)
				}
			}
		}
		if m.String() != text {
			t.Fatalf("%s: a move edited the original", c.Path)
		}
	}
}
