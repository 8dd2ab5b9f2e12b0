package toolchain

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"weighbridge/internal/ir"
	"weighbridge/internal/proc"
)

// StdinName is what LLVM calls a module that it read from standard input.
const StdinName = "<stdin>"

var opaquePointer = regexp.MustCompile(`[ (\[{<]ptr[ ,)\]}>\n]`)

// OptRun is one pipeline on one module, which may take several runs of opt.
type OptRun struct {
	Toolchain *Toolchain
	File      string // the module's name in messages
	Input     string // its text or bitcode
	Pipeline  string // may be empty
	Flags     []string
	Dir       string // where opt runs; empty for here

	Timeout  time.Duration // for each run; 0 is proc.DefaultTimeout
	CacheDir string        // where the input of a crash is kept; see [CacheDir]
	Warn     func(string)  // is told of opt's warnings; may be nil
}

// NewOptRun prepares a run of the pipeline on m.
func (t *Toolchain) NewOptRun(m *ir.Module, pipeline string) *OptRun {
	run := &OptRun{Toolchain: t, File: m.File, Input: m.String(), Pipeline: pipeline, Flags: t.ReaderFlags(m)}
	isSourceName := func(d *ir.Directive) bool { return strings.HasPrefix(d.Text(), "source_filename") }
	if m.File != "" && !slices.ContainsFunc(m.Directives(), isSourceName) {
		// As if opt had opened the file. It shares the first line, so that errors keep their line numbers.
		run.Input = "source_filename = " + ir.QuoteString(m.File) + " " + run.Input
	}
	return run
}

// ReaderFlags returns the flags that this LLVM's opt needs to read m. Give clang each after -mllvm.
func (t *Toolchain) ReaderFlags(m *ir.Module) []string {
	if t.Major == 14 && !m.Scope.TypedPointers() && opaquePointer.MatchString(m.String()) {
		return []string{"-opaque-pointers"}
	}
	return nil
}

// Verify returns an *OptError if this LLVM cannot read m, or finds it broken.
func (t *Toolchain) Verify(ctx context.Context, m *ir.Module) error {
	_, err := t.NewOptRun(m, "verify").Output(ctx, "-disable-output")
	return err
}

// Command returns the run of opt that prints the optimised module.
func (r *OptRun) Command(flags ...string) proc.Command {
	args := []string{r.Toolchain.Opt, "-S"}
	if r.Pipeline != "" { // even an empty one rules out the old pass manager
		pipeline, needed := r.Toolchain.Spell(r.Pipeline)
		args = append(append(args, "-passes="+pipeline), needed...)
	}
	return proc.Command{
		Args:    slices.Concat(args, r.Flags, flags),
		Dir:     r.Dir,
		Stdin:   strings.NewReader(r.Input),
		Timeout: r.Timeout,
	}
}

// Output runs opt and returns what it printed, even if it failed.
func (r *OptRun) Output(ctx context.Context, flags ...string) (string, error) {
	var stdout strings.Builder
	var stderr proc.Capped
	command := r.Command(flags...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(ctx); err != nil {
		return stdout.String(), r.Explain(ctx, err, stderr.String())
	}
	r.PassOnWarnings(stderr.String())
	return stdout.String(), nil
}

// ExpandPipeline returns the pipeline with every default and parameter written out, even if opt failed.
func (r *OptRun) ExpandPipeline(ctx context.Context) (string, error) {
	text, err := r.Output(ctx, "-print-pipeline-passes", "-disable-output")
	return strings.TrimSpace(text), err
}

// PassOnWarnings leaves out the remarks on loop hints that were not followed, which say nothing of the input.
func (r *OptRun) PassOnWarnings(stderr string) {
	if r.Warn == nil {
		return
	}
	told := map[string]bool{}
	for line := range strings.Lines(stderr) {
		if _, message, found := strings.Cut(line, "warning: "); found && !told[message] && !strings.Contains(message, "loop not ") {
			told[message] = true
			r.Warn("opt: " + ir.Printable(strings.ReplaceAll(strings.TrimSpace(message), StdinName, r.File)))
		}
	}
}

// Parse reads a module that opt printed.
func (r *OptRun) Parse(text string) (*ir.Module, error) {
	if text == "" {
		return nil, fmt.Errorf("opt of %v printed no module, given the flags %s", r.Toolchain, proc.QuoteArgs(r.Flags))
	}
	if rest, found := strings.CutPrefix(text, "; ModuleID = '"+StdinName+"'"); found && r.File != "" {
		text = "; ModuleID = '" + ir.Printable(r.File) + "'" + rest
	}
	m, err := ir.Parse(r.File, text)
	if err != nil {
		return nil, fmt.Errorf("cannot read what %v made of the module: %w", r.Toolchain, err)
	}
	return m, nil
}
