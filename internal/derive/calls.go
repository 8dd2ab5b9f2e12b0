package derive

import (
	"cmp"
	"maps"
	"slices"

	"weighbridge/internal/derive/linear"
	"weighbridge/internal/ir"
)

// account splits the counts that a function had before the step among the
// places where those runs are now, and adds up the runs that it has after it.
type account struct {
	name  string
	uses  []counts // they add up to its premises
	parts []counts // they add up to its counts after the step

	from      []int // if the step left its decisions in place: the slot before the step of each slot after it
	related   bool  // its own runs are among the uses already
	relations []*relation
	expanded  []expansion // the calls of it that were inlined or deleted

	lost, gained []linear.Var // calls of it before and after the step that are not known to be the same
	dropped      counts       // the runs that no longer happen
	added        counts       // the runs that are new
	deep         bool         // dropped runs take their calls with them

	given, after counts
	limit        Limit
	void         bool // the simplex found that its equations have no solution
}

type expansion struct {
	relation *relation
	frame    *frame
}

// transfer names calls of one function that now call another.
type transfer struct{ from, to string }

func (d *deriver) account(name string) *account {
	a := d.accounts[name]
	if a == nil {
		a = &account{name: name}
		d.accounts[name], d.names = a, append(d.names, name)
	}
	return a
}

// bookCalls notes, for each callee, the calls that may have changed in number or in kind.
func (r *relation) bookCalls() {
	before, after := make(map[string][]linear.Var), make(map[string][]linear.Var)
	novel, deep, moved := make(map[string]bool), make(map[string]bool), make(map[string]bool)
	obscure := r.guessed && r.mayHideInlining() || r.outlined
	for _, p := range slices.Sorted(maps.Keys(r.calls)) {
		call := r.at(p)
		name := call.in.CalleeName()
		switch {
		case !r.isAfter(p) && (call.jumps || call.frame.inner[call.in] != nil):
			if !call.jumps && call.frame.inner[call.in].dead {
				novel[name] = true // a call that is left may have been moved to stand for this one
			}
		case !r.isAfter(p):
			before[name] = append(before[name], r.calls[p]...)
			deep[name] = deep[name] || call.frame.dead || obscure || r.removable(r.step.Before, call.in)
			r.dropCallbacks(call)
		case call.origin == nowhere:
			after[name], novel[name] = append(after[name], r.calls[p]...), true
		default:
			origin := r.at(call.origin)
			was := origin.in.CalleeName()
			if was != name && defines(r.step.Before, was) {
				r.move(transfer{was, name}, r.sum(r.calls[p]...))
			}
			if !call.anchor {
				after[was] = append(after[was], r.calls[p]...)
				novel[was] = novel[was] || r.step.After.CallHas(call.in, "speculatable") || r.caution > allEffects || obscure
				moved[was] = moved[was] || origin.frame == r.root && origin.images == 1 && !r.stayed(origin)
			}
		}
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if name == "" && obscure && before[name] != nil {
			r.loseIndirect()
		}
		if !defines(r.step.Before, name) && !defines(r.step.After, name) {
			continue
		}
		lost, gained := r.sum(before[name]...), r.sum(after[name]...)
		if lost != gained && moved[name] && !deep[name] && !novel[name] && len(r.frames) == 1 {
			r.system.Equate(lost, gained) // calls with side effects were merged
		} else if lost != gained {
			r.lose(name, lost, deep[name])
			r.gain(name, gained, novel[name])
		}
	}
}

// dropCallbacks allows for a deleted call, such as one of atexit, that was handed a function.
func (r *relation) dropCallbacks(call *place) {
	if call.images > 0 || call.frame != r.root || defines(r.step.Before, call.in.CalleeName()) {
		return
	}
	for _, arg := range call.in.CallArgs() {
		if c, isConst := arg.(*ir.Const); isConst && c.Kind == ir.GlobalConst {
			r.lose(c.Name, r.system.Var(), true)
		}
	}
}

// lose notes calls of a function that were made before the step, and may not be now.
func (d *deriver) lose(name string, calls linear.Var, deep bool) {
	if calls != linear.Zero && name == "" && deep {
		d.loseIndirect()
	}
	if calls == linear.Zero || !defines(d.step.Before, name) {
		return
	}
	a := d.account(name)
	a.lost = append(a.lost, calls)
	if a.dropped == nil {
		if b := d.before(name); b != nil {
			a.dropped = d.unknowns(b)
			a.uses = append(a.uses, a.dropped)
			d.later(func() { d.drop(a, b) })
		}
	}
	if deep && !a.deep {
		a.deep = true
		d.later(func() { d.dropCalls(a) })
	}
}

// loseIndirect allows for calls through a pointer that may not be made now.
func (d *deriver) loseIndirect() {
	if d.lostIndirect {
		return
	}
	d.lostIndirect = true
	if err := d.step.Before.LoadAll(); err != nil {
		d.err = cmp.Or(d.err, err)
		return
	}
	for _, name := range slices.Sorted(maps.Keys(AddressTaken(d.step.Before))) {
		if d.premises.mayRun(name) {
			d.lose(name, d.system.Var(), true)
		}
	}
}

func (d *deriver) drop(a *account, b *body) { d.dropped[a.name] = d.flowBefore(b, a.dropped) }

// dropCalls passes the loss of a function's runs on to its callees.
func (d *deriver) dropCalls(a *account) {
	b := d.before(a.name)
	if b == nil {
		return
	}
	for _, in := range b.instrs {
		if isRealCall(in) && b.mayRun(in.Block) {
			d.lose(in.CalleeName(), d.dropped[a.name].calls[in], true)
		}
	}
}

