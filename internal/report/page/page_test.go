package page

import (
	"bytes"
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
	"weighbridge/internal/report/page/browsertest"
	"weighbridge/internal/testkit"
)

const hostile = `</script><b>`

// ladder returns a function of n branches in a row, each of which claims the given weights.
func ladder(t *testing.T, n int, condition, weights string) *ir.Function {
	var text strings.Builder
	fmt.Fprintf(&text, "define void @%s(i1 %%%s) {\n", ir.Quote(hostile), condition)
	for i := range n {
		fmt.Fprintf(&text, "b%d:\n  br i1 %%%s, label %%b%d, label %%%s, !prof !0\n", i, condition, i+1, ir.Quote(hostile))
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
	evidence := &finding.Evidence{Before: ladder(t, n, "c", "i32 4, i32 0"), After: ladder(t, n, "c", "i32 1, i32 3"), BeforeCounts: counts, AfterCounts: counts}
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
		f.Cause, f.Shape = "cause-"+f.Pass, hostile
		r.Findings = append(r.Findings, f)
		r.Steps = append(r.Steps, finding.StepSummary{Step: i + 1, Pass: f.Pass, Pipeline: hostile, Function: hostile, Off: i + 1})
	}
	return r
}

type browser = browsertest.Browser

// open writes a page, opens it from the disk, and returns its address and size.
func open(b browser, r *finding.Report, options Options) (address string, size int) {
	b.Helper()
	var page bytes.Buffer
	if err := Write(&page, r, options); err != nil {
		b.Fatal(err)
	}
	address = "file://" + testkit.WriteFile(b.T, "report.html", page.String())
	b.Open(address)
	return address, page.Len()
}

func expectChosen(b browser, id string) {
	b.Helper()
	b.Expect(`document.getElementById("detail").dataset.id`, id)
}

// expectColumn waits until the cells that a selector finds have these texts, joined by commas.
func expectColumn(b browser, selector, want string) {
	b.Helper()
	b.Expect("[...document.querySelectorAll("+strconv.Quote(selector)+")].map(cell => cell.textContent)", want)
}

func row(table string, n int) string { return fmt.Sprintf("#%s tbody tr:nth-child(%d)", table, n) }

// choose picks from a menu by typing the start of an option.
func choose(b browser, menu, keys string) {
	b.Helper()
	b.Do(chromedp.Focus("[name=" + menu + "]"))
	b.Press(keys)
}

func TestInChromium(t *testing.T) {
	b := browsertest.Start(t)
	b.Subtest("names stay text", namesStayText)
	b.Subtest("keyboard", keyboard)
	b.Subtest("light and dark", lightAndDark)
	b.Subtest("title", titles)
	b.Subtest("baseline", newFindings)
	b.Subtest("size", size)
	b.Subtest("back and forward", backAndForward)
	b.Subtest("unknown address", unknownAddress)
	b.Subtest("search", search)
	b.Subtest("worst bugs", worstBugs)
	b.Subtest("narrow window", narrowWindow)
	b.Subtest("difference", difference)
	b.Subtest("whole names", wholeNames)
	b.Subtest("inherited", inherited)
	b.Subtest("evidence", evidence)
	b.Subtest("from a cause to a finding", fromCauseToFinding)
	b.Subtest("sites and kinds that the page does not know", newSitesAndKinds)
	b.Subtest("what a build's findings cost", buildCosts)
	b.Subtest("no findings", func(b browser) {
		open(b, &finding.Report{}, Options{})
		b.ExpectText("#detail", "No step put a site off")
	})
}

func namesStayText(b browser) {
	r := sample(b.T, 2)
	r.Findings[0].Formula, r.Findings[0].Rules, r.Findings[0].File = []string{hostile, hostile}, []string{hostile}, hostile
	open(b, r, Options{Inputs: []string{hostile}, ReduceCommand: func(f *finding.Finding) string { return "reduce " + hostile + f.ID }})
	expectChosen(b, "f0")
	for _, selector := range []string{"h1", ".note", "#groups", "#findings", "#detail h2", ".arms", "#formula", "#reduce", ".cfg", ".diff"} {
		b.ExpectText(selector, hostile)
	}
	b.ExpectText(".pictures > :first-child", "claimed 100%measured 100%")
	b.ExpectText(".pictures > :last-child", "claimed 25.0% ✗measured 100%")
	b.ExpectText("#detail", "derivable as 4:0")
	b.Expect(`document.querySelectorAll("b").length`, "0")
	b.Expect(`performance.getEntriesByType("resource").length`, "0")
}

