package page

import (
	"cmp"
	"math"
	"strings"

	"weighbridge/internal/finding"
	"weighbridge/internal/report"
	"weighbridge/internal/report/baseline"
	"weighbridge/internal/symbol"
)

// index is what the page reads at once: all that it lists and filters by. To keep it small, each
// field of the findings is one column, worst finding first, and a text is a position in Names.
type index struct {
	Count   int                  `json:"count"`
	Names   []string             `json:"names"`
	Texts   map[string][]int     `json:"texts"`
	Numbers map[string][]float64 `json:"numbers"`

	Steps        [][3]int `json:"steps"` // from the input on: pass, function, sites off. Several files have no one sequence.
	SeveralFiles bool     `json:"severalFiles"`
	BySpread     bool     `json:"bySpread"`

	Gone      [][]any     `json:"gone"`
	Skipped   [][2]string `json:"skipped"`
	FileNotes []string    `json:"fileNotes"`

	Costs map[string][][3]any `json:"costs"` // of a counted build, by pass, function and line: name, share and executions

	positions map[string]int
	demangled map[string]string
}

func newIndex(r *finding.Report, examples []*finding.Finding, comparison *baseline.Comparison) *index {
	x := &index{
		Count: len(r.Findings), Names: []string{}, Texts: map[string][]int{}, Numbers: map[string][]float64{},
		Steps: [][3]int{}, SeveralFiles: r.HasSeveralFiles(), BySpread: r.RanksBySpread(), Gone: [][]any{}, Skipped: [][2]string{}, FileNotes: []string{},
		positions: map[string]int{}, demangled: map[string]string{},
	}
	isExample := setOf(examples)
	for _, f := range finding.WorstFirst(r.Findings) {
		x.addFinding(f, isExample[f], comparison != nil && comparison.IsNew(f))
	}
	if !x.SeveralFiles {
		x.Steps = append(x.Steps, [3]int{x.position(finding.InputPass), x.position(""), r.Input.Off})
		for _, s := range r.Steps {
			x.Steps = append(x.Steps, [3]int{x.position(s.Pass), x.position(x.name(s.Function)), s.Off})
		}
	}
	if comparison != nil {
		for _, e := range comparison.Removed {
			x.Gone = append(x.Gone, []any{e.Verdict, e.Pass, x.name(e.Function), e.Site, e.Count})
		}
	}
	x.Costs = costsOf(r.Build)
	if r.Files != nil {
		for _, skip := range r.Files.Skipped {
			x.Skipped = append(x.Skipped, [2]string{skip.File, strings.TrimSuffix(skip.Reason+": "+skip.Detail, ": ")})
		}
		x.FileNotes = append(x.FileNotes, demangleAll(r.Files.Notes)...)
	}
	return x
}

func costsOf(b *finding.Build) map[string][][3]any {
	if b == nil || b.Counted == 0 {
		return nil
	}
	costs := map[string][][3]any{}
	for by, parts := range map[string][]finding.Part{"pass": b.ByPass, "function": b.ByFunction, "line": b.ByLine} {
		for _, part := range parts {
			costs[by] = append(costs[by], [3]any{report.PartName(part), part.Share, math.Round(part.Misplaced)})
		}
	}
	return costs
}

func (x *index) addFinding(f *finding.Finding, isExample, isNew bool) {
	source, verdict := cmp.Or(f.Source, &finding.Source{}), string(f.Verdict)
	if f.Kind == finding.Behavior {
		verdict = string(f.Kind)
	}
	for _, text := range [][2]string{
		{"id", f.ID}, {"pass", f.Pass}, {"input", f.File}, {"sourceFile", source.File}, {"symbol", f.Function}, {"func", x.name(f.Function)},
		{"block", f.Block}, {"instruction", f.Instruction}, {"site", string(f.Site)}, {"kind", string(f.Kind)}, {"verdict", verdict},
		{"cause", f.Cause}, {"causeText", f.CauseInWords()}, {"from", f.InheritedFrom}, {"waived", f.Waived}, {"effect", string(f.Effect)}, {"rules", strings.Join(f.Rules, " ")},
	} {
		x.Texts[text[0]] = append(x.Texts[text[0]], x.position(text[1]))
	}
	x.addNumber("misplaced", math.Round(100*f.Misplaced)/100)
	x.addNumber("shipped", math.Round(f.Shipped))
	for field, n := range map[string]int{"step": f.Step, "rank": int(f.Rank()), "sourceLine": source.Line, "sourceColumn": source.Column} {
		x.addNumber(field, float64(n))
	}
	for field, holds := range map[string]bool{
		"bug": f.Rank() <= finding.RankBug, "confirmed": f.Confirmed, "formula": f.Formula != nil, "twin": f.Twin, "isExample": isExample, "isNew": isNew,
		"claimedCold": f.ClaimedCold,
	} {
		if holds {
			x.addNumber(field, 1)
		} else {
			x.addNumber(field, 0)
		}
	}
}

// addChunks says where each finding's details are.
func (x *index) addChunks(r *finding.Report, chunks []*chunk) {
	places := make(map[*finding.Finding][2]int, x.Count)
	for n, c := range chunks {
		for at, f := range c.findings {
			places[f] = [2]int{n, at}
		}
	}
	for _, f := range finding.WorstFirst(r.Findings) {
		x.addNumber("chunk", float64(places[f][0]))
		x.addNumber("at", float64(places[f][1]))
	}
}

func (x *index) addNumber(field string, n float64) { x.Numbers[field] = append(x.Numbers[field], n) }

func (x *index) position(text string) int {
	at, known := x.positions[text]
	if !known {
		at, x.Names = len(x.Names), append(x.Names, text)
		x.positions[text] = at
	}
	return at
}

func (x *index) name(function string) string {
	if x.demangled[function] == "" {
		x.demangled[function] = symbol.Name(function)
	}
	return x.demangled[function]
}
