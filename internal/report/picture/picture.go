// Package picture draws a function's control flow as SVG, with the claimed and
// the measured share of each edge.
package picture

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// MaxBlocks is the most blocks that one picture shows.
const MaxBlocks = 40

const (
	maxSelects = 3 // listed in one block
	maxFanOut  = 5 // neighbours on each side that the focus brings into a partial picture; other blocks bring two
)

// Graph is a function that is ready to be drawn, any number of times.
type Graph struct {
	f        *ir.Function
	counts   profile.Counts
	measured bool
	sites    [][]profile.Site // by block
	preds    [][]*ir.Block    // by block, each once
}

// New prepares a loaded definition. If the program was not run, measured is false and only claims are drawn.
func New(f *ir.Function, counts profile.Counts, measured bool) *Graph {
	g := &Graph{
		f: f, counts: counts, measured: measured,
		sites: make([][]profile.Site, len(f.Blocks)), preds: make([][]*ir.Block, len(f.Blocks)),
	}
	sites := profile.Sites(f)
	if counts != nil && len(counts) != profile.Slots(sites) {
		g.counts, g.measured = nil, false
	}
	for _, s := range sites {
		g.sites[s.Block().Index] = append(g.sites[s.Block().Index], s)
	}
	for _, b := range f.Blocks {
		for _, succ := range b.Succs() {
			if preds := g.preds[succ.Index]; len(preds) == 0 || preds[len(preds)-1] != b {
				g.preds[succ.Index] = append(preds, b)
			}
		}
	}
	return g
}

// View says what a picture shows.
type View struct {
	// Focus is outlined, and a function of more than Blocks blocks is cut down to
	// its neighbourhood. If it is nil, that is the neighbourhood of the entry.
	Focus  *ir.Block
	Blocks int
	// Off holds the sites to mark as off, by instruction; nil stands for the entry.
	Off   map[*ir.Instr]bool
	Title string // for readers who cannot see the picture
}

// line is one line of text in a block or on an edge.
type line struct{ text, class string }

type node struct {
	box
	lines []line
	class string
}

type edge struct {
	link
	lines []line
	class string
}

// drawing is what a picture holds.
type drawing struct {
	layout
	nodes []*node
	edges []*edge
}

func (g *Graph) draw(view View) *drawing {
	d := &drawing{}
	blocks := g.neighbourhood(cmp.Or(view.Focus, g.f.Blocks[0]), min(max(view.Blocks, 1), MaxBlocks))
	shown := make(map[*ir.Block]*node, len(blocks))
	for _, b := range blocks {
		shown[b] = &node{}
	}
	for _, b := range blocks {
		class := ""
		if b == view.Focus {
			class = "focus"
		}
		d.addNode(shown[b], g.blockLines(b, view, shown), class)
	}
	for _, b := range blocks {
		g.addEdges(d, b, view, shown)
	}
	d.arrange()
	return d
}

// neighbourhood returns the blocks nearest to focus, in the function's order.
func (g *Graph) neighbourhood(focus *ir.Block, limit int) []*ir.Block {
	if len(g.f.Blocks) <= limit {
		return g.f.Blocks
	}
	chosen := []*ir.Block{focus}
	fanOut := maxFanOut
	take := func(candidates []*ir.Block) {
		end := min(limit, len(chosen)+fanOut)
		for _, b := range candidates {
			if len(chosen) < end && !slices.Contains(chosen, b) {
				chosen = append(chosen, b)
			}
		}
	}
	for i := 0; i < len(chosen) && len(chosen) < limit; i++ {
		take(g.targetsByWeight(chosen[i]))
		take(g.preds[chosen[i].Index])
		fanOut = 2
	}
	slices.SortFunc(chosen, func(a, b *ir.Block) int { return a.Index - b.Index })
	return chosen
}

// targetsByWeight returns b's successors, first those that get the most, by claim or by count.
func (g *Graph) targetsByWeight(b *ir.Block) []*ir.Block {
	site, found := g.exitSite(b)
	if !found || site.Arms <= 2 {
		return b.Succs()
	}
	shares, weight := g.sharesOf(site), make(map[*ir.Block]float64)
	var targets []*ir.Block
	for arm, target := range b.Succs() {
		if _, seen := weight[target]; !seen {
			targets = append(targets, target)
		}
		weight[target] += shares.claimed([]int{arm}) + shares.measured([]int{arm})
	}
	slices.SortStableFunc(targets, func(x, y *ir.Block) int { return cmp.Compare(weight[y], weight[x]) })
	return targets
}

