package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/job"
	"weighbridge/internal/llvm/load"
	"weighbridge/internal/report/baseline"
	"weighbridge/internal/report/page"
	"weighbridge/internal/report/sarif"
)

// reportFlags are check's files: the HTML page and the baselines.
type reportFlags struct {
	html, baseline, writeBaseline string

	inputs     []string
	definedIn  map[string]string // the input, by function
	known      *baseline.Baseline
	comparison *baseline.Comparison // nil without --baseline
}

func (r *reportFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&r.html, "html", "", "also write the report to `FILE`, as one page that works offline")
	flags.StringVar(&r.baseline, "baseline", "", "report, and fail on, only the findings that the baseline `FILE` lacks")
	flags.StringVar(&r.writeBaseline, "write-baseline", "", "record the findings in the baseline `FILE`")
}

// prepare finds what is wrong with the flags before the check runs.
func (r *reportFlags) prepare(cmd *cobra.Command, inputs, filesRead []string) (err error) {
	if r.html == "-" || r.writeBaseline == "-" {
		return errors.New("--html and --write-baseline take a file, since standard output has the report")
	}
	if r.html != "" && r.writeBaseline != "" && filepath.Clean(r.html) == filepath.Clean(r.writeBaseline) {
		return errors.New("--html and --write-baseline name the same file")
	}
	if r.inputs, r.definedIn = inputs, map[string]string{}; r.baseline != "" {
		r.known, err = readBaseline(cmd, r.baseline)
	}
	// A baseline may be brought up to date in place.
	return errors.Join(err, checkWritable(append(filesRead, r.baseline), r.html), checkWritable(filesRead, r.writeBaseline))
}

// noteDefinitions remembers which input a function came from. Of several copies, the linker keeps the name of the first.
func (r *reportFlags) noteDefinitions(input string, m *ir.Module) {
	for _, f := range m.Funcs() {
		if f.Defined && r.definedIn[f.Name] == "" {
			r.definedIn[f.Name] = input
		}
	}
}

func readBaseline(cmd *cobra.Command, path string) (*baseline.Baseline, error) {
	name, data, err := load.Bytes(path, cmd.InOrStdin())
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("the baseline %s does not exist: make it with --write-baseline", path)
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the baseline: %w", err)
	}
	return baseline.Parse(name, data)
}

// compare returns the findings that count: the new ones, or all if there is no baseline.
func (r *reportFlags) compare(result *finding.Report, j *job.Job) []*finding.Finding {
	if r.known == nil {
		return result.Findings
	}
	r.comparison = r.known.For(r.filePaths(result)).Compare(result.Findings)
	// What was not checked is not known to be gone.
	r.comparison.Removed = slices.DeleteFunc(r.comparison.Removed, func(e baseline.Entry) bool {
		uncheckedFile := e.File != "" && result.Files != nil && !result.Files.Keys[e.File]
		return result.Partial || uncheckedFile || !j.Covers(e.Pass, e.Function)
	})
	return r.comparison.Added
}

// filePaths returns the paths of the files that the check was given, by their keys.
func (r *reportFlags) filePaths(result *finding.Report) (paths map[string]string, linked bool) {
	if result.Files != nil {
		return result.Files.Paths, false
	}
	paths = map[string]string{}
	for _, input := range r.inputs {
		path, _ := filepath.Abs(input) // without it, no entry of a suite is taken for this input's
		paths[path] = path
	}
	return paths, true
}

// writeFiles writes the page even if the check failed, but never a baseline that would then lack findings.
func (r *reportFlags) writeFiles(cmd *cobra.Command, result *finding.Report, failed bool, reduce func(*finding.Finding) string) error {
	var pageErr, baselineErr error
	if r.html != "" {
		options := page.Options{Inputs: r.inputs, ReduceCommand: reduce, Baseline: r.comparison}
		pageErr = writeOutput(cmd, r.html, func(w io.Writer) error { return page.Write(w, result, options) })
	}
	if r.writeBaseline != "" && failed {
		warn(cmd, "the check did not finish, so "+r.writeBaseline+" was not written")
	} else if r.writeBaseline != "" {
		baselineErr = writeOutput(cmd, r.writeBaseline, baseline.Of(result.Findings).Write)
	}
	return errors.Join(pageErr, baselineErr)
}

func (r *reportFlags) printSARIF(cmd *cobra.Command, result *finding.Report) error {
	options := sarif.Options{
		Version: buildVersion(), Inputs: r.inputs, DefinedIn: r.definedIn, Baseline: r.comparison, Warn: func(message string) { warn(cmd, message) },
	}
	options.Root, _ = os.Getwd() // without it, paths stay as they are
	return sarif.Write(cmd.OutOrStdout(), result, options)
}