func keyboard(b browser) {
	open(b, sample(b.T, 9), Options{})
	expectChosen(b, "f0")
	b.Press("j")
	expectChosen(b, "f3")
	b.Press(kb.End + kb.ArrowUp)
	expectChosen(b, "f7")
	b.Press(kb.Enter)
	b.Expect("document.activeElement.id", "detail")
	b.Press(kb.Escape + "/" + kb.Backspace + "%b5") // chromedp types the slash even though its keydown was cancelled
	expectChosen(b, "f5")
	b.ExpectText("#shown", "1 of 9")
	b.Press(kb.Tab + kb.Tab + kb.Enter) // past a menu, to Clear
	b.ExpectText("#shown", "9 of 9")

	b.Do(chromedp.Focus("#findings th:nth-child(4) button"))
	b.Press(kb.Enter + kb.Tab + kb.Tab + kb.Home) // sort by step, last first
	expectChosen(b, "f8")

	b.Do(chromedp.Focus(row("groups", 1)))
	b.Press(kb.ArrowDown)
	b.ExpectText("#shown", "6 of 9")
	b.Press(kb.Enter)
	b.ExpectText("#shown", "9 of 9")

	b.Click("#by-step")
	b.Do(chromedp.Focus("#chart"))
	b.Press(kb.Home + kb.ArrowRight + kb.ArrowRight + kb.Enter)
	expectChosen(b, "f1")
	b.ExpectText("#reading", "Step 2, gvn")
}

func lightAndDark(b browser) {
	const light, dark = "rgb(255, 255, 255)", "rgb(21, 24, 29)"
	const background = `getComputedStyle(document.body).backgroundColor`
	address, _ := open(b, sample(b.T, 1), Options{})
	for _, scheme := range [][2]string{{"dark", dark}, {"light", light}} {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme[0]}}
		if _, err := chromedp.Call(b.Tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
			b.Fatal(err)
		}
		b.Expect(background, scheme[1])
		b.Expect(`getComputedStyle(document.querySelector(".cfg .label rect")).fill`, scheme[1])
	}
	b.Click("#theme")
	b.Expect(background, dark)
	b.Open(address)
	expectChosen(b, "f0")
	b.Expect(background, dark)
}

func titles(b browser) {
	open(b, &finding.Report{Pipeline: "default<O2>"}, Options{Inputs: []string{"-"}})
	b.Expect("document.title", "standard input · default<O2> · weighbridge")
	open(b, &finding.Report{}, Options{Inputs: []string{"a.c", "b.c", "c.c", "d.c"}})
	b.ExpectText("h1", "a.c and 3 more")
}

func newFindings(b browser) {
	r := sample(b.T, 3)
	known := baseline.Of([]*finding.Finding{r.Findings[0], {Pass: "licm", Function: hostile, Kind: finding.Wrong}})
	open(b, r, Options{Baseline: known.Compare(r.Findings)})
	b.Click("[name=new]")
	b.ExpectText("#shown", "2 of 3")
	b.Click("#by-gone")
	b.ExpectText("#groups", "licm"+hostile)
}

func size(b browser) {
	const findings = 20_000
	r := sample(b.T, 30)
	for i := len(r.Findings); i < findings; i++ {
		f := *r.Findings[i%30]
		f.ID, f.File, f.Misplaced, f.Evidence = "f"+strconv.Itoa(i), fmt.Sprintf("dir/%d.ll", i/20), 0, nil
		r.Findings = append(r.Findings, &f)
	}
	address, size := open(b, r, Options{})
	if size > DefaultSize {
		b.Errorf("the page has %d bytes", size)
	}
	b.ExpectText(".diff .site", "weights 1:3")
	b.Open(address + "#f19999?by=file")
	expectChosen(b, "f19999")
	b.ExpectText(".arms", "25.00%")
	b.ExpectText("#findings [aria-current=true]", "dir/999.ll")
	b.Expect(`document.querySelectorAll(".table tbody tr").length`, "200")
	b.Do(chromedp.Focus("#search"))
	b.Press("/512.")
	b.ExpectText("#shown", "20 of 20,000")
}

func TestTheLeastFindingsLoseTheirPicturesToKeepThePageSmall(t *testing.T) {
	const limit = 450_000
	var page bytes.Buffer
	if err := Write(&page, sample(t, 1500), Options{Size: limit}); err != nil || page.Len() > limit {
		t.Errorf("the page has %d bytes: %v", page.Len(), err)
	}
}
