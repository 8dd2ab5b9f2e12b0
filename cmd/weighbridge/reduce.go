package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"weighbridge/internal/finding"
	"weighbridge/internal/job"
	"weighbridge/internal/reduce"
	"weighbridge/internal/report"
	"weighbridge/internal/symbol"
)

type reduceCommand struct {
	checkFlags

	reduction job.Reduction
	file      string
	output    string
	force     bool
}

func newReduceCommand() *cobra.Command {
	c := &reduceCommand{}
	cmd := &cobra.Command{
		Use:   "reduce INPUT... (-O1|-O2|-O3 | --passes P) [--no-run] [--finding ID] -o DIR [-- ARG...]",
		Short: "Turn a finding into a small bug report",
		Long: `reduce shrinks any finding of check to a few lines that still show it under one pass. It
writes before.ll, after.ll, a lit test, an issue that is ready to paste, and pictures.

Ctrl-C and --time end the search, and keep the best so far.`,
		Example: `  weighbridge reduce prog.c -O2 -o report
  weighbridge reduce prog.ll -O2 --finding 3fa9c1d2 --time 30s -o report
  weighbridge reduce --no-run --inject llvm/test/Transforms/GVN -o report
  weighbridge reduce wb --finding 3fa9c1d2 -o report    # a log of weighbridge wrap`,
		RunE: c.execute,
	}
	c.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&c.reduction.Finding, "finding", "", "reduce the finding with this `ID` (default the worst derivable one)")
	flags.StringVar(&c.file, "file", "", "in a directory or a log, check only the file of this `NAME`")
	flags.StringVarP(&c.output, "output", "o", "", "write the report into `DIR`")
	flags.Var((*duration)(&c.reduction.Time), "time", "stop shrinking after this long (default no limit)")
	flags.BoolVar(&c.force, "force", false, "write into a directory that already has files")
	return cmd
}

func (c *reduceCommand) execute(cmd *cobra.Command, args []string) error {
	inputs, programArgs, err := splitArgs(cmd, args)
	if err != nil {
		return err
	}
	if c.output == "" {
		return errors.New("say where to write the report: -o DIR")
	}
	if err := cmp.Or(reduce.CheckDir(c.output, c.force), refuseToReplace(c.filesRead(inputs), reduce.Paths(c.output)...)); err != nil {
		return err
	}
	result, err := c.reduce(cmd, inputs, programArgs)
	if err != nil {
		return err
	}
	if err := result.Files.Write(c.output, c.force); err != nil {
		return err
	}
	c.summarise(cmd.OutOrStdout(), result)
	return nil
}

func (c *reduceCommand) reduce(cmd *cobra.Command, inputs, programArgs []string) (*reduce.Result, error) {
	j, err := c.newJob(cmd, programArgs)
	if err != nil {
		return nil, err
	}
	if !c.noRun && !slices.ContainsFunc(inputs, isDirectory) && !slices.ContainsFunc(inputs, job.IsDatabase) {
		if _, err := c.pipeline.pipeline(); err != nil {
			return nil, err // unlike that of mode, it does not offer --after
		}
	}
	pipeline, isSuite, err := c.mode(cmd, j, inputs, false)
	if err != nil {
		return nil, err
	}
	ctx, bar := cmd.Context(), showProgress(cmd, j)
	defer bar.clear()
	c.reduction.Pipeline, c.reduction.Progress = pipeline, func(p reduce.Progress) {
		bar.say(fmt.Sprintf("reduced to %s, %s", report.Count(p.Instructions, "instruction"), report.Count(p.Candidates, "candidate")))
	}
	c.reduction.Warn = func(note string) { warnInSentence(cmd, note) }
	if isSuite {
		return j.ReduceSuite(ctx, inputs, c.file, c.reduction)
	}
	if c.file != "" {
		return nil, errors.New("--file chooses among the files of a directory of tests or of a log")
	}
	module, err := j.LoadFor(ctx, pipeline, inputs...)
	if err != nil {
		return nil, err
	}
	if c.noRun {
		return j.ReduceClaims(ctx, module, c.reduction)
	}
	program, err := j.Open(ctx, module)
	if err != nil {
		return nil, err
	}
	defer program.Close()
	return program.Reduce(ctx, c.reduction)
}

func (c *reduceCommand) summarise(w io.Writer, result *reduce.Result) {
	f := result.Finding
	what := fmt.Sprintf("%s, %s %s", f.Verdict, f.Kind, f.Site)
	if f.Kind == finding.Behavior {
		what = "a change of behaviour"
	}
	printLines(w, fmt.Sprintf("Reduced finding %s (%s: %s) from %d to %s, with %s.", result.Original.ID, f.Pass, what,
		result.From, report.Count(result.Instructions, "instruction"), report.Count(result.Candidates, "candidate")))
	if result.Stopped {
		printLines(w, "The search was stopped early; this is the best so far.")
	}
	for _, note := range result.Notes {
		printLines(w, symbol.Demangle(note))
	}
	printLines(w, "The report is "+filepath.Join(c.output, reduce.ReportFile)+".")
}
