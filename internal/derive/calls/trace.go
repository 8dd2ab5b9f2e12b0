package calls

import (
	"slices"

	"weighbridge/internal/derive/bound"
	"weighbridge/internal/derive/code"
	"weighbridge/internal/derive/equate"
	"weighbridge/internal/derive/match"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// origin is a call before the step, or a vtable load.
type origin struct {
	in     *ir.Instr
	known  *bound.Call // nil if there is no premise
	ran    bool        // the premises allow that it did
	images []*image
	whole  bool // each of its runs is one of an image
}

func (o *origin) hasPremise() bool { return o.known != nil }

// image is a call after the step, or a vtable load.
type image struct {
	in      *ir.Instr
	body    *code.Body
	origins []*origin
	novel   bool // it may have runs that are none of theirs

	wanted  bool // it has a claim, or can have one that an origin has a premise for
	kind    profile.ValueKind
	bounds  *bound.Call // nil if it is not wanted, or the equations have no solution
	guarded bool
}

func (a *image) carried() bool {
	if len(a.origins) != 1 || a.novel {
		return false
	}
	o := a.origins[0]
	return o.whole && o.known != nil && len(o.images) == 1 && (o.known.Kind == a.kind || a.kind == profile.NoValues)
}

func (a *image) link(o *origin) {
	if !slices.Contains(a.origins, o) {
		a.origins, o.images = append(a.origins, o), append(o.images, a)
	}
}

// canBeSite reports whether an instruction is of a kind that has claims.
func canBeSite(in *ir.Instr) bool {
	if in.Op == ir.OpLoad {
		return len(in.Meta) > 0 && profile.CallClaimOf(in) != nil
	}
	return code.IsRealCall(in) || in.Call != nil && profile.Length(in) != nil
}

// indirect is the class of the calls through pointers.
const indirect = "*"

// classOf names the calls that a pass could merge with one.
func classOf(in *ir.Instr) string {
	switch {
	case in.Call == nil:
		return "load"
	case profile.CanHave(in, profile.TargetValues):
		return indirect
	}
	return "call " + in.CalleeName()
}

func (f *Follower) trace() {
	names := f.solution.Functions()
	byFunction := make([][]*image, len(names))
	for i, name := range names {
		if after := f.sides.After(name); after != nil {
			byFunction[i] = f.traceFunction(after)
			f.order = append(f.order, byFunction[i]...)
		}
	}
	for i, name := range names {
		if before := f.sides.Before(name); before != nil && byFunction[i] != nil {
			f.markWhole(before, byFunction[i])
			f.mergeVanished(before, byFunction[i])
		}
	}
	f.forgetReplacedTargets()
	for _, a := range f.order {
		a.chooseKind()
	}
}

func (f *Follower) traceFunction(after *code.Body) (images []*image) {
	account := f.solution.Equations().Accounts[after.Name]
	for _, in := range after.Code {
		if !canBeSite(in) {
			continue
		}
		a := &image{in: in, body: after, novel: account.Added != nil || after.Module.CallHas(profile.CallOf(in), "speculatable")}
		from, same := f.sides.Lineage.Instr(in)
		f.linkIfAlike(a, from, same)
		for _, m := range account.Matches {
			if m.Root.Name == after.Name {
				continue
			}
			// The function took over the runs of another.
			if from = nil; m.At(m.After.Point(in)).Origin != match.Nowhere {
				from = m.At(m.At(m.After.Point(in)).Origin).Instr
			}
			f.linkIfAlike(a, from, false)
		}
		images, f.images[in] = append(images, a), a
	}
	return images
}

// linkIfAlike trusts an origin unless it is another kind of instruction, or a copy has a length or target that the step computed.
func (f *Follower) linkIfAlike(a *image, from *ir.Instr, same bool) {
	alike := from != nil && (from.Call == nil) == (a.in.Call == nil) && (profile.Length(from) == nil) == (profile.Length(a.in) == nil) &&
		(from.Op == ir.OpLoad || canBeSite(from))
	if !alike || !same && f.computesSubject(a.in) {
		a.novel = true
		return
	}
	a.link(f.originAt(from))
}

func (f *Follower) computesSubject(in *ir.Instr) bool {
	subject, isInstr := profile.Length(in).(*ir.Instr)
	if !isInstr && in.Call != nil {
		subject, isInstr = in.Callee().(*ir.Instr)
	}
	if !isInstr || subject.Op == ir.OpPhi {
		return false
	}
	from, _ := f.sides.Lineage.Instr(subject)
	return from == nil || from.Op != subject.Op
}

func (f *Follower) originAt(in *ir.Instr) *origin {
	if f.origins[in] == nil {
		o := &origin{in: in}
		if before := f.sides.Before(in.Block.Func.Name); before != nil && before.Known != nil {
			o.known, o.ran = before.Known.Calls[in.Index], before.MayRun(in.Block)
		}
		f.origins[in] = o
	}
	return f.origins[in]
}

// keepsRuns reports whether a function has the runs that it had, and the origins tell all that became of its calls.
func (f *Follower) keepsRuns(account *equate.Account) bool {
	obscure := func(m *match.Match) bool {
		return m.Promoted || m.Outlined || m.Elides || m.Recurses || m.Guessed && (len(m.Frames) > 1 || m.MayHideInlining())
	}
	return account.SourceOf(0) == 0 && f.solution.Limit(account.Name) == "" && !slices.ContainsFunc(account.Matches, obscure)
}

// markWhole finds the calls of a function that no run can have passed by.
func (f *Follower) markWhole(before *code.Body, images []*image) {
	account := f.solution.Equations().Accounts[before.Name]
	if !f.keepsRuns(account) {
		return
	}
	rivals := map[string]bool{} // the classes whose work a new call may do
	for _, a := range images {
		if a.origins == nil && a.in.Call != nil {
			rivals[classOf(a.in)], rivals[indirect] = true, rivals[indirect] || code.IsRealCall(a.in)
		}
	}
	for _, in := range before.Code {
		o := f.origins[in]
		if o == nil || in.Call == nil || rivals[classOf(in)] {
			continue
		}
		switch here := !slices.ContainsFunc(o.images, func(a *image) bool { return a.body.Name != before.Name }); {
		case in.CallsIntrinsic():
			o.whole = here && len(o.images) == 1 && f.stayed(o.images[0].in, in)
		case f.sides.Removable(before.Module, in):
			o.whole = here && account.From != nil
		default:
			o.whole = here
		}
		if load := f.origins[profile.VTableLoad(in)]; load != nil && len(o.images) == 1 && len(load.images) == 1 {
			load.whole = o.whole && profile.CallOf(load.images[0].in) == o.images[0].in
		}
	}
}

// stayed reports whether an instruction is its origin, in a block that still starts or ends as its own did.
func (f *Follower) stayed(in, origin *ir.Instr) bool {
	if _, same := f.sides.Lineage.Instr(in); !same {
		return false
	}
	if end, same := f.sides.Lineage.Instr(in.Block.Term()); same && end == origin.Block.Term() {
		return true
	}
	return !in.Block.Unnamed && in.Block.Name == origin.Block.Name
}

// mergeVanished lets a call stand for those of its class that left no trace.
//
//	a: call void %p()    =>    join: %r = phi ptr [ %p, %a ], [ %q, %b ]
//	b: call void %q()                call void %r()
func (f *Follower) mergeVanished(before *code.Body, images []*image) {
	const mostMerged = 16
	account, vanished := f.solution.Equations().Accounts[before.Name], map[string][]*ir.Instr{}
	inlined := func(in *ir.Instr) bool {
		return slices.ContainsFunc(account.Matches, func(m *match.Match) bool { return m.Root.Inner[in] != nil && m.Root.Inner[in].Traced })
	}
	for _, in := range before.Code {
		if o := f.origins[in]; (o == nil || o.images == nil) && before.MayRun(in.Block) && canBeSite(in) && !inlined(in) {
			vanished[classOf(in)] = append(vanished[classOf(in)], in)
		}
	}
	for _, a := range images {
		candidates := vanished[classOf(a.in)]
		if len(a.origins) == 1 && profile.Length(a.in) != nil && f.stayed(a.in, a.origins[0].in) {
			// Those of a constant length vanish all the time, into loads and stores.
			candidates = slices.DeleteFunc(slices.Clone(candidates), func(in *ir.Instr) bool { return ir.AsInt(profile.Length(in)) != nil })
		}
		if len(candidates) > mostMerged {
			a.novel = true
			continue
		}
		for _, in := range candidates {
			a.link(f.originAt(in))
		}
	}
}

// forgetReplacedTargets drops what is known of the targets of a call if the step may have given one of them another's address.
func (f *Follower) forgetReplacedTargets() {
	var replaced []string
	for _, change := range f.sides.Step.Changes {
		if change.Before == nil || f.sides.Step.Function != "" || !f.sides.Premises.MayRun(change.Before.Name) {
			continue
		}
		if after := f.sides.After(change.Before.Name); after == nil || len(after.Blocks) == 1 && len(code.RealCalls(after.Blocks[0])) == 1 {
			replaced = append(replaced, change.Before.Name)
		}
	}
	for _, o := range f.origins {
		if o.known == nil || o.known.Kind != profile.TargetValues {
			continue
		}
		if slices.ContainsFunc(replaced, func(name string) bool { return o.known.At(profile.GUID(name)).High > 0 && f.lostAddress(name) }) {
			o.known = bound.OfRuns(o.known.Kind, o.known.Runs)
		}
	}
}

func (f *Follower) lostAddress(name string) bool {
	eq, s := f.solution.Equations(), f.sides.Step
	return eq.AddressTaken(s.Before)[name] && (!code.Defines(s.After, name) || !eq.AddressTaken(s.After)[name])
}

func (a *image) chooseKind() {
	if claim := profile.CallClaimOf(a.in); claim != nil {
		a.wanted, a.kind = true, claim.Kind
		return
	}
	for _, o := range a.origins {
		if o.known != nil && profile.CanHave(a.in, o.known.Kind) {
			a.wanted, a.kind = true, o.known.Kind
			return
		}
	}
}
