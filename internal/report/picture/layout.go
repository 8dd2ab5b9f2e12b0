package picture

import (
	"cmp"
	"slices"
)

// The layout is Sugiyama's: break cycles, put boxes in rows, order each row,
// then place it. Graphviz is not used because its Go port compiles a
// WebAssembly module whenever the program starts, and a page needs thousands of pictures.

const (
	columnGap = 14
	rowGap    = 20
	margin    = 8
	sweeps    = 8
)

// box is a block, an edge's label, or a point where an edge crosses a row.
type box struct {
	width, height int
	x, y          int // the middle of its top side
	row, order    int
	above, below  []*box
}

// link is an edge between two blocks. Its label has a box of its own, so nothing is drawn over it.
type link struct {
	from, to *box
	label    *box
	back     bool   // it runs upwards, or to its own block
	route    []*box // the boxes between its ends, from the top down
}

// layout gives every box and link its place. The first block goes on top.
type layout struct {
	blocks        []*box
	links         []*link
	rows          [][]*box
	rowHeights    []int
	width, height int
}

func (l *layout) arrange() {
	l.assignRows()
	l.route()
	l.orderRows()
	l.place()
}

// assignRows puts blocks in the even rows, each below all that lead to it by forward edges.
func (l *layout) assignRows() {
	out := make(map[*box][]*link)
	for _, e := range l.links {
		out[e.from] = append(out[e.from], e)
	}
	var postorder []*box
	open := make(map[*box]bool) // present once seen; true while on the stack
	var visit func(*box)
	visit = func(b *box) {
		open[b] = true
		for _, e := range out[b] {
			onStack, seen := open[e.to]
			if e.back = onStack; !seen {
				visit(e.to)
			}
		}
		open[b] = false
		postorder = append(postorder, b)
	}
	for _, b := range l.blocks {
		if _, seen := open[b]; !seen {
			visit(b)
		}
	}
	for _, b := range slices.Backward(postorder) {
		for _, e := range out[b] {
			if !e.back {
				e.to.row = max(e.to.row, b.row+2)
			}
		}
	}
	// A block that nothing in the picture leads to sinks towards its successors.
	entered := make(map[*box]bool)
	for _, e := range l.links {
		entered[e.to] = entered[e.to] || !e.back
	}
	for _, b := range postorder {
		lowest := -1
		for _, e := range out[b] {
			if !e.back && (lowest < 0 || e.to.row-2 < lowest) {
				lowest = e.to.row - 2
			}
		}
		if !entered[b] {
			b.row = max(b.row, lowest)
		}
	}
}

func (l *layout) add(b *box, row int) {
	for row >= len(l.rows) {
		l.rows = append(l.rows, nil)
	}
	b.row, b.order = row, len(l.rows[row])
	l.rows[row] = append(l.rows[row], b)
}

// route gives each link a box in every row that it crosses. The label is the one next to its source.
func (l *layout) route() {
	for _, b := range l.blocks {
		l.add(b, b.row)
	}
	join := func(upper, lower *box) {
		upper.below, lower.above = append(upper.below, lower), append(lower.above, upper)
	}
	for _, e := range l.links {
		if e.from == e.to {
			l.add(e.label, e.from.row+1)
			join(e.from, e.label)
			continue
		}
		top, bottom, labelRow := e.from, e.to, e.from.row+1
		if e.back {
			top, bottom, labelRow = e.to, e.from, e.from.row-1
		}
		for row := top.row + 1; row < bottom.row; row++ {
			b := &box{}
			if row == labelRow {
				b = e.label
			}
			l.add(b, row)
			join(top, b)
			e.route, top = append(e.route, b), b
		}
		join(top, bottom)
	}
}

// orderRows sorts each row by where its neighbours are, and keeps the order with the fewest crossings.
func (l *layout) orderRows() {
	var best [][]*box
	fewest := -1
	for sweep := 0; sweep < sweeps && fewest != 0; sweep++ {
		l.sweep(sweep, func(row []*box, neighbours func(*box) []*box) {
			middle := func(b *box) float64 {
				return mean(neighbours(b), float64(b.order), func(n *box) int { return n.order })
			}
			slices.SortStableFunc(row, func(a, b *box) int { return cmp.Compare(middle(a), middle(b)) })
			number(row)
		})
		if n := l.crossings(); fewest < 0 || n < fewest {
			best, fewest = nil, n
			for _, row := range l.rows {
				best = append(best, slices.Clone(row))
			}
		}
	}
	l.rows = best
	for _, row := range l.rows {
		number(row)
	}
}

// sweep visits the rows downwards on even turns and upwards on odd ones.
func (l *layout) sweep(turn int, visit func(row []*box, neighbours func(*box) []*box)) {
	for i := range l.rows {
		if turn%2 == 0 {
			visit(l.rows[i], func(b *box) []*box { return b.above })
		} else {
			visit(l.rows[len(l.rows)-1-i], func(b *box) []*box { return b.below })
		}
	}
}

func number(row []*box) {
	for i, b := range row {
		b.order = i
	}
}

func mean(boxes []*box, otherwise float64, of func(*box) int) float64 {
	if len(boxes) == 0 {
		return otherwise
	}
	sum := 0
	for _, b := range boxes {
		sum += of(b)
	}
	return float64(sum) / float64(len(boxes))
}

func (l *layout) crossings() int {
	n := 0
	for _, row := range l.rows {
		for i, left := range row {
			for _, right := range row[i+1:] {
				for _, a := range left.below {
					for _, b := range right.below {
						if a.order > b.order {
							n++
						}
					}
				}
			}
		}
	}
	return n
}

func (l *layout) place() {
	for sweep := range sweeps + 1 {
		l.sweep(sweep, spread)
	}
	left, y := 0, margin
	for _, row := range l.rows {
		if len(row) > 0 {
			left = min(left, row[0].x-row[0].width/2)
		}
	}
	for _, row := range l.rows {
		tallest := 0
		for _, b := range row {
			b.x, b.y = b.x-left+margin, y
			tallest = max(tallest, b.height)
			l.width = max(l.width, b.x+b.width/2+margin)
		}
		l.rowHeights = append(l.rowHeights, tallest)
		y += tallest + rowGap
	}
	l.height = y - rowGap + margin
}

// spread moves the boxes of a row as near to their neighbours as they get
// without touching: boxes that would overlap are pooled and move as one.
func spread(row []*box, neighbours func(*box) []*box) {
	type pool struct {
		first, size int
		sum         float64
	}
	var pools []pool
	offsets := make([]int, len(row))
	for i, b := range row {
		if i > 0 {
			offsets[i] = offsets[i-1] + (row[i-1].width+b.width+1)/2 + columnGap
		}
		wanted := mean(neighbours(b), float64(b.x), func(n *box) int { return n.x })
		p := pool{i, 1, wanted - float64(offsets[i])}
		for len(pools) > 0 {
			last := pools[len(pools)-1]
			if last.sum/float64(last.size) <= p.sum/float64(p.size) {
				break
			}
			p, pools = pool{last.first, last.size + p.size, last.sum + p.sum}, pools[:len(pools)-1]
		}
		pools = append(pools, p)
	}
	for _, p := range pools {
		for i := p.first; i < p.first+p.size; i++ {
			row[i].x = int(p.sum/float64(p.size)) + offsets[i]
		}
	}
}
