package page

// Each function here is a task that a reader does with the page. TestInChromium runs them.

import (
	"fmt"
	"strings"

	"weighbridge/internal/finding"
	"weighbridge/internal/profile"
	"weighbridge/internal/report/page/browsertest"
)

// expectInView waits until both ends of an element are on the screen, with nothing in front of them.
func expectInView(b browser, selector string) {
	b.Helper()
	b.Expect(`(e => (r => [[r.left + 2, r.top + 2], [r.right - 2, r.bottom - 2]].every(at => e.contains(document.elementFromPoint(...at))))(e.getBoundingClientRect()))(`+
		browsertest.Element(selector)+")", "true")
}

func backAndForward(b browser) {
	address, _ := open(b, sample(b.T, 9), Options{})
	expectView := func(id, show, search, shown string) {
		b.Helper()
		expectChosen(b, id)
		b.Expect(`["show", "q"].map(name => document.forms[0].elements[name].value)`, show+","+search)
		b.ExpectText("#shown", shown)
	}
	choose(b, "show", "B")
	b.Click(row("findings", 2))
	expectView("f3", "bugs", "", "3 of 9")
	b.Click("#clear")
	b.Click("#search")
	b.Press("gvn")
	b.Click(row("findings", 3))
	expectView("f4", "", "gvn", "6 of 9")
	b.Value("history.back()")
	expectView("f3", "bugs", "", "3 of 9")
	b.Value("history.forward()")
	expectView("f4", "", "gvn", "6 of 9")
	b.Open(address + b.Value("location.hash"))
	expectView("f4", "", "gvn", "6 of 9")
}

func unknownAddress(b browser) {
	address, _ := open(b, sample(b.T, 2), Options{})
	b.Open(address + "#gone%")
	b.ExpectText("#detail", "This report has no finding gone%")
	expectChosen(b, "")
	b.Value(`location.hash = "f1"`)
	expectChosen(b, "f1")
	b.Value(`location.hash = "f9?show=nonsense&by=nonsense&toString=1"`)
	b.ExpectText("#detail", "This report has no finding f9")
}

func search(b browser) {
	r := sample(b.T, 4)
	r.Findings[0].Source = &finding.Source{File: "src/a.c", Line: 140}
	r.Findings[1].Source = &finding.Source{File: "src/a.c", Line: 14, Column: 3}
	r.Findings[2].Site, r.Findings[2].Block, r.Findings[2].Instruction = profile.Select, "if.then", "spec"
	r.Findings[3].Function, r.Findings[3].Because = "_ZN3app3runEv", "it is a copy from @_Z1fi"
	open(b, r, Options{})
	for _, c := range [][2]string{{"a.c:14", "f1"}, {"a.c:140", "f0"}, {"a.c:14:3", "f1"}, {"%if.then", "f2"}, {"_ZN3app", "f3"}, {"spec", "f2"}, {"app::run", "f3"}} {
		b.Click("#clear")
		b.Click("#search")
		b.Press(c[0])
		b.ExpectText("#shown", "1 of 4")
		expectChosen(b, c[1])
	}
	b.ExpectText("#detail h2", "@app::run() %b3")
	b.ExpectText("#detail", "a copy from @f(int)")
}

func worstBugs(b browser) {
	r := sample(b.T, 6)
	r.Findings[2].Verdict = finding.Impossible
	r.Findings[4].Verdict, r.Findings[4].Step = finding.Impossible, 0
	r.Findings[5].Verdict, r.Findings[5].Waived = finding.Derivable, "it is folded"
	open(b, r, Options{})
	choose(b, "show", "B")
	expectColumn(b, "#findings td:first-child", "● derivable,▲ impossible,● derivable")
	expectColumn(b, "#findings td:last-child", "6,4,3")
}

func narrowWindow(b browser) {
	b.Resize(800, 700)
	open(b, sample(b.T, 40), Options{})
	b.Click(row("findings", 9))
	expectChosen(b, "f24")
	expectInView(b, "#detail h2")
	expectInView(b, ".diff .site")
	b.Click("#back")
	expectInView(b, row("findings", 9)+" td")
	b.Click(row("findings", 1)) // it was drawn while it was hidden
	expectInView(b, ".diff .site")
}

func difference(b browser) {
	r, long := sample(b.T, 60), strings.Repeat("long", 80)
	r.Findings[0].Evidence.After = ladder(b.T, 60, long, "i32 1, i32 3")
	open(b, r, Options{})
	for _, n := range []int{10, 4} {
		b.Resize(1440, 500+40*int64(n))
		b.Click(row("findings", n))
		expectChosen(b, fmt.Sprint("f", 3*(n-1)))
		b.ExpectText(".diff .site", fmt.Sprintf("label %%b%d,", 3*(n-1)+1))
		b.ExpectText(".diff .site .claim", "weights 1:3")
		expectInView(b, "#detail h2")
		expectInView(b, ".diff .site .claim")
		b.Value(`document.querySelector(".diff").scrollTop = 1e6`)
		b.Click("#jump")
		expectInView(b, ".diff .site .claim")
		b.Value(`document.querySelector(".diff").scrollTop = document.querySelector("#detail").scrollTop = 1e6`)
	}
}