// exitSite returns the site that ends b, if its terminator is one.
func (g *Graph) exitSite(b *ir.Block) (profile.Site, bool) {
	sites := g.sites[b.Index]
	if len(sites) == 0 || sites[len(sites)-1].Instr != b.Term() {
		return profile.Site{}, false
	}
	return sites[len(sites)-1], true
}

func (g *Graph) blockLines(b *ir.Block, view View, shown map[*ir.Block]*node) []line {
	lines := []line{{"%" + ir.Quote(b.Name), "name"}}
	hidden := 0
	for _, pred := range g.preds[b.Index] {
		if shown[pred] == nil {
			hidden++
		}
	}
	if hidden > 0 {
		lines = append(lines, line{fmt.Sprintf("from %d not shown", hidden), "dim"})
	}
	selects, leftOut := 0, 0
	for _, s := range g.sites[b.Index] {
		off := view.Off[s.Instr]
		switch {
		case s.Kind == profile.Entry:
			lines = append(lines, marked(g.entryLines(s), off)...)
		case s.Kind != profile.Select:
		case selects < maxSelects || off && selects < 4*maxSelects:
			selects++
			lines = append(lines, line{text: ir.Ref(s.Instr) + " = select, true:"})
			lines = append(lines, marked(g.sharesOf(s).lines([]int{0}), off)...)
		default:
			leftOut++
		}
	}
	if leftOut > 0 {
		lines = append(lines, line{fmt.Sprintf("and %d more selects", leftOut), "dim"})
	}
	switch term := b.Term(); {
	case term.Op != ir.OpBr && term.Op != ir.OpSwitch:
		lines = append(lines, line{term.Op.String(), "dim"})
	case len(term.Args) > 0:
		lines = append(lines, line{term.Op.String() + " " + ir.Ref(term.Args[0]), "dim"})
	}
	return lines
}

func (g *Graph) entryLines(s profile.Site) []line {
	claim := profile.ClaimOf(s)
	text := "no entry count"
	if claim.Kind == profile.Unknown {
		text = "entry count unknown"
	} else if len(claim.Weights) > 0 {
		text = "entries claimed " + strconv.FormatUint(claim.Weights[0], 10)
	}
	if !g.measured {
		return []line{{text: text}}
	}
	return []line{{text: text}, {text: "entries measured " + strconv.FormatUint(g.counts.Entry(), 10)}}
}

// marked flags a claim that is off by a sign as well as by a colour.
func marked(lines []line, off bool) []line {
	if off {
		lines[0].text += " ✗"
		for i := range lines {
			lines[i].class = "off"
		}
	}
	return lines
}

// addEdges draws one edge for each target of b in the picture, and one for all the others.
func (g *Graph) addEdges(d *drawing, b *ir.Block, view View, shown map[*ir.Block]*node) {
	var targets []*node
	arms, hidden, elsewhere := make(map[*node][]int), make(map[*ir.Block]bool), &node{}
	for arm, succ := range b.Succs() {
		target := shown[succ]
		if target == nil {
			target, hidden[succ] = elsewhere, true
		}
		if arms[target] == nil {
			targets = append(targets, target)
		}
		arms[target] = append(arms[target], arm)
	}
	if len(hidden) == 1 {
		d.addNode(elsewhere, []line{{"%" + ir.Quote(b.Succs()[arms[elsewhere][0]].Name), "dim"}}, "stub")
	} else if len(hidden) > 1 {
		d.addNode(elsewhere, []line{{fmt.Sprintf("%d other blocks", len(hidden)), "dim"}}, "stub")
	}
	site, isSite := g.exitSite(b)
	if !isSite {
		for _, target := range targets {
			d.addEdge(shown[b], target, nil, "")
		}
		return
	}
	shares, off := g.sharesOf(site), view.Off[site.Instr]
	for _, target := range targets {
		class := ""
		if off {
			class = "off"
		} else if g.measured && shares.measured(arms[target]) == 0 {
			class = "cold"
		}
		lines := append([]line{{armName(site, arms[target]), "dim"}}, marked(shares.lines(arms[target]), off)...)
		d.addEdge(shown[b], target, lines, class)
	}
}

func armName(s profile.Site, arms []int) string {
	switch {
	case len(arms) > 1:
		return fmt.Sprintf("%d arms", len(arms))
	case s.Kind == profile.Branch:
		return strconv.FormatBool(arms[0] == 0)
	case s.Kind == profile.IndirectBr:
		return fmt.Sprintf("arm %d", arms[0])
	case arms[0] == 0:
		return "default"
	}
	return "case " + ir.Ref(s.Instr.Args[arms[0]])
}
