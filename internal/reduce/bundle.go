package reduce

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/proc"
	"weighbridge/internal/profile"
	"weighbridge/internal/reduce/twin"
	"weighbridge/internal/report/irdiff"
	"weighbridge/internal/report/picture"
	"weighbridge/internal/symbol"
)

// The files of a bundle. A change of behaviour has no pictures, and a function that the step made has no first one.
// Only an undetermined finding may have twins.
const (
	BeforeFile        = "before.ll"
	AfterFile         = "after.ll"
	TestFile          = "test.ll"
	ReportFile        = "report.md"
	BeforePictureFile = "before.svg"
	AfterPictureFile  = "after.svg"
	FirstTwinFile     = "twin-1.ll"
	SecondTwinFile    = "twin-2.ll"
)

func bundleFiles() []string {
	return []string{BeforeFile, AfterFile, TestFile, ReportFile, BeforePictureFile, AfterPictureFile, FirstTwinFile, SecondTwinFile}
}

// Bundle holds the files of a reduced finding, by name.
type Bundle map[string][]byte

// Paths returns the files that writing a bundle to dir may replace or remove.
func Paths(dir string) (paths []string) {
	for _, name := range bundleFiles() {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// CheckDir reports whether a bundle may be written to dir: it is missing or empty, unless force is set.
func CheckDir(dir string, force bool) error {
	entries, err := os.ReadDir(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return fmt.Errorf("cannot write to %s: %w", dir, errors.Unwrap(err))
	case len(entries) > 0 && !force:
		return fmt.Errorf("%s already has files: name another directory, or give --force to replace the report in it", dir)
	}
	return nil
}

// Write writes each file atomically into dir, which it makes if need be. With
// force it replaces an earlier bundle there, and leaves other files alone.
func (b Bundle) Write(dir string, force bool) error {
	if err := CheckDir(dir, force); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(b)) {
		if !slices.Contains(bundleFiles(), name) {
			return fmt.Errorf("%q is not a file of a bundle", name)
		}
		if err := renameio.WriteFile(filepath.Join(dir, name), b[name], 0o666, renameio.WithTempDir(dir)); err != nil {
			return err
		}
	}
	for _, name := range bundleFiles() {
		if _, written := b[name]; !written {
			if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

// bugReport is what the files are written from.
type bugReport struct {
	*reproducer
	result    *Result
	optimizer string
	opt       []string // the command that runs the pipeline, without its files

	beforeText string
	site       profile.Site // in the last module; zero for a change of behaviour
	twins      []twin.Run
}

func (r *reducer) bundle(ctx context.Context, result *Result) (Bundle, error) {
	b := &bugReport{reproducer: r.best, result: result, optimizer: r.options.Check.Optimizer.Version()}
	flags, header := slices.Concat(r.options.OptFlags, r.options.CommandFlags), "; passes: "+r.pipeline+"\n"
	if len(flags) > 0 {
		header += "; opt-flags: " + ir.Printable(proc.QuoteArgs(flags)) + "\n"
	}
	if b.opt = append([]string{"opt"}, flags...); r.pipeline != "" { // flags name the passes of the old pass manager
		b.opt = append(b.opt, "-passes="+r.pipeline)
	}
	b.opt = append(b.opt, "-S")
	if b.optimizer == "builtin" {
		b.opt = append([]string{"weighbridge"}, b.opt...)
	}
	if !b.lasting || b.finding.Kind == finding.Behavior {
		b.after = b.step.After
	}
	b.annotated.Compact()
	b.beforeText = b.annotated.String()
	after := b.after.Fork()
	after.RemoveDirectives(func(d *ir.Directive) bool { return strings.HasPrefix(d.Text(), "source_filename") })
	after.Compact()
	files := Bundle{BeforeFile: []byte(header + b.beforeText), AfterFile: []byte(after.String())}
	if b.finding.Kind != finding.Behavior {
		if err := b.draw(files); err != nil {
			return nil, err
		}
	}
	if b.finding.Twin {
		b.twins = r.twins(ctx)
	}
	for i, run := range b.twins {
		run.Program.Compact()
		files[[]string{FirstTwinFile, SecondTwinFile}[i]] = []byte(header + run.Program.String())
	}
	files[TestFile], files[ReportFile] = []byte(b.litTest()), []byte(b.markdown(files))
	return files, nil
}

func (r *reducer) twins(ctx context.Context) []twin.Run {
	if r.best.annotated.LoadAll() != nil {
		return nil
	}
	return twin.Runs(ctx, twin.Subject{
		Module: r.best.annotated, Finding: r.best.finding, Functions: concernedBy(r.best.step, r.best.finding), Tolerance: r.options.Check.Tolerance,
		Optimize: func(ctx context.Context, m *ir.Module) (*ir.Module, error) {
			return r.options.Check.Optimizer.Optimize(ctx, m, r.pipeline)
		},
	})
}

func (b *bugReport) command(files ...string) string { return proc.Quote(slices.Concat(b.opt, files)) }

func (b *bugReport) isCounted() bool { return b.basis == programRun || b.basis == madeUpCalls }

// provenance says where the weights of before.ll come from.
func (b *bugReport) provenance() string {
	switch b.basis {
	case programRun:
		return "The weights are the exact counts of one run of @main."
	case madeUpCalls:
		return "The weights are the exact counts of some calls of this code."
	case ownClaims:
		return "The weights are those that the pass was given."
	}
	return "The weights describe no run; only their presence matters."
}

// draw also finds the site.
func (b *bugReport) draw(files Bundle) error {
	evidence, final := b.finding.Evidence, b.after.Func(b.finding.Function)
	if err := errors.Join(final.Load(), evidence.After.Load()); err != nil {
		return err
	}
	drawn, found := b.finding.Locate(evidence.After)
	if b.site, _ = b.finding.Locate(final); !found || b.site.Func == nil {
		return fmt.Errorf("the optimiser's output lacks the site of its last step in @%s", final.Name)
	}
	view := picture.View{Blocks: picture.MaxBlocks, Focus: drawn.Block(), Off: map[*ir.Instr]bool{drawn.Instr: true}, Title: "@" + symbol.Name(final.Name) + " after " + b.finding.Pass}
	files[AfterPictureFile] = []byte(picture.New(evidence.After, evidence.AfterCounts, b.isCounted()).Standalone(view))
	if before := evidence.Before; before != nil {
		if err := before.Load(); err != nil {
			return err
		}
		diff := irdiff.Compare(before, evidence.After)
		view = picture.View{Blocks: picture.MaxBlocks, Focus: diff.Counterpart(diff.Find(drawn)), Title: "@" + symbol.Name(final.Name) + " before " + b.finding.Pass}
		files[BeforePictureFile] = []byte(picture.New(before, evidence.BeforeCounts, b.isCounted()).Standalone(view))
	}
	return nil
}
