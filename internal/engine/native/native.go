// Package native counts a module's sites by adding counters, building it with
// clang and running it.
//
// It is made for many modules that differ in a few functions. Each version of
// a function is compiled once, under a symbol of its own. Callers reach it
// through a stub that bears the function's name and jumps through a table, and
// a run fills that table at start-up. So one executable serves many modules,
// and a run costs one exec. docs/native.md has the whole picture.
package native

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"slices"
	"sync"

	"weighbridge/internal/bug"
	"weighbridge/internal/engine"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/toolchain"
)

// Name is what --engine calls this engine.
const Name = "native"

// Engine is the native engine. Calls from several goroutines take turns.
type Engine struct {
	mu      sync.Mutex
	options engine.Options
	planner *planner
	builder *builder
}

// New returns an engine that builds with the toolchain's clang. It touches nothing until it runs.
func New(llvm *toolchain.Toolchain, options engine.Options) *Engine {
	options = options.WithDefaults()
	host := target{os: runtime.GOOS, arch: runtime.GOARCH, pageSize: os.Getpagesize(), typedPointers: llvm.Major < 15}
	planner := newPlanner(host, options)
	return &Engine{options: options, planner: planner, builder: newBuilder(llvm, host, planner.symbols, options)}
}

// Name returns "native".
func (e *Engine) Name() string { return Name }

// Run builds what the modules hold that is new, and runs each of them.
func (e *Engine) Run(ctx context.Context, modules []*ir.Module) ([]engine.Result, error) {
	return e.runAll(ctx, modules, make([]engine.Scattering, len(modules)))
}

// Build is part of engine.Builder. It leaves one core to whoever makes the versions.
func (e *Engine) Build(ctx context.Context, versions []engine.Version) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	planned, err := e.planner.prepare(ctx, versions)
	if err != nil || len(planned) == 0 {
		return err
	}
	e.builder.readerFlags = e.builder.toolchain.ReaderFlags(versions[0].Module)
	return e.builder.compileVersions(ctx, slices.Values(planned), max(e.options.Jobs-1, 1))
}

// Scatter lets the system put the stack, the heap and the libraries where it likes. That moves
// the heap by whole pages, so the start-up code moves it within the page. Variables stay.
func (e *Engine) Scatter(ctx context.Context, m *ir.Module, scatterings []engine.Scattering) ([]engine.Result, error) {
	return e.runAll(ctx, slices.Repeat([]*ir.Module{m}, len(scatterings)), scatterings)
}

func (e *Engine) runAll(ctx context.Context, modules []*ir.Module, scatterings []engine.Scattering) ([]engine.Result, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(modules) > 0 {
		e.builder.readerFlags = e.builder.toolchain.ReaderFlags(modules[0])
	}
	jobs, err := e.planner.plan(ctx, modules)
	if err != nil {
		return nil, err
	}
	if err := e.builder.compile(ctx, jobs); err != nil {
		return nil, err
	}
	defer e.builder.removeOldPrograms()
	if err := e.builder.link(ctx, jobs); err != nil {
		return nil, err
	}
	results := make([]engine.Result, len(jobs))
	err = inParallel(ctx, e.options.Jobs, len(jobs), func(ctx context.Context, i int) (err error) {
		if results[i].Err = jobs[i].err; results[i].Err == nil {
			results[i], err = e.run(ctx, jobs[i], scatterings[i])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

// Retain forgets the functions that are not in the modules, and deletes the object files that hold only such.
func (e *Engine) Retain(modules ...*ir.Module) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.builder.retain(e.planner.retain(modules))
}

// Close removes the engine's temporary directory.
func (e *Engine) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.builder.close()
}

// inParallel calls work for 0 to n-1, on at most jobs goroutines, until one call fails or ctx ends.
func inParallel(ctx context.Context, jobs, n int, work func(ctx context.Context, i int) error) error {
	group, running := bug.WithContext(ctx)
	group.SetLimit(jobs)
	for i := 0; i < n && running.Err() == nil; i++ {
		group.Go(func() error { return work(running, i) })
	}
	err := group.Wait()
	return cmp.Or(context.Cause(ctx), err)
}
