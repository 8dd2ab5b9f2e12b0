package record

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
	"weighbridge/internal/testkit"
)

func instrAt(t *testing.T, m *ir.Module, function string, index int32) *ir.Instr {
	t.Helper()
	if f := definition(m, function); f != nil {
		if in := f.InstrAt(int(index)); in != nil {
			return in
		}
	}
	t.Fatalf("an origin names instruction %d of @%s, and there is none", index, function)
	return nil
}

func TestOriginsOfAWholePipeline(t *testing.T) {
	debug := compiled(t, newest, "-g")
	for _, m := range []*ir.Module{testkit.Module(t, testkit.Csmith(t, 7)), debug} {
		steps, _ := record(t, optimizer(t, newest, Plugin), m, step.Request{Pipeline: "default<O2>"})
		made, traced := 0, 0
		for _, s := range steps {
			for _, change := range s.Changes {
				if change.After == nil {
					continue
				}
				checkOrigins(t, s, change)
				for _, site := range profile.Sites(change.After)[1:] {
					if origin := change.Origins.At(site.Instr.Index); !origin.Same && s.Pass != "loop-vectorize" {
						made, traced = made+1, traced+min(len(origin.Func), 1)
					}
				}
			}
		}
		if made < 10 || traced*100 < made*95 {
			t.Errorf("%s: %d of %d new sites have an origin", m.File, traced, made)
		}
	}
}

func checkOrigins(t *testing.T, s *step.Step, change step.Change) {
	t.Helper()
	if change.Origins.Len() != change.After.NumInstrs() {
		t.Fatalf("%s: %d origins for %d instructions", describe(s), change.Origins.Len(), change.After.NumInstrs())
	}
	kept := map[*ir.Instr]bool{}
	for in := range change.After.Instrs() {
		origin := change.Origins.At(in.Index)
		if origin.Func == "" {
			continue
		}
		from := instrAt(t, s.Before, origin.Func, origin.Index)
		if origin.Same && (kept[from] || from.Op != in.Op) {
			t.Fatalf("%s: `%v` is not the same as `%v`", describe(s), in, from)
		}
		kept[from] = kept[from] || origin.Same
		inside := change.After.Name
		for _, call := range origin.Via {
			if call.Func != inside {
				t.Fatalf("%s: the calls %v of `%v` do not form a chain", describe(s), origin.Via, in)
			}
			inside = instrAt(t, s.Before, call.Func, call.Index).CalleeName()
		}
		if s.Pass == "inline" && inside != origin.Func {
			t.Fatalf("%s: `%v` is from @%s, but its calls lead to @%s", describe(s), in, origin.Func, inside)
		}
	}
}

// siteOrigins describes where each site of a function came from in a pipeline's last step.
func siteOrigins(t *testing.T, release, text, pipeline, function string) []string {
	t.Helper()
	steps, _ := record(t, optimizer(t, release, Plugin), testkit.Parse(t, text), step.Request{Pipeline: pipeline})
	var lines []string
	for _, s := range steps {
		for _, change := range s.Changes {
			if change.After == nil || change.After.Name != function {
				continue
			}
			lines = nil
			for _, site := range profile.Sites(change.After)[1:] {
				origin := change.Origins.At(site.Instr.Index)
				from := instrAt(t, s.Before, origin.Func, origin.Index)
				line := fmt.Sprintf("%s from %v in %s, same %v", site.Kind, from.Op, from.Block.Name, origin.Same)
				for _, call := range origin.Via {
					line += ", via " + instrAt(t, s.Before, call.Func, call.Index).Name
				}
				lines = append(lines, line)
			}
		}
	}
	return lines
}

func TestOriginsOfKnownRewrites(t *testing.T) {
	const module = `
declare void @work()
define i32 @pick(i1 %c, i32 %x) {
test:
  br i1 %c, label %yes, label %join
yes:
  %more = add i32 %x, 1
  br label %join
join:
  %r = phi i32 [ %more, %yes ], [ 0, %test ]
  ret i32 %r
}
define i32 @middle(i1 %c) alwaysinline {
  %inner = call i32 @pick(i1 %c, i32 2) alwaysinline
  ret i32 %inner
}
define void @count(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %go = icmp slt i32 %i, %n
  br i1 %go, label %body, label %done
body:
  call void @work()
  %next = add i32 %i, 1
  br label %head
done:
  ret void
}
define i32 @twice(i1 %a, i1 %b) {
  %first = call i32 @pick(i1 %a, i32 1)
  %second = call i32 @pick(i1 %b, i32 %first)
  ret i32 %second
}`
	for _, c := range []struct{ pipeline, function, want string }{
		{"simplifycfg", "pick", "select from br in test, same false"},
		{"loop-rotate", "count", "branch from br in head, same false; branch from br in head, same true"},
		{"inline", "twice", "branch from br in test, same false, via first; branch from br in test, same false, via second"},
	} {
		for _, release := range []string{newest, older} {
			if got := strings.Join(siteOrigins(t, release, module, c.pipeline, c.function), "; "); got != c.want {
				t.Errorf("LLVM %s, %s: got %s", release, c.pipeline, got)
			}
		}
	}
	// With callers first, one step inlines a call and then the call that it brought along.
	nested := "define i32 @outer(i1 %c) {\n  %top = call i32 @middle(i1 %c)\n  ret i32 %top\n}" + module
	want := []string{"branch from br in test, same false, via top, via inner"}
	if got := siteOrigins(t, newest, nested, "always-inline", "outer"); !slices.Equal(got, want) {
		t.Errorf("nested inlining: got %v", got)
	}
}
