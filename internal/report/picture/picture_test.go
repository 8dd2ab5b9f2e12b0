package picture

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

type fataler interface{ Fatal(...any) }

func parse(t fataler, text string) *ir.Function {
	m, err := ir.Parse("test.ll", text)
	if err == nil {
		err = m.LoadAll()
	}
	if err != nil {
		t.Fatal(err)
	}
	return m.Funcs()[0]
}

// texts reads a picture as XML and returns its lines of text.
func texts(t fataler, svg string) []string {
	var doc struct {
		Texts []string `xml:"g>text"`
	}
	if err := xml.Unmarshal([]byte(svg), &doc); err != nil {
		t.Fatal(err, svg)
	}
	return doc.Texts
}

func TestSharesAndNames(t *testing.T) {
	f := parse(t, `define i32 @f(i1 %c) !prof !0 {
entry:
  %s = select i1 %c, i32 1, i32 2, !prof !2
  br i1 %c, label %"</text><b>&", label %exit, !prof !1
"</text><b>&":
  br label %exit
exit:
  ret i32 %s
}
!0 = !{!"function_entry_count", i64 12}
!1 = !{!"branch_weights", i32 300, i32 250}
!2 = !{!"unknown", !"test"}
`)
	view := View{Blocks: 9, Off: map[*ir.Instr]bool{f.Blocks[0].Term(): true}}
	got := strings.Join(texts(t, New(f, profile.Counts{12, 1, 11, 1, 11}, true).Standalone(view)), "|")
	for _, want := range []string{
		"true|claimed 54.5% ✗|measured 8.3%", "false|claimed 45.5% ✗|measured 91.7%", `%"</text><b>&"`,
		"entries claimed 12|entries measured 12", "%s = select, true:|unknown|measured 8.3%",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in %s", want, got)
		}
	}
	if svg := New(f, nil, false).Inline(view); strings.Contains(svg, "measured") || strings.Contains(svg, "never ran") {
		t.Errorf("a picture without a run speaks of one: %s", svg)
	}
}

func TestLargeSwitchShowsItsHottestCase(t *testing.T) {
	const cases = 50_000
	var table, blocks strings.Builder
	for i := range cases {
		fmt.Fprintf(&table, "i32 %d, label %%b%[1]d\n", i)
		fmt.Fprintf(&blocks, "b%d:\n br label %%end\n", i)
	}
	f := parse(t, "define void @f(i32 %x) {\nentry:\n switch i32 %x, label %end [\n"+table.String()+"]\n"+blocks.String()+"end:\n ret void\n}")
	counts := make(profile.Counts, cases+2)
	counts[0], counts[2+31337] = 5, 5
	got := texts(t, New(f, counts, true).Inline(View{Focus: f.Blocks[0], Blocks: 6}))
	if !slices.Contains(got, "case 31337") || !slices.Contains(got, "49996 other blocks") || len(got) > 60 {
		t.Errorf("the picture has %q", got)
	}
}

func TestNothingOverlaps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(2, 20).Draw(t, "blocks")
		text := "define void @f(i1 %c) {\n"
		for i := range n {
			target := rapid.IntRange(1, n-1)
			forms := []string{"ret void", "br label %b{0}", "br i1 %c, label %b{0}, label %b{1}"}
			text += fmt.Sprintf("b%d:\n", i) + strings.NewReplacer(
				"{0}", fmt.Sprint(target.Draw(t, "to")), "{1}", fmt.Sprint(target.Draw(t, "to")),
			).Replace(rapid.SampledFrom(forms).Draw(t, "form")) + "\n"
		}
		f := parse(t, text+"}")
		view := View{Focus: rapid.SampledFrom(f.Blocks).Draw(t, "focus"), Blocks: rapid.IntRange(1, 20).Draw(t, "limit")}
		d := New(f, nil, true).draw(view)
		boxes := slices.Concat(d.rows...)
		for i, a := range boxes {
			if a.x-a.width/2 < 0 || a.x+a.width/2 > d.width || a.y+a.height > d.height {
				t.Fatalf("%+v lies outside %d by %d", a, d.width, d.height)
			}
			for _, b := range boxes[:i] {
				if 2*max(a.x-b.x, b.x-a.x) < a.width+b.width && a.y < b.y+b.height && b.y < a.y+a.height {
					t.Fatalf("%+v overlaps %+v", a, b)
				}
			}
		}
		if !slices.Contains(texts(t, d.svg("", "")), "%"+view.Focus.Name) {
			t.Fatal("the focus is not shown")
		}
	})
}
