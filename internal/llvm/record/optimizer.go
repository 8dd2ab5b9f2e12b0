// Package record runs pipelines through opt and tells their steps, which it learns from a plugin or from dumps.
package record

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/step"
)

// Recorder is a way to learn a pipeline's steps from opt.
type Recorder string

// The recorders.
const (
	Auto   Recorder = "auto"   // the plugin if it can be built, otherwise dumps
	Plugin Recorder = "plugin" // fast, and knows lineage
	Dumps  Recorder = "dumps"  // needs nothing but opt
)

// Options adjusts an Optimizer. The zero value is ready to use.
type Options struct {
	Recorder Recorder      // empty is Auto
	Flags    []string      // further flags for opt, such as -unroll-runtime
	Timeout  time.Duration // for one run of opt, with the time it waits for the observer; 0 is a day
	Dir      string        // where opt runs; empty for here
	CacheDir string        // empty is weighbridge in the user's cache directory

	// Warn is told, once each, of a plugin being compiled, of a fallback and of opt's warnings. It may be nil.
	Warn func(message string)
}

// Optimizer runs pipelines through opt. It is safe for concurrent use.
type Optimizer struct {
	llvm    *toolchain.Toolchain
	options Options

	warned    sync.Map
	building  sync.Mutex
	plugin    string
	pluginErr error
	unloaded  atomic.Pointer[error] // why opt refused the plugin
}

var _ step.Optimizer = (*Optimizer)(nil)

// New returns an optimiser that drives the toolchain's opt. It starts nothing yet.
func New(llvm *toolchain.Toolchain, options Options) *Optimizer {
	if options.Timeout == 0 {
		options.Timeout = 24 * time.Hour
	}
	return &Optimizer{llvm: llvm, options: options}
}

// With returns an optimiser like o, with further flags, a directory and a time limit, that uses o's plugin and warns of nothing.
func (o *Optimizer) With(ctx context.Context, flags []string, dir string, timeout time.Duration) *Optimizer {
	options := o.options
	options.Flags, options.Timeout, options.Warn = slices.Concat(flags, options.Flags), timeout, nil
	options.Dir = dir
	other := New(o.llvm, options)
	if options.Recorder != Dumps {
		other.plugin, other.pluginErr = o.Plugin(ctx)
	}
	return other
}

// Version returns "LLVM 22.1.8" or the like.
func (o *Optimizer) Version() string { return o.llvm.String() }

// Optimize runs the pipeline on m. When opt fails, the error is a *toolchain.OptError.
func (o *Optimizer) Optimize(ctx context.Context, m *ir.Module, pipeline string) (*ir.Module, error) {
	run := o.newPipelineRun(ctx, m, pipeline)
	text, err := run.Output(ctx)
	if err != nil {
		return nil, err
	}
	return run.Parse(text)
}

// Record runs the pipeline on m and reports its steps. When opt fails, the error is a *toolchain.OptError.
func (o *Optimizer) Record(ctx context.Context, m *ir.Module, request step.Request) (*ir.Module, error) {
	run := o.newPipelineRun(ctx, m, request.Pipeline)
	if o.options.Recorder == Dumps {
		return recordDumps(ctx, run, request)
	}
	plugin, err := o.Plugin(ctx)
	if err == nil {
		var last *ir.Module
		if last, err = recordPlugin(ctx, run, plugin, request); !errors.Is(err, errPluginNotLoaded) {
			return last, err
		}
		o.unloaded.Store(&err)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if o.options.Recorder == Plugin {
		return nil, fmt.Errorf("cannot use the recorder plugin: %w", err)
	}
	o.warn(fmt.Sprintf("recording from opt's dumps, which is much slower and gives weaker verdicts, for lack of the plugin: %v", err))
	return recordDumps(ctx, run, request)
}

// Plugin returns the path of the recorder plugin, which it compiles if the cache lacks it.
func (o *Optimizer) Plugin(ctx context.Context) (string, error) {
	if refusal := o.unloaded.Load(); refusal != nil {
		return "", *refusal
	}
	o.building.Lock()
	defer o.building.Unlock()
	if o.plugin != "" || o.pluginErr != nil {
		return o.plugin, o.pluginErr
	}
	plugin, err := o.buildPlugin(ctx)
	if ctx.Err() == nil {
		o.plugin, o.pluginErr = plugin, err
	}
	return plugin, err
}

func (o *Optimizer) warn(message string) {
	if _, told := o.warned.LoadOrStore(message, true); !told && o.options.Warn != nil {
		o.options.Warn(message)
	}
}
