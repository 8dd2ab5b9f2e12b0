package page

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/report/baseline"
	"weighbridge/internal/testkit"
)

const hostile = `</script><b>`

// ladder returns a function of n branches in a row, each of which claims the given weights.
func ladder(t *testing.T, n int, weights string) *ir.Function {
	var text strings.Builder
	fmt.Fprintf(&text, "define void @%s(i1 %%c) {\n", ir.Quote(hostile))
	for i := range n {
		fmt.Fprintf(&text, "b%d:\n  br i1 %%c, label %%b%d, label %%%s, !prof !0\n", i, i+1, ir.Quote(hostile))
	}
	fmt.Fprintf(&text, "b%d:\n  ret void\n%s:\n  ret void\n}\n!0 = !{!\"branch_weights\", %s}\n", n, ir.Quote(hostile), weights)
	return testkit.Parse(t, text.String()).Func(hostile)
}

// sample has n findings, named by number, each misplacing less than the one before. Every third is derivable.
func sample(t *testing.T, n int) *finding.Report {
	counts := profile.Counts{4}
	for range n {
		counts = append(counts, 4, 0)
	}
	evidence := &finding.Evidence{Before: ladder(t, n, "i32 4, i32 0"), After: ladder(t, n, "i32 1, i32 3"), BeforeCounts: counts, AfterCounts: counts}
	r := &finding.Report{Optimizer: hostile, Pipeline: hostile, Engine: "interp", Tolerance: 0.05, Notes: []string{hostile}}
	for i := range n {
		f := &finding.Finding{
			ID: "f" + strconv.Itoa(i), Step: i + 1, Pass: "gvn", Function: hostile, Block: "b" + strconv.Itoa(i), Site: profile.Branch,
			Kind: finding.Wrong, Verdict: finding.Undetermined, Claimed: []uint64{1, 3}, Measured: []uint64{4, 0}, Misplaced: float64(n - i),
			Because: hostile, Text: hostile, Arms: []string{hostile, hostile}, Source: &finding.Source{File: hostile, Line: 1}, Evidence: evidence,
		}
		if i%3 == 0 {
			f.Pass, f.Verdict, f.Derived = "loop-rotate", finding.Derivable, []uint64{4, 0}
		}
		r.Findings = append(r.Findings, f)
		r.Steps = append(r.Steps, finding.StepSummary{Step: i + 1, Pass: f.Pass, Pipeline: hostile, Function: hostile, Off: i + 1})
	}
	return r
}

func TestInChromium(t *testing.T) {
	b := startBrowser(t)
	b.run("names stay text", namesStayText)
	b.run("keyboard", keyboard)
	b.run("light and dark", lightAndDark)
	b.run("baseline", newFindings)
	b.run("size", size)
	b.run("no findings", func(b browser) {
		b.open(&finding.Report{}, Options{})
		b.expectText("#detail", "No step put a site off")
	})
}

func namesStayText(b browser) {
	b.open(sample(b.T, 2), Options{Title: hostile, ReduceCommand: func(f *finding.Finding) string { return "reduce " + hostile + f.ID }})
	b.expectChosen("f0")
	for _, selector := range []string{"h1", ".note", "#reading", "#findings", "#detail h2", ".arms", ".command", ".cfg", ".diff"} {
		b.expectText(selector, hostile)
	}
	b.expectText(".pictures > :first-child", "claimed 100%measured 100%")
	b.expectText(".pictures > :last-child", "claimed 25.0% ✗measured 100%")
	b.expectText(".diff .site.added", "weights 1:3")
	b.expectText("#detail", "derivable as 4:0")
	b.expect(`document.querySelectorAll("b").length`, "0")
	b.expect(`performance.getEntriesByType("resource").length`, "0")
}

func keyboard(b browser) {
	address, _ := b.open(sample(b.T, 9), Options{})
	b.expectChosen("f0")
	b.press("j")
	b.expectChosen("f3")
	b.press(kb.End + kb.ArrowUp)
	b.expectChosen("f7")
	b.press(kb.Enter)
	b.expect("document.activeElement.id", "detail")
	b.press(kb.Escape + "/" + kb.Backspace + "b5") // chromedp types the slash even though its keydown was cancelled
	b.expectChosen("f5")
	b.expectText("#shown", "1 of 9")

	b.press(strings.Repeat(kb.Tab, 4) + kb.Enter) // past three menus, to Clear
	b.expectText("#shown", "9 of 9")
	b.press(strings.Repeat(kb.Tab, 4) + kb.Enter + kb.Tab + kb.Tab + kb.Home) // sort by step, last first
	b.expectChosen("f8")

	b.do(chromedp.Focus("#chart"))
	b.press(kb.Home + kb.ArrowRight + kb.ArrowRight + kb.Enter)
	b.expectChosen("f1")
	b.expectText("#reading", "Step 2, gvn")
	b.press(kb.Enter)
	b.do(chromedp.Focus(`#passes tr[tabindex="0"]`))
	b.press(kb.ArrowDown + kb.Enter)
	b.expectText("#shown", "3 of 9")

	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address+"#f4"))
	b.expectChosen("f4")
}

func lightAndDark(b browser) {
	const light, dark = "rgb(255, 255, 255)", "rgb(21, 24, 29)"
	const background = `getComputedStyle(document.body).backgroundColor`
	b.open(sample(b.T, 1), Options{})
	for scheme, want := range map[string]string{"light": light, "dark": dark} {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
			b.Fatal(err)
		}
		b.expect(background, want)
		b.expect(`getComputedStyle(document.querySelector(".cfg .label rect")).fill`, want)
	}
	before, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](background))
	b.press(kb.Tab + kb.Tab + kb.Enter)
	b.expect(background, map[string]string{light: dark, dark: light}[before])
}

func newFindings(b browser) {
	r := sample(b.T, 3)
	known := baseline.Of([]*finding.Finding{r.Findings[0], {Pass: "licm", Function: hostile, Kind: finding.Wrong}})
	b.open(r, Options{Baseline: known.Compare(r.Findings)})
	b.do(chromedp.Focus("#only-new"))
	b.press(" ")
	b.expectText("#shown", "2 of 3")
	b.expectText("#removed", "licm"+hostile)
}

func size(b browser) {
	const findings, limit = 1500, 450_000
	address, size := b.open(sample(b.T, findings), Options{Size: limit})
	if size > limit {
		b.Errorf("the page has %d bytes", size)
	}
	b.expect(`document.querySelectorAll("#findings tbody tr").length`, "200")
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address+"#f1499"))
	b.expectChosen("f1499")
	b.expectText(".arms", "25.00%")
}
