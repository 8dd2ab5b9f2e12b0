package picture

import (
	"cmp"
	_ "embed" // for Style
	"fmt"
	"html"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Style is the style sheet that a page needs for inline pictures.
//
//go:embed picture.css
var Style string

// Text is set in 11-pixel monospace, whose characters are 0.6 em wide.
const (
	charWidthTenths = 67
	lineHeight      = 14
	padding         = 6
	maxChars        = 30
	arrowLength     = 7
)

// Inline returns a picture for an HTML page that includes Style.
func (g *Graph) Inline(view View) string { return g.draw(view).svg(view.Title, "") }

// Standalone returns a picture as a file of its own.
func (g *Graph) Standalone(view View) string {
	return g.draw(view).svg(view.Title, "<style>\n"+Style+`</style><rect class="paper" width="100%" height="100%"/>`) + "\n"
}

func (d *drawing) addNode(n *node, lines []line, class string) {
	n.lines, n.class = lines, class
	n.width, n.height = fit(lines)+2*padding, len(lines)*lineHeight+padding
	d.nodes, d.blocks = append(d.nodes, n), append(d.blocks, &n.box)
}

func (d *drawing) addEdge(from, to *node, lines []line, class string) {
	e := &edge{lines: lines, class: class}
	e.from, e.to, e.label = &from.box, &to.box, &box{width: fit(lines), height: len(lines) * lineHeight}
	if from == to && lines == nil {
		e.label.width = 2 * columnGap
	}
	d.edges, d.links = append(d.edges, e), append(d.links, &e.link)
}

// fit shortens long lines in the middle, since LLVM's names differ at their ends, and returns the width of the widest.
func fit(lines []line) int {
	widest := 0
	for i := range lines {
		if utf8.RuneCountInString(lines[i].text) > maxChars {
			chars := []rune(lines[i].text)
			lines[i].text = string(chars[:maxChars/2-1]) + "…" + string(chars[len(chars)-maxChars/2:])
		}
		widest = max(widest, utf8.RuneCountInString(lines[i].text))
	}
	return widest * charWidthTenths / 10
}

// escape also replaces the characters that XML cannot hold.
func escape(text string) string {
	return html.EscapeString(strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return utf8.RuneError
		}
		return r
	}, text))
}

func classAttribute(class string) string {
	if class == "" {
		return ""
	}
	return " class='" + class + "'"
}

// svg writes coordinates relative to each box, and quotes with apostrophes, so that it compresses well inside JSON.
func (d *drawing) svg(title, preamble string) string {
	var out strings.Builder
	fmt.Fprintf(&out, "<svg xmlns='http://www.w3.org/2000/svg' class='cfg' role='img' width='%d' height='%d' viewBox='0 0 %[1]d %[2]d'><title>%s</title>%s",
		d.width, d.height, escape(title), preamble)
	ports := d.ports()
	for _, e := range d.edges {
		fmt.Fprintf(&out, "<path%s d='%s'/>", classAttribute(e.class), d.path(e, ports))
	}
	for _, e := range d.edges {
		if e.lines != nil {
			writeBox(&out, e.label, "label", e.lines, 0)
		}
	}
	for _, n := range d.nodes {
		writeBox(&out, &n.box, n.class, n.lines, padding/2)
	}
	return out.String() + "</svg>"
}

func writeBox(out *strings.Builder, b *box, class string, lines []line, inset int) {
	fmt.Fprintf(out, "<g%s transform='translate(%d %d)'><rect x='%d' width='%d' height='%d' rx='4'/>",
		classAttribute(class), b.x, b.y, -b.width/2, b.width, b.height)
	for i, l := range lines {
		fmt.Fprintf(out, "<text%s y='%d'>%s</text>", classAttribute(l.class), inset+(i+1)*lineHeight-3, escape(l.text))
	}
	out.WriteString("</g>")
}

// port is where an edge touches a block: the block, and the box on the edge that is next to it.
type port struct{ block, next *box }

// ports spreads the edges along the top and bottom of each block, in the order in which they lie.
func (d *drawing) ports() map[port]int {
	ports := make(map[port]int)
	for _, b := range d.blocks {
		for _, side := range [][]*box{b.above, b.below} {
			slices.SortFunc(side, func(p, q *box) int { return cmp.Compare(p.x, q.x) })
			for i, next := range side {
				ports[port{b, next}] = b.x - b.width/2 + b.width*(i+1)/(len(side)+1)
			}
		}
	}
	return ports
}

// pen writes a path that passes vertically through each of its points.
type pen struct {
	strings.Builder
	x, y int
}

func (p *pen) start(x, y int) {
	fmt.Fprintf(p, "M%d %d", x, y)
	p.x, p.y = x, y
}

func (p *pen) to(x, y int) {
	if dx, dy := x-p.x, y-p.y; dx != 0 {
		fmt.Fprintf(p, "c0 %d %d %[1]d %[2]d %[3]d", dy/2, dx, dy)
	} else if dy != 0 {
		fmt.Fprintf(p, "v%d", dy)
	}
	p.x, p.y = x, y
}

// arrow ends the path at x, y, going down if direction is 1 and up if it is -1.
func (p *pen) arrow(x, y, direction int) {
	p.to(x, y-direction*arrowLength/2)
	p.to(x, y-direction)
	fmt.Fprintf(p, "m-4 %dl4 %d 4 %[1]d", -direction*(arrowLength-1), direction*(arrowLength-1))
}

func (d *drawing) path(e *edge, ports map[port]int) string {
	var p pen
	rowEnd := func(b *box) int { return b.y + d.rowHeights[b.row] }
	switch {
	case e.from == e.to:
		x, middle := ports[port{e.from, e.label}], e.label.y+e.label.height/2
		p.start(x-5, e.from.y+e.from.height)
		p.to(p.x, rowEnd(e.from))
		p.to(e.label.x-columnGap, e.label.y)
		p.to(p.x, middle)
		fmt.Fprintf(&p, "h%d", 2*columnGap)
		p.x += 2 * columnGap
		p.to(p.x, e.label.y)
		p.to(x+5, max(rowEnd(e.from), e.from.y+e.from.height+arrowLength/2))
		p.arrow(x+5, e.from.y+e.from.height, -1)
	case e.back:
		p.start(ports[port{e.from, e.label}], e.from.y)
		for _, b := range slices.Backward(e.route) {
			p.to(b.x, rowEnd(b))
			p.to(b.x, b.y)
		}
		x := ports[port{e.to, e.route[0]}]
		p.to(x, max(rowEnd(e.to), e.to.y+e.to.height+arrowLength/2))
		p.arrow(x, e.to.y+e.to.height, -1)
	default:
		p.start(ports[port{e.from, e.label}], e.from.y+e.from.height)
		p.to(p.x, rowEnd(e.from))
		for _, b := range e.route {
			p.to(b.x, b.y)
			p.to(b.x, rowEnd(b))
		}
		p.arrow(ports[port{e.to, e.route[len(e.route)-1]}], e.to.y, 1)
	}
	return p.String()
}
