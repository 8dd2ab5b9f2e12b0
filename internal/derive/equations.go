package derive

import (
	"encoding/binary"
	"slices"

	"weighbridge/internal/derive/linear"
	"weighbridge/internal/derive/symbolic"
	"weighbridge/internal/ir"
)

// relation is a unit with its variables.
type relation struct {
	*unit
	taken   []linear.Var // how often each path is taken
	arms    counts       // for the slots of all frames
	calls   map[point][]linear.Var
	from    []int // for each slot after the step, the slot of its origin that has the same variable, or -1
	flows   *flows
	testers map[symbolic.Term][]point // see testersLike; made when first needed
	through map[point][]int           // the paths on which each site lies; made when first needed
}

func (r *relation) counts(f *frame) counts { return r.arms[f.first:][:f.slots()] }

// relate adds the equations of a unit whose function is entered entry times.
func (d *deriver) relate(u *unit, entry linear.Var) {
	source, target := d.account(u.root.Name), d.account(u.after.Name)
	if limit := u.build(); u.graph == nil {
		if limit != "" {
			target.limit = limit
		}
		d.relateLoosely(u, entry)
		return
	}
	r := &relation{unit: u, calls: make(map[point][]linear.Var)}
	r.conserve(entry)
	r.tally(entry)
	for _, f := range u.frames {
		a := d.account(f.Name)
		if a.uses = append(a.uses, r.counts(f)); f != u.root {
			a.expanded = append(a.expanded, expansion{r, f})
			d.system.Gate(r.counts(f)[0], r.counts(f)[1:])
		}
	}
	source.related = true
	target.parts, target.relations = append(target.parts, r.counts(u.after)), append(target.relations, r)
	r.findAliases()
	if d.probing || slices.Contains(r.from[1:], -1) {
		r.flows = d.flow(u.after.body, r.counts(u.after), func(call *ir.Instr) bool { return u.at(u.after.point(call)).fails })
		r.boundLoops()
	}
	r.bookCalls()
}

// build walks the unit's product. It leaves none if the sides cannot be walked together.
func (u *unit) build() Limit {
	if u.distrusted[u.after.Name] {
		return Contradictory
	}
	if u.distrusted == nil {
		u.walked = append(u.walked, u.after.Name)
	}
	if u.interchanged() {
		return ""
	}
	for _, in := range u.after.instrs {
		if u.after.isSite(in) {
			u.trust(u.after.point(in))
		}
	}
	if u.guessed && !u.credible() {
		return ""
	}
	for ; u.caution <= visibleEffects; u.caution++ {
		u.findAnchors()
		if slices.ContainsFunc(u.places, func(p place) bool { return p.in != nil && !p.anchor && ReturnsTwice(p.in) }) {
			return ""
		}
		w := u.walk(nil)
		if w.work <= 0 {
			return TooLarge
		}
		if !w.stuck {
			if watches := w.watchesFor(); watches != nil {
				if again := u.walk(watches); again.work > 0 {
					w = again
				}
			}
			u.graph = &product{w.nodes, w.paths}
			return ""
		}
	}
	return Contradictory
}

// conserve gives a variable to each path that leads on to the function's end,
// or round a cycle, and says that what reaches a node leaves it.
func (r *relation) conserve(entry linear.Var) {
	nodes, paths := r.graph.nodes, r.graph.paths
	arriving, ways := make([][]int, len(nodes)), make([]int, len(nodes))
	for i, p := range paths {
		if ways[p.from]++; p.to >= 0 {
			arriving[p.to] = append(arriving[p.to], i)
		}
	}
	var blind []int
	for n := range nodes {
		if ways[n] == 0 {
			blind = append(blind, n)
		}
	}
	for next := 0; next < len(blind); next++ {
		for _, i := range arriving[blind[next]] {
			if ways[paths[i].from]--; ways[paths[i].from] == 0 {
				blind = append(blind, paths[i].from)
			}
		}
	}
	r.taken = make([]linear.Var, len(paths))
	in, out := make([][]linear.Var, len(nodes)), make([][]linear.Var, len(nodes))
	in[0] = []linear.Var{entry}
	for i, p := range paths {
		if p.to >= 0 && ways[p.to] == 0 {
			continue
		}
		if ways[p.from] == 1 && len(arriving[p.from]) == 1 && len(in[p.from]) == 1 && !r.reenters(nodes[p.from]) {
			r.taken[i] = in[p.from][0]
		} else {
			r.taken[i] = r.system.Var()
		}
		if out[p.from] = append(out[p.from], r.taken[i]); p.to >= 0 {
			in[p.to] = append(in[p.to], r.taken[i])
		}
	}
	for n := range nodes {
		if r.reenters(nodes[n]) {
			in[n] = append(in[n], r.system.Var())
		}
		r.system.Equate(r.sum(in[n]...), out[n]...)
	}
	r.system.Gate(entry, r.taken)
}

// reenters reports whether a run can come to a node through longjmp.
func (r *relation) reenters(n node) bool {
	return n.kind == anchored && ReturnsTwice(r.at(n.before).in)
}

