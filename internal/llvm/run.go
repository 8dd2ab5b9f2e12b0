package llvm

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/proc"
)

// stdinName is what LLVM calls a module that it read from standard input.
const stdinName = "<stdin>"

var opaquePointer = regexp.MustCompile(`[ (\[{<]ptr[ ,)\]}>\n]`)

// optRun is one pipeline on one module, which may take several runs of opt.
type optRun struct {
	*Optimizer
	file     string
	input    string
	pipeline string
	flags    []string
}

func (o *Optimizer) newRun(m *ir.Module, pipeline string) *optRun {
	run := &optRun{Optimizer: o, file: m.File, input: m.String(), pipeline: pipeline}
	run.flags = slices.Concat(o.toolchain.ReaderFlags(m), o.options.Flags)
	isSourceName := func(d *ir.Directive) bool { return strings.HasPrefix(d.Text(), "source_filename") }
	if m.File != "" && !slices.ContainsFunc(m.Directives(), isSourceName) {
		// As if opt had opened the file. It shares the first line, so that errors keep their line numbers.
		run.input = "source_filename = " + ir.QuoteString(m.File) + " " + run.input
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
	_, err := NewOptimizer(t, Options{}).newRun(m, "verify").output(ctx, "-disable-output")
	return err
}

// command returns the run of opt that prints the optimised module.
func (r *optRun) command(flags ...string) proc.Command {
	return proc.Command{
		Args:    slices.Concat([]string{r.toolchain.Opt, "-S", "-passes=" + r.pipeline}, r.flags, flags),
		Stdin:   strings.NewReader(r.input),
		Timeout: r.options.Timeout,
	}
}

// output runs opt and returns what it printed, even if it failed.
func (r *optRun) output(ctx context.Context, flags ...string) (string, error) {
	var stdout strings.Builder
	var stderr proc.Capped
	command := r.command(flags...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(ctx); err != nil {
		return stdout.String(), r.explain(ctx, err, stderr.String())
	}
	r.passOnWarnings(stderr.String())
	return stdout.String(), nil
}

// expandPipeline returns the pipeline with every default and parameter written out, even if opt failed.
func (r *optRun) expandPipeline(ctx context.Context) (string, error) {
	text, err := r.output(ctx, "-print-pipeline-passes", "-disable-output")
	return strings.TrimSpace(text), err
}

// passOnWarnings leaves out the remarks on loop hints that were not followed, which say nothing of the input.
func (r *optRun) passOnWarnings(stderr string) {
	for line := range strings.Lines(stderr) {
		if _, message, found := strings.Cut(line, "warning: "); found && !strings.Contains(message, "loop not ") {
			r.warn("opt: " + ir.Printable(strings.ReplaceAll(strings.TrimSpace(message), stdinName, r.file)))
		}
	}
}

// parse reads a module that opt printed.
func (r *optRun) parse(text string) (*ir.Module, error) {
	if text == "" {
		return nil, fmt.Errorf("opt of %v printed no module, given the flags %s", r.toolchain, proc.Quote(r.flags))
	}
	if rest, found := strings.CutPrefix(text, "; ModuleID = '"+stdinName+"'"); found && r.file != "" {
		text = "; ModuleID = '" + ir.Printable(r.file) + "'" + rest
	}
	m, err := ir.Parse(r.file, text)
	if err != nil {
		return nil, fmt.Errorf("cannot read what %v made of the module: %w", r.toolchain, err)
	}
	return m, nil
}
