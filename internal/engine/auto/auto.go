// Package auto picks between the engines: by name, or by which can run a module and will finish sooner.
package auto

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"weighbridge/internal/engine"
	"weighbridge/internal/engine/interp"
	"weighbridge/internal/engine/native"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/toolchain"
)

// Finder finds the LLVM for the native engine. It is called at most once, and only if that engine is needed.
type Finder func(context.Context) (*toolchain.Toolchain, error)

// Names lists what Open accepts.
func Names() []string { return []string{"auto", interp.Name, native.Name} }

// Open returns the engine that --engine names.
func Open(ctx context.Context, name string, find Finder, options engine.Options) (engine.Engine, error) {
	switch name {
	case "auto":
		return New(find, options), nil
	case interp.Name:
		return interp.New(options), nil
	case native.Name:
		llvm, err := find(ctx)
		if err != nil {
			return nil, fmt.Errorf("the native engine needs LLVM: %w", err)
		}
		return native.New(llvm, options), nil
	}
	return nil, fmt.Errorf("unknown engine %q: choose auto, interp or native", name)
}

// Engine starts with the interpreter and turns to the native engine where that is needed or faster.
// Both answer only if they count the program alike; one that looks at its own addresses may tell them apart.
type Engine struct {
	mu      sync.Mutex
	options engine.Options
	costs   costs

	newInterp func(engine.Options) engine.Engine
	newNative func(context.Context) (engine.Engine, error)
	hasty     engine.Engine // an interpreter that gives up when building would have been faster
	patient   engine.Engine // one that does not
	native    engine.Engine
	nativeErr error // why the native engine may not answer

	sample       *ir.Module // the first module that the interpreter answered for
	sampleResult engine.Result
	compared     bool           // the native engine has run the sample
	nativeOnly   bool           // it answered before the interpreter ever did
	nativeLast   bool           // it had the latest batch
	answers      map[string]int // by engine
}

// New returns an engine that chooses by itself. It needs no LLVM while the interpreter will do.
func New(find Finder, options engine.Options) *Engine {
	return &Engine{
		options: options, costs: newCosts(options.WithDefaults().Jobs), answers: map[string]int{}, newInterp: interp.New,
		newNative: func(ctx context.Context) (engine.Engine, error) { return Open(ctx, native.Name, find, options) },
	}
}

// Name returns the name of the engine that has run the most modules.
func (e *Engine) Name() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.answers[native.Name] > e.answers[interp.Name] {
		return native.Name
	}
	return interp.Name
}

// Run runs each module on one of the engines.
func (e *Engine) Run(ctx context.Context, modules []*ir.Module) ([]engine.Result, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var results []engine.Result
	for len(results) < len(modules) {
		batch := modules[len(results):]
		if e.sample == nil && !e.nativeOnly { // one run tells what the others will cost
			batch = batch[:1]
		}
		more, err := e.runBatch(ctx, batch)
		if err != nil {
			return nil, err
		}
		results = append(results, more...)
	}
	return results, nil
}

// Build is part of engine.Builder. It builds if the native engine has had the latest batch.
func (e *Engine) Build(ctx context.Context, versions []engine.Version) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	builder, builds := e.native.(engine.Builder)
	if !builds || !e.nativeOnly && !e.nativeLast {
		return nil
	}
	for _, v := range versions {
		e.costs.compiled[v.Func] = true
	}
	return builder.Build(ctx, versions)
}

// Scatter probes a module on the engine that has set the standard for counts.
func (e *Engine) Scatter(ctx context.Context, m *ir.Module, scatterings []engine.Scattering) ([]engine.Result, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	standard := e.native
	if !e.nativeOnly {
		standard = e.patientInterp()
	}
	return standard.(engine.Scatterer).Scatter(ctx, m, scatterings)
}

// Overrule is part of engine.Arbiter. It is the native engine that may overrule the interpreter.
func (e *Engine) Overrule(ctx context.Context, before, after *ir.Module) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.native == nil && e.nativeErr == nil {
		e.native, e.nativeErr = e.newNative(ctx)
	}
	if e.nativeOnly || e.native == nil {
		return false
	}
	results, err := e.native.Run(ctx, []*ir.Module{before, after})
	if err != nil || results[0].Err != nil || results[1].Err != nil || results[0].Behavior != results[1].Behavior {
		return false
	}
	e.nativeOnly, e.nativeErr = true, nil
	clear(e.answers)
	return true
}

