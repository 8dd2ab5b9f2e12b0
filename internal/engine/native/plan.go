package native

import (
	"context"
	"maps"
	"slices"
	"strings"

	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// version is one *ir.Function on its way to machine code.
type version struct {
	calls  []countedCall
	f      *ir.Function
	symbol *symbol
	home   *ir.Module // whose declarations it is built against; nil once it is translated
	body   *body      // nil for a stub, which needs no code
	err    error
}

// body is the code of all versions that differ only in what we strip.
type body struct {
	fragment    // its text and needs go once it is compiled
	name        string
	function    string
	slot        int // of the function, in the jump table
	slots       int // the number of its counters, less those of calls
	room        int // with those
	countsKinds profile.ValueKinds
	object      *object
	err         error
}

// job is one module's run.
type job struct {
	module  *ir.Module
	world   *world
	chosen  []*version // by the slots of the jump table; nil where the module has no such function
	program *program
	err     error
}

// planner turns modules into jobs. It follows them from one to the next, so its work is in what changed.
type planner struct {
	target  target
	symbols *symbolTable
	jobs    int
	atomic  bool // the program may start threads

	versions     map[*ir.Function]*version
	bodies       map[fingerprint]*body
	variables    map[*ir.Global]*variable
	untranslated []*version

	bound  *ir.Module // whose names the symbol table has
	latest *ir.Module // whose versions are chosen
	chosen []*version
	worlds []*world // the latest last
}

func newPlanner(t target, options engine.Options) *planner {
	return &planner{
		target: t, symbols: newSymbolTable(), jobs: options.Jobs, atomic: linksForeignCode(options.LDFlags),
		versions: map[*ir.Function]*version{}, bodies: map[fingerprint]*body{}, variables: map[*ir.Global]*variable{},
		bound: ir.NewModule(), latest: ir.NewModule(),
	}
}

func (p *planner) plan(ctx context.Context, modules []*ir.Module) ([]*job, error) {
	jobs := make([]*job, len(modules))
	for i, m := range modules {
		jobs[i] = &job{module: m.Fork(), err: p.target.refusal(m)}
		if jobs[i].err != nil {
			continue
		}
		if err := p.advance(ctx, jobs[i].module); err != nil {
			return nil, err
		}
		world := p.worldOf(jobs[i].module)
		jobs[i].world, jobs[i].chosen, jobs[i].err = world, slices.Clone(p.chosen), world.err
	}
	return jobs, p.translate(ctx)
}

// prepare translates some versions ahead of the modules that will hold them.
func (p *planner) prepare(ctx context.Context, versions []engine.Version) (planned []*version, err error) {
	for _, v := range versions {
		if p.target.refusal(v.Module) != nil {
			continue
		}
		if err := p.rebind(ctx, v.Module); err != nil {
			return nil, err
		}
		if s := p.symbols.current[v.Func.Name]; s.class == code {
			planned = append(planned, p.versionOf(v.Module, v.Func, s))
		}
	}
	return planned, p.translate(ctx)
}

// advance makes m the latest module.
func (p *planner) advance(ctx context.Context, m *ir.Module) error {
	if err := p.rebind(ctx, m); err != nil {
		return err
	}
	changed := ir.Diff(p.latest, m)
	p.chosen = append(p.chosen, make([]*version, len(p.symbols.code)-len(p.chosen))...)
	for _, name := range changed.Funcs {
		if s := p.symbols.current[name]; s.class == code {
			p.chosen[s.slot] = p.versionOf(m, m.Func(name), s)
		}
	}
	p.latest = m
	return nil
}

// rebind records how m holds the names, and forgets the versions that this spoils.
func (p *planner) rebind(ctx context.Context, m *ir.Module) error {
	changed := ir.Diff(p.bound, m)
	var fresh []binding
	stale, threads := map[string]bool{}, false
	for _, name := range slices.Concat(changed.Funcs, changed.Globals) {
		b, held := bindingOf(m, name)
		if old := p.symbols.current[name]; held && (old == nil || old.binding != b) {
			fresh = append(fresh, b)
			threads = threads || !p.atomic && b.class == library && startsThreads(name)
			if old != nil {
				stale[name] = true
			}
		}
	}
	if threads || len(stale) > 0 {
		// The jobs so far keep their versions, which need the old bindings.
		if err := p.translate(ctx); err != nil {
			return err
		}
		usesStale := func(uses []string) bool {
			return threads || slices.ContainsFunc(uses, func(name string) bool { return stale[name] })
		}
		maps.DeleteFunc(p.versions, func(f *ir.Function, v *version) bool {
			return stale[f.Name] || v.body != nil && usesStale(v.body.uses)
		})
		maps.DeleteFunc(p.variables, func(_ *ir.Global, v *variable) bool { return usesStale(v.uses) })
		p.atomic, p.latest, p.chosen = p.atomic || threads, ir.NewModule(), nil
	}
	if len(fresh) > 0 {
		used := usedNames(m)
		for _, b := range fresh {
			p.symbols.bind(b, used[b.name])
		}
	}
	p.bound = m
	return nil
}

func (p *planner) versionOf(m *ir.Module, f *ir.Function, s *symbol) *version {
	if f == nil {
		return nil
	}
	v := p.versions[f]
	if v == nil || v.err != nil {
		v = &version{f: f, symbol: s, home: m}
		p.versions[f], p.untranslated = v, append(p.untranslated, v)
	}
	return v
}

// translate gives each new version its body.
func (p *planner) translate(ctx context.Context) error {
	prints := make([]fingerprint, len(p.untranslated))
	err := inParallel(ctx, p.jobs, len(p.untranslated), func(_ context.Context, i int) error {
		v := p.untranslated[i]
		f, release, err := v.f.Parsed(ir.Likeness{})
		defer release()
		if v.err = err; err == nil && !isStub(f) {
			b, calls := &body{function: f.Name, slot: v.symbol.slot}, planCalls(f)
			if calls != nil {
				v.calls, b.room, b.countsKinds = calls.calls, calls.end, calls.kinds()
			}
			if b.fragment, b.slots, v.err = p.instrument(v.home, f, v.symbol, calls); v.err == nil {
				v.body, prints[i] = b, b.fingerprint()
				b.name = prints[i].symbol()
				b.text = strings.ReplaceAll(b.text, selfRef, b.name)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for i, v := range p.untranslated {
		if twin := p.bodies[prints[i]]; twin != nil {
			v.body = twin
		} else if v.body != nil {
			p.bodies[prints[i]] = v.body
		}
		v.home = nil
	}
	p.untranslated = nil
	return nil
}

// retain forgets what is not in the modules, and returns the object files that are still of use.
func (p *planner) retain(modules []*ir.Module) map[*object]bool {
	versions, variables := map[*ir.Function]*version{}, map[*ir.Global]*variable{}
	live, objects := map[*body]bool{}, map[*object]bool{}
	previous := ir.NewModule()
	for _, m := range modules {
		changed := ir.Diff(previous, m)
		for _, name := range changed.Funcs {
			if v := p.versions[m.Func(name)]; v != nil && v.home == nil {
				versions[v.f], live[v.body] = v, true
			}
		}
		for _, name := range changed.Globals {
			if g := m.Global(name); p.variables[g] != nil {
				variables[g] = p.variables[g]
			}
		}
		previous = m
	}
	// The planner goes on from the latest module, so that one stays too.
	p.untranslated = slices.DeleteFunc(p.untranslated, func(v *version) bool { return !slices.Contains(p.chosen, v) })
	for _, v := range p.chosen {
		if v != nil {
			versions[v.f], live[v.body] = v, true
		}
	}
	p.versions, p.variables = versions, variables
	for b := range live {
		if b != nil && b.object != nil {
			objects[b.object] = true
		}
	}
	// A body stays as long as its object file, or it could be built again and defined twice.
	maps.DeleteFunc(p.bodies, func(_ fingerprint, b *body) bool { return !live[b] && !objects[b.object] })
	return objects
}
