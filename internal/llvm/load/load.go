// Package load turns a user's files into one module: IR, bitcode, C and C++, with or without clang's profile.
package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"

	"weighbridge/internal/bug"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/memory"
)

// Options says how inputs become IR.
type Options struct {
	// Toolchain is called at most once, and only if an input needs LLVM: a single .ll does not.
	Toolchain func() (*toolchain.Toolchain, error)

	CFlags  []string     // for clang, after weighbridge's own
	Profile string       // a .profdata or .profraw file, or a sample profile, to apply; may be empty
	Level   string       // of clang's pipeline, at which the profile is applied; empty is "O2"
	Stdin   io.Reader    // what "-" reads
	Warn    func(string) // may be nil

	// AsEmitted leaves C and C++ as clang's front end made them, so that no pass runs unseen.
	AsEmitted bool

	Loaded func(input string, m *ir.Module) // is told of each input in order, before they are linked; may be nil
	// Profiled is told of the result if a profile was applied. It may be nil.
	Profiled func(m *ir.Module, use *Use)
}

// Module reads IR, bitcode, C and C++ files and links them into one module, whose bodies may not be loaded yet.
func Module(ctx context.Context, inputs []string, options Options) (*ir.Module, error) {
	if len(inputs) == 0 {
		return nil, errors.New("there is no input")
	}
	if at := slices.Index(inputs, "-"); at >= 0 && slices.Contains(inputs[at+1:], "-") {
		return nil, errors.New("standard input is named twice")
	}
	l := newLoader(options)
	defer l.removeScratch()
	if err := l.openProfile(ctx); err != nil {
		return nil, l.explainProfileVersion(err)
	}
	modules := make([]*ir.Module, len(inputs))
	failures := make([]error, len(inputs))
	var group bug.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, input := range inputs {
		group.Go(func() error {
			modules[i], failures[i] = l.load(ctx, input)
			return failures[i]
		})
	}
	if group.Wait() != nil {
		return nil, l.explainProfileVersion(cmp.Or(failures...)) // the first in the order of the inputs
	}
	if l.Loaded != nil {
		for i, m := range modules {
			l.Loaded(inputs[i], m)
		}
	}
	m, err := l.link(ctx, modules)
	if err == nil {
		l.warnOfOptnone(m)
		if l.use != nil && l.Profiled != nil {
			l.Profiled(m, l.use)
		}
	}
	return m, err
}

// Contents is Module for the bytes of one file of IR or bitcode.
func Contents(ctx context.Context, name string, data []byte, options Options) (*ir.Module, error) {
	l := newLoader(options)
	defer l.removeScratch()
	if err := l.openProfile(ctx); err != nil {
		return nil, l.explainProfileVersion(err)
	}
	m, err := l.read(ctx, name, data)
	return m, l.explainProfileVersion(err)
}

type loader struct {
	Options
	profile *profileFile // nil if there is none

	mu      sync.Mutex // guards Warn, scratch and use
	use     *Use
	scratch []string
}

func newLoader(options Options) *loader {
	if options.Toolchain == nil {
		options.Toolchain = func() (*toolchain.Toolchain, error) { return nil, errors.New("no LLVM was chosen") }
	}
	options.Toolchain = sync.OnceValues(options.Toolchain)
	return &loader{Options: options}
}

func (l *loader) warn(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.Warn != nil {
		l.Warn(fmt.Sprintf(format, args...))
	}
}

// scratchDir makes a directory that lasts until Module returns.
func (l *loader) scratchDir() (string, error) {
	dir, err := os.MkdirTemp("", "weighbridge-")
	if err == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.scratch = append(l.scratch, dir)
	}
	return dir, err
}

func (l *loader) removeScratch() {
	for _, dir := range l.scratch {
		os.RemoveAll(dir)
	}
}

// tool returns a program of the chosen LLVM, which is needed for the given purpose.
func (l *loader) tool(name, purpose string) (*toolchain.Toolchain, string, error) {
	t, err := l.Toolchain()
	path := ""
	if err == nil && name != "opt" {
		path, err = t.Tool(name)
	}
	if err != nil {
		return nil, "", fmt.Errorf("%s takes LLVM's %s: %w", purpose, name, err)
	}
	return t, path, nil
}

// runOn prepares a run of opt on a module's text or bitcode.
func (l *loader) runOn(t *toolchain.Toolchain, file, input, pipeline string) *toolchain.OptRun {
	return &toolchain.OptRun{Toolchain: t, File: file, Input: input, Pipeline: pipeline, Warn: func(message string) { l.warn("%s", message) }}
}

func (l *loader) load(ctx context.Context, input string) (*ir.Module, error) {
	name, data, err := Bytes(input, l.Stdin)
	if err != nil {
		return nil, err
	}
	if language := languageOf(input); language != "" && !ir.IsBitcode(data) {
		return l.compile(ctx, source{path: input, language: language, text: data})
	}
	return l.read(ctx, name, data)
}

func (l *loader) read(ctx context.Context, name string, data []byte) (m *ir.Module, err error) {
	switch {
	case ir.IsBitcode(data):
		m, err = l.disassemble(ctx, name, data)
	case isIndexedProfile(data):
		err = fmt.Errorf("%s is a profile, not a program: give it with --profile", name)
	default:
		if err = memory.Tightest().Admit(name, len(data), copiesInReading); err == nil {
			m, err = ir.Read(name, data)
		}
	}
	if err != nil || l.profile == nil {
		return m, err
	}
	return l.profileIR(ctx, m)
}

func (l *loader) disassemble(ctx context.Context, name string, bitcode []byte) (*ir.Module, error) {
	t, _, err := l.tool("opt", "reading the bitcode in "+name)
	if err != nil {
		return nil, err
	}
	run := l.runOn(t, name, string(bitcode), "verify")
	text, err := run.Output(ctx)
	if err != nil {
		return nil, err
	}
	return run.Parse(text)
}

func (l *loader) warnOfOptnone(m *ir.Module) {
	var marked []string
	for _, f := range m.Funcs() {
		if f.Defined && f.Attrs().Has("optnone") {
			marked = append(marked, f.Name)
		}
	}
	const advice = "no pass will touch %s: compile with -O2 -Xclang -disable-llvm-passes, or give weighbridge the source"
	if len(marked) == 1 {
		l.warn("%s: @%s is marked optnone, so "+advice, m.File, ir.Printable(marked[0]), "it")
	} else if len(marked) > 1 {
		l.warn("%s: @%s and %d more are marked optnone, so "+advice, m.File, ir.Printable(marked[0]), len(marked)-1, "them")
	}
}