// tally adds up, for each slot of each frame, the paths that take it.
func (r *relation) tally(entry linear.Var) {
	parts := make([][]linear.Var, r.slots)
	add := func(t tally, flip int32, v linear.Var) {
		here := r.at(t.point)
		if here.in.Call != nil {
			r.calls[t.point] = append(r.calls[t.point], v)
		} else {
			slot := here.frame.first + here.frame.slot(here.in) + int(t.arm^flip)
			parts[slot] = append(parts[slot], v)
		}
	}
	var groups []group
	var passing [][]linear.Var
	index := make(map[string]int)
	for i, p := range r.graph.paths {
		if r.taken[i] == linear.Zero {
			continue
		}
		for _, t := range p.tallies {
			add(t, 0, r.taken[i])
		}
		for _, g := range p.open {
			key := g.key()
			if _, found := index[key]; !found {
				index[key], groups, passing = len(groups), append(groups, g), append(passing, nil)
			}
			passing[index[key]] = append(passing[index[key]], r.taken[i])
		}
	}
	for i, g := range groups {
		holds, fails := r.system.Var(), r.system.Var()
		r.system.Equate(r.sum(passing[i]...), holds, fails)
		for _, t := range g {
			add(t, 0, holds)
			add(t, 1, fails)
		}
	}
	parts[r.after.first], parts[r.root.first] = []linear.Var{entry}, []linear.Var{entry}
	for _, f := range r.frames[1:] {
		parts[f.first] = r.calls[f.parent.point(f.call)]
	}
	for _, call := range r.root.callsOf(r.root.Name) {
		if p := r.root.point(call); r.at(p).jumps {
			parts[r.root.first] = append(parts[r.root.first], r.calls[p]...)
		}
	}
	r.arms = make(counts, r.slots)
	for slot := range parts {
		r.arms[slot] = r.sum(parts[slot]...)
	}
}

// key is the same for two groups of the same selects that go together in the same way.
func (g group) key() string {
	var key []byte
	for _, t := range g {
		key = binary.AppendUvarint(key, uint64(t.point)<<1|uint64(t.arm^g[0].arm))
	}
	return string(key)
}

// findAliases finds the sites whose arms are taken on exactly the paths on which those of their origins were.
func (r *relation) findAliases() {
	after, before := r.counts(r.after), r.counts(r.root)
	r.from = make([]int, len(after))
	for slot := range r.from {
		r.from[slot] = -1
	}
	if after[0] == before[0] {
		r.from[0] = 0
	}
	for _, site := range r.after.sites[1:] {
		a := r.at(r.after.point(site.Instr))
		if !r.cameFromSite(a) || r.at(a.origin).frame != r.root {
			continue
		}
		was := r.root.site(r.at(a.origin).in)
		candidates := [][]arms{positional(site.Arms), crossed.arms()}
		if a.pair != nil {
			candidates[0] = a.pair.arms
		}
		for _, list := range candidates {
			if len(list) == site.Arms && len(list) == was.Arms && !slices.ContainsFunc(list, func(p arms) bool { return after[site.Slot+p.after] != before[was.Slot+p.before] }) {
				for _, p := range list {
					r.from[site.Slot+p.after] = was.Slot + p.before
				}
				break
			}
		}
	}
}

// relateLoosely ties the two sides of a unit by their entry alone.
func (d *deriver) relateLoosely(u *unit, entry linear.Var) {
	source, target := d.account(u.root.Name), d.account(u.after.Name)
	before, after := d.unknowns(u.root.body), d.unknowns(u.after.body)
	loose := &relation{unit: u, from: slices.Repeat([]int{-1}, len(after)), flows: d.flowAfter(u.after.body, after)}
	if target.limit != TooLarge {
		loose.boundLoops()
	}
	d.system.Equate(entry, after[0])
	if u.recurses {
		d.system.Equate(before[0], entry, d.system.Var())
	} else {
		d.system.Equate(before[0], entry)
	}
	source.uses, source.related, target.parts = append(source.uses, before), true, append(target.parts, after)
	for _, f := range u.frames {
		for _, in := range f.instrs {
			if b := u.at(f.point(in)); isRealCall(in) && !b.jumps && f.mayRun(in.Block) {
				deep := f.dead || u.guessed || d.removable(d.step.Before, in)
				if inner := f.inner[in]; inner != nil {
					d.lose(inner.Name, d.system.Var(), deep)
				} else if deep || b.images == 0 || u.at(b.image).in.CalleeName() != in.CalleeName() {
					d.lose(in.CalleeName(), d.system.Var(), deep)
				}
			}
		}
	}
	for _, in := range u.after.instrs {
		a := u.at(u.after.point(in))
		if isRealCall(in) && (u.guessed || a.origin == nowhere || u.at(a.origin).in.CalleeName() != in.CalleeName() || d.step.After.CallHas(in, "speculatable")) {
			d.gain(in.CalleeName(), d.system.Var(), true)
		}
	}
}