// gain notes calls of a function that are made after the step. Unless they are
// novel, each is one of the calls that were noted as lost.
func (d *deriver) gain(name string, calls linear.Var, novel bool) {
	if calls == linear.Zero || !defines(d.step.After, name) {
		return
	}
	a := d.account(name)
	a.gained = append(a.gained, calls)
	b := d.after(name)
	if !novel || a.added != nil || b == nil {
		return
	}
	a.added = d.unknowns(b)
	a.parts = append(a.parts, a.added)
	d.later(func() {
		flows := d.flowAfter(b, a.added)
		for _, in := range b.instrs {
			if isRealCall(in) {
				d.gain(in.CalleeName(), flows.calls[in], true)
			}
		}
	})
}

// move notes calls of one function that now call another, which does the same.
func (d *deriver) move(t transfer, calls linear.Var) {
	if _, found := d.moved[t]; !found && !d.absorbed[t] {
		entry := d.system.Var()
		d.entries[t] = entry
		d.transfers = append(d.transfers, t)
		d.later(func() { d.relateAcross(t, entry) })
	}
	d.moved[t] = append(d.moved[t], calls)
}

// relateAcross relates the runs of one function before the step to those of another after it.
func (d *deriver) relateAcross(t transfer, entry linear.Var) {
	source, target := d.before(t.from), d.after(t.to)
	if source == nil || target == nil {
		return
	}
	related := d.account(t.from).related
	origins, guessed := d.originsAcross(source, target)
	d.relate(d.newUnit(source, target, origins, guessed), entry)
	d.account(t.from).related = related
}

// close adds the equations of an account, once all its calls are booked.
func (d *deriver) close(a *account) {
	if a.lost != nil || a.gained != nil {
		dropped, added := linear.Zero, linear.Zero
		if a.dropped != nil {
			dropped = a.dropped[0]
		}
		if a.added != nil {
			added = a.added[0]
		}
		d.system.Equate(d.sum(append(a.lost, added)...), append(a.gained, dropped)...)
	}
	if a.uses == nil && a.parts == nil && a.gained == nil {
		return
	}
	before, after := d.before(a.name), d.after(a.name)
	if before != nil && after != nil && !a.related && d.premises.mayRun(a.name) {
		d.keepRest(a, before)
	}
	if before != nil {
		d.give(a, before)
	}
	if after != nil {
		a.after = d.total(a.parts, after.slots())
		for _, site := range after.sites[1:] {
			if a.sourceOf(site.Slot) < 0 {
				d.sum(a.after.of(after, site.Instr)...)
			}
		}
	}
}

// keepRest adds the runs that a function keeps when the step left its decisions in place.
func (d *deriver) keepRest(a *account, before *body) {
	rest := d.unknowns(before)
	d.flowBefore(before, rest)
	a.uses = append(a.uses, rest)
	if a.from != nil {
		moved := make(counts, len(a.from))
		for slot, from := range a.from {
			moved[slot] = rest[from]
		}
		rest = moved
	}
	a.parts = append(a.parts, rest)
}

func (d *deriver) total(vectors []counts, slots int) counts {
	if len(vectors) == 1 {
		return vectors[0]
	}
	total, column := make(counts, slots), make([]linear.Var, len(vectors))
	for slot := range total {
		for i, vector := range vectors {
			column[i] = vector[slot]
		}
		total[slot] = d.sum(column...)
	}
	return total
}

// give ties the uses of a function to its premises.
func (d *deriver) give(a *account, b *body) {
	a.given = make(counts, b.slots())
	column := make([]linear.Var, len(a.uses))
	for _, site := range b.sites {
		for slot := site.Slot; slot < site.Slot+site.Arms; slot++ {
			for i, use := range a.uses {
				column[i] = use[slot]
			}
			known := b.known.At(slot)
			a.given[slot] = d.system.Bounded(known.Low, known.High)
			d.premiseOf[a.given[slot]] = site
			d.system.Equate(a.given[slot], column...)
		}
		if ratio := b.known.ratio(site.Slot); len(ratio) == site.Arms {
			d.proportion(a.given[site.Slot:][:site.Arms], ratio)
		}
	}
}

// proportion says that the arms are in a ratio.
func (d *deriver) proportion(arms []linear.Var, ratio []uint64) {
	largest := slices.Index(ratio, slices.Max(ratio))
	for i, weight := range ratio {
		d.system.Add(linear.Term{Coef: int64(ratio[largest]), Var: arms[i]}, linear.Term{Coef: -int64(weight), Var: arms[largest]})
	}
	// Without this, intervals cannot tell that an arm runs because its site does.
	whole := int64(0)
	for _, weight := range ratio {
		whole += int64(weight)
	}
	d.system.Add(linear.Term{Coef: whole, Var: arms[largest]}, linear.Term{Coef: -int64(ratio[largest]), Var: d.sum(arms...)})
}

// sourceOf returns the slot before the step that has the same count as one after it, or -1.
func (a *account) sourceOf(slot int) int {
	switch {
	case a == nil:
		return slot
	case a.uses == nil && a.parts == nil && a.from != nil:
		return a.from[slot]
	case len(a.uses) == 1 && len(a.parts) == 1 && len(a.relations) == 1 && a.relations[0].root.Name == a.name:
		return a.relations[0].from[slot]
	}
	return -1
}
