package hunt

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"weighbridge/internal/cfg"
	"weighbridge/internal/check"
	"weighbridge/internal/ir"
	"weighbridge/internal/lineage"
	"weighbridge/internal/llvm"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// Crash is the kind of a group in which the optimiser itself fails.
const Crash check.Kind = "crash"

// Signature is what the findings of a group have in common. It holds no name, count or version.
type Signature struct {
	Pass    string        `json:"pass"`
	Kind    check.Kind    `json:"kind"`
	Verdict check.Verdict `json:"verdict"`
	Shape   string        `json:"shape"` // what the step did to the site, in words
}

// ID names the group in every database.
func (s Signature) ID() string {
	return fmt.Sprintf("%.5x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", s.Pass, s.Kind, s.Verdict, s.Shape)))
}

// change is one function before and after a step, analysed for all its findings.
type change struct {
	before, after *ir.Function
	old           []*ir.Instr // of before, by Index
	origins       []step.Origin
	loops         *cfg.Forest
}

func newChange(e *check.Evidence) (*change, error) {
	c := &change{before: e.Before, after: e.After}
	s := &step.Step{Before: ir.NewModule(), After: ir.NewModule()}
	if err := c.after.Load(); err != nil {
		return nil, err
	}
	s.After.SetFunc(c.after)
	if c.before != nil {
		if err := c.before.Load(); err != nil {
			return nil, err
		}
		s.Before.SetFunc(c.before)
		s.Changes = []step.Change{{Before: c.before, After: c.after}}
		// Guessing, even where the recorder knew, keeps ids the same with every recorder.
		c.old, c.origins = slices.Collect(c.before.Instrs()), lineage.Origins(s, s.Changes[0])
	}
	graph := cfg.New(c.after)
	c.loops = graph.Loops(graph.Dominators())
	return c, nil
}

// shape describes a finding's site. It is coarse on purpose: one fault should make few groups.
func (c *change) shape(f *check.Finding) string {
	site, found := f.Locate(c.after)
	switch {
	case c.before == nil:
		return string(f.Site) + " in a new function"
	case !found || site.Instr == nil:
		return string(f.Site)
	}
	in, noun := site.Instr, c.noun(site)
	old, same := c.origin(in)
	var oldKind profile.SiteKind
	if old != nil {
		oldKind, _ = profile.SiteOf(old)
	}
	switch {
	case oldKind == "":
		return "new " + noun + " on " + conditionOf(in)
	case oldKind != site.Kind:
		return noun + " made from a " + string(oldKind)
	case !same:
		return "copied " + noun
	case !c.sameCondition(in, old):
		return noun + ", now on " + conditionOf(in)
	case len(in.Blocks) != len(old.Blocks):
		return noun + " with other cases"
	}
	return "kept " + noun
}

// origin returns the instruction that in came from, and whether in is that very one.
func (c *change) origin(in *ir.Instr) (*ir.Instr, bool) {
	if in.Index >= len(c.origins) || c.origins[in.Index].Func != c.before.Name {
		return nil, false
	}
	return c.old[c.origins[in.Index].Index], c.origins[in.Index].Same
}

func (c *change) sameCondition(in, old *ir.Instr) bool {
	now, isInstr := in.Args[0].(*ir.Instr)
	was, wasInstr := old.Args[0].(*ir.Instr)
	if !isInstr || !wasInstr {
		return conditionOf(in) == conditionOf(old)
	}
	origin, _ := c.origin(now)
	return origin == was && now.Op == was.Op && now.Pred == was.Pred
}

// noun names a site by its part in the control flow.
func (c *change) noun(site profile.Site) string {
	in, loop := site.Instr, c.loops.Of(site.Block())
	switch {
	case site.Kind == profile.Select && isLogic(in):
		return "logical select"
	case site.Kind != profile.Branch || loop == nil:
	case slices.Contains(in.Blocks, loop.Header):
		return "loop latch"
	case !loop.Contains(in.Blocks[0]) || !loop.Contains(in.Blocks[1]):
		return "loop exit"
	}
	return string(site.Kind)
}

func isLogic(in *ir.Instr) bool {
	if in.Op == ir.OpSelect {
		return in.Typ.IsInt(1) && (ir.AsInt(in.Args[1]) != nil || ir.AsInt(in.Args[2]) != nil)
	}
	return in.Typ.IsInt(1) && (in.Op == ir.OpAnd || in.Op == ir.OpOr)
}

func conditionOf(site *ir.Instr) string {
	switch condition := site.Args[0].(type) {
	case *ir.Const:
		return "a constant"
	case *ir.Instr:
		switch {
		case condition.Op == ir.OpICmp || condition.Op == ir.OpFCmp:
			return "a comparison"
		case condition.Op == ir.OpPhi:
			return "a phi"
		case isLogic(condition):
			return "joined conditions"
		}
	}
	return "a value"
}

var (
	runningPass = regexp.MustCompile(`Running pass ["']([\w-]+)`)
	complaint   = regexp.MustCompile("Assertion .*failed|UNREACHABLE executed|LLVM ERROR: .*")
	particulars = regexp.MustCompile(`0x[0-9a-f]+|\d+|[@%][\w.$-]+`)
)

// crashSignature takes the innermost pass from opt's stack dump, and its complaint without names and numbers.
func crashSignature(e *llvm.OptError) Signature {
	s := Signature{Pass: "opt", Kind: Crash, Shape: "dies without a message"}
	if passes := runningPass.FindAllStringSubmatch(e.Message, -1); passes != nil {
		s.Pass = passes[len(passes)-1][1]
	}
	if text := complaint.FindString(e.Message); text != "" {
		s.Shape = fmt.Sprintf("%.200s", strings.TrimSpace(particulars.ReplaceAllString(text, "_")))
	}
	if e.Failure == llvm.TimedOut {
		s.Shape = "does not end"
	}
	return s
}
