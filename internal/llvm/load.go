package llvm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"weighbridge/internal/ir"
	"weighbridge/internal/proc"
)

// LoadOptions says how inputs become IR.
type LoadOptions struct {
	// Toolchain is called at most once, and only if an input needs LLVM: a single .ll does not.
	Toolchain func() (*Toolchain, error)

	CFlags  []string     // for clang, after weighbridge's own
	Profile string       // a .profdata or .profraw file to apply; may be empty
	Stdin   io.Reader    // what "-" reads
	Warn    func(string) // may be nil
}

// Load reads IR, bitcode, C and C++ files and links them into one module, whose bodies may not be loaded yet.
func Load(ctx context.Context, inputs []string, options LoadOptions) (*ir.Module, error) {
	if len(inputs) == 0 {
		return nil, errors.New("there is no input")
	}
	if at := slices.Index(inputs, "-"); at >= 0 && slices.Contains(inputs[at+1:], "-") {
		return nil, errors.New("standard input is named twice")
	}
	l := newLoader(options)
	defer l.removeScratch()
	if err := l.openProfile(ctx); err != nil {
		return nil, err
	}
	modules := make([]*ir.Module, len(inputs))
	failures := make([]error, len(inputs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, input := range inputs {
		group.Go(func() error {
			modules[i], failures[i] = l.load(ctx, input)
			return failures[i]
		})
	}
	if group.Wait() != nil {
		return nil, failures[slices.IndexFunc(failures, func(err error) bool { return err != nil })]
	}
	m, err := l.link(ctx, modules)
	if err == nil {
		l.warnOfOptnone(m)
	}
	return m, err
}

type loader struct {
	LoadOptions
	profile *profileFile // nil if there is none

	mu      sync.Mutex // guards Warn and scratch
	scratch []string
}

func newLoader(options LoadOptions) *loader {
	if options.Toolchain == nil {
		options.Toolchain = func() (*Toolchain, error) { return nil, errors.New("no LLVM was chosen") }
	}
	options.Toolchain = sync.OnceValues(options.Toolchain)
	return &loader{LoadOptions: options}
}

func (l *loader) warn(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.Warn != nil {
		l.Warn(fmt.Sprintf(format, args...))
	}
}

// scratchDir makes a directory that lasts until Load returns.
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
func (l *loader) tool(name, purpose string) (*Toolchain, string, error) {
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
func (l *loader) runOn(t *Toolchain, file, input, pipeline string) *optRun {
	o := NewOptimizer(t, Options{Timeout: proc.DefaultTimeout, Warn: func(message string) { l.warn("%s", message) }})
	return &optRun{Optimizer: o, file: file, input: input, pipeline: pipeline}
}

func (l *loader) load(ctx context.Context, input string) (m *ir.Module, err error) {
	name, data, err := l.read(input)
	if err != nil {
		return nil, err
	}
	switch language := languageOf(input); {
	case ir.IsBitcode(data):
		m, err = l.disassemble(ctx, name, data)
	case language != "":
		return l.compile(ctx, source{path: input, language: language, text: data})
	case strings.EqualFold(filepath.Ext(input), ".bc") && !isText(data):
		err = fmt.Errorf("%s: this is not LLVM bitcode: it does not begin with BC", name)
	default:
		m, err = ir.Read(name, data)
	}
	if err != nil || l.profile == nil {
		return m, err
	}
	return l.profileIR(ctx, m)
}

func isText(data []byte) bool { return !slices.Contains(data[:min(len(data), 512)], 0) }

func (l *loader) read(input string) (name string, data []byte, err error) {
	name, reader := input, l.Stdin
	if input == "-" {
		if name = stdinName; reader == nil {
			return "", nil, errors.New("there is no standard input to read")
		}
	} else {
		file, err := os.Open(input)
		if err != nil {
			return "", nil, err
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.Size() > ir.MaxFileSize {
			return "", nil, tooLarge(name)
		}
		reader = file
	}
	// Pieces are joined only at the end, so an endless stream costs no more memory than the limit.
	var pieces [][]byte
	for total := 0; total <= ir.MaxFileSize; {
		piece := make([]byte, min(max(total, 64<<10), 1<<20))
		n, err := io.ReadFull(reader, piece)
		pieces, total = append(pieces, piece[:n]), total+n
		switch {
		case err == nil:
		case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
			return "", nil, err
		case total <= ir.MaxFileSize:
			return name, bytes.Join(pieces, nil), nil
		}
	}
	return "", nil, tooLarge(name)
}

func tooLarge(name string) error {
	return fmt.Errorf("%s: larger than %d MiB, which is the limit", name, ir.MaxFileSize>>20)
}

func (l *loader) disassemble(ctx context.Context, name string, bitcode []byte) (*ir.Module, error) {
	t, _, err := l.tool("opt", "reading the bitcode in "+name)
	if err != nil {
		return nil, err
	}
	run := l.runOn(t, name, string(bitcode), "verify")
	text, err := run.output(ctx)
	if err != nil {
		return nil, err
	}
	return run.parse(text)
}

func (l *loader) link(ctx context.Context, modules []*ir.Module) (*ir.Module, error) {
	if len(modules) == 1 {
		return modules[0], nil
	}
	t, linker, err := l.tool("llvm-link", "linking several inputs")
	if err != nil {
		return nil, err
	}
	dir, err := l.scratchDir()
	if err != nil {
		return nil, err
	}
	var flags, paths, renames []string
	for i, m := range modules {
		path := filepath.Join(dir, strconv.Itoa(i)+".ll")
		if err := os.WriteFile(path, []byte(m.String()), 0o600); err != nil {
			return nil, err
		}
		flags, paths, renames = append(flags, t.ReaderFlags(m)...), append(paths, path), append(renames, path, m.File)
	}
	text, err := proc.Command{Args: slices.Concat([]string{linker, "-S"}, slices.Compact(flags), paths)}.Output(ctx)
	if failure := new(proc.Error); errors.As(err, &failure) && failure.Status == 1 {
		for _, m := range modules { // one of them may be too new, or broken
			if _, err := NewOptimizer(t, Options{}).newRun(m, "verify").output(ctx); err != nil {
				return nil, err
			}
		}
		message := strings.NewReplacer(renames...).Replace(strings.TrimSpace(failure.Stderr))
		return nil, errors.New("cannot link the inputs: " + printableLines(message))
	}
	if err != nil {
		return nil, err
	}
	return ir.Parse(modules[0].File, string(text))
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