func wholeNames(b browser) {
	r := sample(b.T, 2)
	f, long := r.Findings[0], strings.Repeat("long_name", 20)
	f.Function, f.Pass, f.File, f.Misplaced = long, "separate-const-offset-from-gep", long+".ll", 1.234e12
	open(b, r, Options{})
	for _, width := range []int64{1440, 1060, 400} {
		b.Resize(width, 900)
		for _, tab := range []string{"cause", "file", "symbol", "pass"} {
			b.Click("#by-" + tab)
			b.Expect(`[...document.querySelectorAll("html, .table .scroll, .table td")].filter(e => e.scrollWidth > e.clientWidth).length`, "0")
		}
	}
	b.ExpectText("#findings", "@"+long+" %b0")
	b.ExpectText("#groups", f.Pass)
}

func inherited(b browser) {
	r := sample(b.T, 3)
	r.Findings[2].Verdict, r.Findings[2].InheritedFrom = finding.Inherited, "f0"
	address, _ := open(b, r, Options{})
	b.Open(address + "#f2?show=inherited")
	b.ExpectText("#earlier", "loop-rotate (step 1)")
	b.Click("#earlier a")
	expectChosen(b, "f0")
	b.Click("#later a")
	expectChosen(b, "f2")
	b.ExpectText("#shown", "1 of 3")
}

func evidence(b browser) {
	r := sample(b.T, 5)
	r.Findings[0].Confirmed, r.Findings[0].Formula, r.Findings[0].Rules = true, []string{"a + b", "c"}, []string{"flow", "same-value"}
	r.Findings[1].Twin, r.Findings[1].TwinCounts = true, [][]uint64{{3, 1}, {0, 4}}
	r.Findings[3].Waived = "it is folded"
	address, _ := open(b, r, Options{})
	b.ExpectText("#shown", "4 of 5")
	b.ExpectText("#detail", "An execution confirmed it.")
	b.ExpectText("#rules", "flow · same-value")
	expectColumn(b, "#formula td:last-child", "a + b,c")
	choose(b, "evidence", "with a t")
	expectColumn(b, "#twin td.number", "75.00%,3,0.00%,0,25.00%,1,100.00%,4")
	for _, filter := range []string{"evidence=confirmed", "evidence=formula", "rule=same-value"} {
		b.Open(address + "#?" + filter)
		expectColumn(b, "#findings .marks", "confirmed, formula")
	}
	b.Click("#clear")
	b.Click("#folded a")
	b.ExpectText("#detail", "Waived: it is folded")
	b.ExpectText("#shown", "1 of 5")
}

func fromCauseToFinding(b browser) {
	r := sample(b.T, 12)
	r.Engine, r.Files = "", &finding.Files{Checked: 3, Skipped: []finding.Skip{{File: "odd.ll", Reason: "is not valid IR"}}}
	for i, f := range r.Findings {
		f.File, f.Function, f.FunctionSize, f.Source = fmt.Sprintf("%d.ll", i%3), fmt.Sprint("g", i%2), 100-i, &finding.Source{File: "a.c", Line: 1 + i/6}
		f.Verdict = finding.Derivable
	}
	open(b, r, Options{})
	expectColumn(b, "#groups td:nth-child(4)", "2,1") // the more widespread first, though the other has the worst finding
	for _, step := range []struct{ tab, shown string }{{"cause", "8 of"}, {"file", "4 of"}, {"symbol", "2 of"}, {"line", "1 of"}} {
		b.Click("#by-" + step.tab)
		b.Click(row("groups", 1))
		b.ExpectText("#shown", step.shown)
	}
	expectChosen(b, "f1")
	expectColumn(b, ".chip:not(:first-child)", "1.ll ✕,@g1 ✕,a.c:1 ✕")
	b.Click(".chip:last-child")
	b.ExpectText("#shown", "2 of")
	b.Click("#cause a:last-child")
	expectChosen(b, "f11")
	b.Click("#by-skipped")
	b.ExpectText("#groups", "odd.llis not valid IR")
}

func newSitesAndKinds(b browser) {
	r := sample(b.T, 2)
	f := r.Findings[1]
	f.Site, f.Kind, f.Arms, f.Claimed, f.Measured = "trips", "invented", []string{"trips"}, []uint64{7}, []uint64{90}
	open(b, r, Options{})
	choose(b, "site", "t")
	b.ExpectText("#detail h2", "left an invented claim on the estimated trip count at")
	expectColumn(b, ".arms td", "trips,7,90")
	expectColumn(b, "[name=kind] option", "All kinds,invented,wrong")
}

func buildCosts(b browser) {
	r := sample(b.T, 3)
	r.Findings[0].Effect, r.Findings[1].Effect, r.Findings[1].Shipped = finding.Gone, finding.ChangesCode, 200
	cold := r.Findings[2]
	cold.Effect, cold.Shipped, cold.ClaimedCold, cold.Waived, cold.Advice = finding.ChangesCode, 50, true, "by design", "Feed it."
	cost := finding.Cost{Misplaced: 250, Share: 0.25}
	r.Build = &finding.Build{
		Modules: 1, Counted: 1, Executed: 1000, Cost: cost,
		ByPass: []finding.Part{{Pass: "gvn", Cost: cost}}, ByLine: []finding.Part{{File: hostile, Line: 7, Cost: cost}},
	}
	open(b, r, Options{})
	b.ExpectText("#notes", "25.00% of the 1000 executed branches are misplaced")
	b.ExpectText(row("groups", 1), "gvn25.00%250")
	expectChosen(b, "f2")
	b.ExpectText("#cost", "it changes the machine code, and misplaces 50 executions there; hot code is claimed cold")
	b.ExpectText("#cost", "To do: Feed it.")
	b.Click("#by-line-cost")
	b.ExpectText("#groups", hostile+":7")
	choose(b, "effect", "g")
	expectChosen(b, "f0")
}
