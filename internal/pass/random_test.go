package pass_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"weighbridge/internal/ir"
	"weighbridge/internal/pass/edit"
	"weighbridge/internal/profile"
	"weighbridge/internal/testkit"
)

const variables = 3

// program draws a function with any control flow, irreducible too, and a main that calls it 40 times.
// Each block has a phi for each variable. Edges lead backward only while there is fuel.
type program struct {
	t      *rapid.T
	bodies []string
	edges  [][][variables + 1]string // into each block: the source, then each variable's value
}

const driver = `
@hash = global i32 0
@cell = global i32 0
@fuel = global i32 0
@mode = internal global i32 2
@format = constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
define i32 @main() {
entry:
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 25, ptr @fuel
  %a = urem i32 %k, 5
  %b = udiv i32 %k, 9
  %r = call i32 @f(i32 %a, i32 %b)
  %h = load i32, ptr @hash
  %sum = add i32 %r, %h
  call i32 (ptr, ...) @printf(ptr @format, i32 %sum)
  %next = add i32 %k, 1
  %more = icmp ult i32 %next, 40
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}
`

func drawProgram(t *rapid.T) string {
	n := rapid.IntRange(2, 14).Draw(t, "blocks")
	p := &program{t: t, edges: make([][][variables + 1]string, n)}
	p.edges[0] = append(p.edges[0], [...]string{"entry", "%a", "%b", "0"})
	for b := range n {
		p.bodies = append(p.bodies, p.block(b, n))
	}
	var text strings.Builder
	text.WriteString(driver + "define i32 @f(i32 %a, i32 %b) {\nentry:\n  br label %b0\n")
	for b, body := range p.bodies {
		fmt.Fprintf(&text, "b%d:\n", b)
		for v := range variables {
			var inputs []string
			for _, edge := range p.edges[b] {
				inputs = append(inputs, fmt.Sprintf("[ %s, %%%s ]", edge[v+1], edge[0]))
			}
			fmt.Fprintf(&text, "  %%v%d.%d = phi i32 %s\n", v, b, strings.Join(inputs, ", "))
		}
		text.WriteString(body)
	}
	return text.String() + "}\n"
}

func (p *program) upTo(n int) int { return rapid.IntRange(0, n).Draw(p.t, "choice") }

func (p *program) block(b, n int) string {
	var text strings.Builder
	values, made := [variables]string{}, 0
	for v := range values {
		values[v] = fmt.Sprintf("%%v%d.%d", v, b)
	}
	emit := func(format string, args ...any) string {
		made++
		name := fmt.Sprintf("%%t%d.%d", b, made)
		fmt.Fprintf(&text, "  "+name[:1]+name+" = "+format+"\n", args...)
		return name
	}
	operand := func() string { return append(values[:], "0", "1", "3")[p.upTo(variables+2)] }
	condition := func() string {
		return emit("icmp %s i32 %s, %s", []string{"eq", "ne", "slt", "ugt", "sge", "ule"}[p.upTo(5)], values[p.upTo(variables-1)], operand())
	}
	for range p.upTo(3) {
		switch v := &values[p.upTo(variables-1)]; p.upTo(7) {
		case 0:
			*v = emit("%s i32 %s, %s", []string{"add", "sub", "xor", "and"}[p.upTo(3)], *v, operand())
		case 1:
			*v = fmt.Sprint(p.upTo(3))
		case 2:
			*v = emit("select i1 %s, i32 %s, i32 %s", condition(), operand(), operand())
		case 3:
			*v = emit("load i32, ptr @%s", []string{"cell", "mode"}[p.upTo(1)])
		case 4:
			fmt.Fprintf(&text, "  store i32 %s, ptr @cell\n", operand())
		case 5:
			fmt.Fprintf(&text, "  store i32 %d, ptr @mode\n", 2+p.upTo(1))
		default:
			fmt.Fprintf(&text, "  store i32 %s, ptr @hash\n", emit("add i32 %s, %s", emit("mul i32 %s, 31", emit("load i32, ptr @hash")), *v))
		}
	}
	edge := func(to int) string {
		p.edges[to] = append(p.edges[to], [...]string{fmt.Sprint("b", b), values[0], values[1], values[2]})
		return fmt.Sprintf("label %%b%d", to)
	}
	onward := func() string { return edge(b + 1 + p.upTo(n-b-2)) }
	switch kind := p.upTo(5); {
	case b == n-1:
		fmt.Fprintf(&text, "  ret i32 %s\n", emit("xor i32 %s, %s", values[0], emit("mul i32 %s, %s", values[1], values[2])))
	case kind == 0:
		fmt.Fprintf(&text, "  br %s\n", edge(b+1))
	case kind == 1:
		fmt.Fprintf(&text, "  switch i32 %s, %s [ i32 0, %s i32 1, %s ]\n", values[p.upTo(variables-1)], edge(b+1), onward(), onward())
	case kind <= 3:
		fmt.Fprintf(&text, "  br i1 %s, %s, %s\n", condition(), edge(b+1), onward())
	default:
		fuel := emit("sub i32 %s, 1", emit("load i32, ptr @fuel"))
		fmt.Fprintf(&text, "  store i32 %s, ptr @fuel\n", fuel)
		again := emit("and i1 %s, %s", emit("icmp sgt i32 %s, 0", fuel), condition())
		fmt.Fprintf(&text, "  br i1 %s, label %%back%d, %s\nback%[2]d:\n  store volatile i32 0, ptr @cell\n", again, b, edge(b+1))
		to := p.upTo(b)
		fmt.Fprintf(&text, "  br %s\n", edge(to))
		p.edges[to][len(p.edges[to])-1][0] = fmt.Sprint("back", b)
	}
	return text.String()
}

// tidied removes the phis that @f does not need, so that values live across blocks.
func tidied(m *ir.Module) *ir.Module {
	e := edit.New(m.Func("f"), nil)
	e.Tidy()
	fork := m.Fork()
	fork.SetFunc(e.Finish().After)
	return fork
}

func TestPassesKeepBehaviourAndFlowOnRandomControlFlow(t *testing.T) {
	pipelines := []string{"loop-simplify,lcssa", "loop-rotate", "jump-threading", "globalopt,jump-threading,loop-rotate,jump-threading,loop-rotate"}
	rapid.Check(t, func(rt *rapid.T) {
		m := testkit.Parse(t, drawProgram(rt))
		want := interpret(rt, m)
		if rapid.Bool().Draw(rt, "tidy") {
			m = tidied(m)
		}
		m = profile.Annotate(m, interpret(rt, m).Counts)
		for i, pipeline := range pipelines {
			after := optimize(rt, m, pipeline)
			got := interpret(rt, after)
			if got.Behavior != want.Behavior {
				rt.Fatalf("%s changed the output of\n%s\ninto that of\n%s", pipeline, m.Func("f"), after.Func("f"))
			}
			// Only a copied select leaves threading anything to guess.
			if pipeline == "jump-threading" && len(weights(m.Func("f"), profile.Select)) == 0 && sitesOff(rt, after) > 0 {
				rt.Fatalf("threading\n%s\nleft sites off in\n%s", m.Func("f"), after.Func("f"))
			}
			if i < len(pipelines)-1 {
				requireSameEffects(rt, m.Func("f"), after.Func("f"))
			}
		}
	})
}