func (e *Engine) runBatch(ctx context.Context, modules []*ir.Module) ([]engine.Result, error) {
	b := &batch{modules: modules, results: make([]engine.Result, len(modules)), by: make([]string, len(modules))}
	var err error
	e.nativeLast = e.nativeOnly || e.sample != nil && e.nativeErr == nil && e.costs.favorNative(modules) && e.nativeMayAnswer(ctx)
	if e.nativeLast {
		err = e.nativeFirst(ctx, b)
	} else {
		err = e.interpFirst(ctx, b)
	}
	for i, name := range b.by {
		e.answers[name]++
		if err == nil && e.sample == nil && !e.nativeOnly && b.results[i].Err == nil {
			if e.nativeOnly = name == native.Name; !e.nativeOnly {
				e.sample, e.sampleResult = withStubs(modules[i], b.results[i]), b.results[i]
			}
		}
	}
	return b.results, err
}

// withStubs returns a module that runs as m did, and is quicker to build.
func withStubs(m *ir.Module, result engine.Result) *ir.Module {
	fork := m.Fork()
	for _, f := range m.Funcs() {
		if f.Defined && result.Counts[f.Name] == nil {
			fork.SetFunc(f.Stub())
		}
	}
	return fork
}

func (e *Engine) interpFirst(ctx context.Context, b *batch) error {
	if e.hasty == nil {
		options := e.options
		options.MaxSteps = e.costs.stepBudget(b.modules[0])
		if limit := e.options.MaxSteps; limit > 0 && limit <= options.MaxSteps {
			e.hasty = e.patientInterp() // the caller's own limit comes first, and is final
		} else {
			e.hasty = e.newInterp(options)
		}
	}
	if err := b.retry(ctx, e.hasty, always, always); err != nil {
		return err
	}
	e.costs.interpreted(b.results)
	gaveUp := func(r engine.Result) bool { return e.hasty != e.patient && errors.Is(r.Err, engine.ErrStepLimit) }
	// The first module sets the standard, so it is worth a build to be sure of it. Later ones can be overruled.
	doubtful := func(r engine.Result) bool { return e.sample == nil && isDoubtful(r) }
	wantsNative := func(r engine.Result) bool {
		return gaveUp(r) || doubtful(r) || isUnsupported(r) || errors.Is(r.Err, engine.ErrTimeout)
	}
	if slices.ContainsFunc(b.results, wantsNative) && e.nativeMayAnswer(ctx) {
		first, better := b.results[0], always
		switch {
		case doubtful(first): // if both fail, the interpreter has the better explanation
			better = func(r engine.Result) bool { return r.Err == nil }
		case slices.ContainsFunc(b.results, gaveUp):
			better = func(r engine.Result) bool { return !cannotBuild(r) }
		}
		err := b.retry(ctx, measured{e.native, &e.costs}, wantsNative, better)
		if doubtful(first) && b.by[0] == native.Name && showsUndefinedBehavior(first) {
			b.results[0].Doubt = first.Err
		}
		if missing := new(toolchain.MissingError); errors.As(err, &missing) {
			e.nativeErr = err
		} else if err != nil {
			return err
		}
	}
	for i, r := range b.results {
		if isUnsupported(r) && b.by[i] != native.Name && e.nativeErr != nil {
			b.results[i].Err = fmt.Errorf("%w; and %w", r.Err, e.nativeErr)
		}
	}
	if slices.ContainsFunc(b.results, gaveUp) {
		return b.retry(ctx, e.patientInterp(), gaveUp, always)
	}
	return context.Cause(ctx)
}

func (e *Engine) nativeFirst(ctx context.Context, b *batch) error {
	if err := b.retry(ctx, measured{e.native, &e.costs}, always, always); err != nil || e.nativeOnly {
		return err
	}
	// The interpreter can often say why a program crashed.
	crashed := func(r engine.Result) bool { return errors.As(r.Err, new(*engine.Crash)) }
	trapped := func(r engine.Result) bool { return errors.As(r.Err, new(*engine.Trap)) }
	if err := b.retry(ctx, e.hasty, crashed, trapped); err != nil || !slices.ContainsFunc(b.results, isUnsupported) {
		return err
	}
	return b.retry(ctx, e.patientInterp(), isUnsupported, always)
}

func (e *Engine) patientInterp() engine.Engine {
	if e.patient == nil {
		e.patient = e.newInterp(e.options)
	}
	return e.patient
}

// nativeMayAnswer reports whether there is a native engine, and it counts as the interpreter did.
func (e *Engine) nativeMayAnswer(ctx context.Context) bool {
	if e.native == nil && e.nativeErr == nil {
		e.native, e.nativeErr = e.newNative(ctx)
	}
	if e.nativeErr == nil && e.sample != nil && !e.compared {
		e.compared = true
		results, err := measured{e.native, &e.costs}.Run(ctx, []*ir.Module{e.sample})
		if e.nativeErr = err; err == nil && !alike(results[0], e.sampleResult) {
			e.nativeErr = errors.New("the engines count this program differently, so they cannot share the work: use --engine native")
		}
	}
	if ctx.Err() != nil { // we have learnt nothing
		e.nativeErr, e.compared = nil, false
		return false
	}
	return e.nativeErr == nil
}

func alike(a, b engine.Result) bool {
	return a.Err == nil && a.Behavior == b.Behavior && maps.EqualFunc(a.Counts, b.Counts, slices.Equal)
}

// isDoubtful reports whether compiled code might do better than a run of the interpreter did.
func isDoubtful(r engine.Result) bool {
	if r.Err == nil {
		// LLVM folds calls of libm with the system's, so another last bit would look like a change of behaviour.
		// And a program that looks at its addresses may have failed because of them.
		return r.Approximate || r.Sensitive && r.Behavior.Status != 0
	}
	isFinal := errors.Is(r.Err, engine.ErrNoMain) || errors.Is(r.Err, engine.ErrStepLimit) || errors.Is(r.Err, engine.ErrOutputLimit)
	return !isFinal && !isUnsupported(r) && !errors.Is(r.Err, engine.ErrTimeout) && !errors.As(r.Err, new(*engine.Unresolved))
}

func showsUndefinedBehavior(r engine.Result) bool {
	trap, trapped := errors.AsType[*engine.Trap](r.Err)
	return trapped && trap.Name != interp.TrapCallDepth && !r.Sensitive && !r.Approximate
}

func isUnsupported(r engine.Result) bool { return errors.As(r.Err, new(*engine.Unsupported)) }

func cannotBuild(r engine.Result) bool {
	return isUnsupported(r) || errors.As(r.Err, new(*engine.Unresolved))
}

func always(engine.Result) bool { return true }

// batch is the modules of one call, and the best answers so far.
type batch struct {
	modules []*ir.Module
	results []engine.Result
	by      []string // the engine of each result
}

// retry runs the modules whose results are picked, and takes the new results that are better.
func (b *batch) retry(ctx context.Context, on engine.Engine, pick, better func(engine.Result) bool) error {
	var places []int
	var modules []*ir.Module
	for i, r := range b.results {
		if pick(r) {
			places, modules = append(places, i), append(modules, b.modules[i])
		}
	}
	if len(modules) == 0 {
		return nil
	}
	results, err := on.Run(ctx, modules)
	for i, r := range results {
		if better(r) {
			b.results[places[i]], b.by[places[i]] = r, on.Name()
		}
	}
	return err
}

// measured is the native engine, with the cost of its work recorded.
type measured struct {
	engine.Engine
	costs *costs
}

func (m measured) Run(ctx context.Context, modules []*ir.Module) ([]engine.Result, error) {
	start := time.Now()
	results, err := m.Engine.Run(ctx, modules)
	if err == nil {
		m.costs.built(modules, results, time.Since(start))
	}
	return results, err
}

func (e *Engine) engines() []engine.Engine {
	return slices.DeleteFunc(slices.Compact([]engine.Engine{e.hasty, e.patient, e.native}), func(x engine.Engine) bool { return x == nil })
}

// Retain lets both engines forget the functions that are not in the modules.
func (e *Engine) Retain(modules ...*ir.Module) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.costs.retain(modules)
	for _, x := range e.engines() {
		x.Retain(modules...)
	}
}

// Close closes both engines.
func (e *Engine) Close() (err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, x := range e.engines() {
		err = errors.Join(err, x.Close())
	}
	return err
}
