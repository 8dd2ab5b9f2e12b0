package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"weighbridge/internal/finding"
	"weighbridge/internal/proc"
	"weighbridge/internal/report"
)

type checkCommand struct {
	checkFlags
	reports reportFlags

	after  string
	format string
	failOn failOn
	text   report.TextOptions
}

func newCheckCommand() *cobra.Command {
	c := &checkCommand{failOn: defaultFailOn()}
	cmd := &cobra.Command{
		Use:   "check INPUT... (-O1|-O2|-O3 | --passes P | --after FILE) [--no-run] [-- ARG...]",
		Short: "Name the passes that put a profile off",
		Long: `check runs a pipeline on a program and compares the profile after each step with what
the program really does. An input without a profile is measured first.

It runs the program many times, and with the native engine it does so with your rights.
With --no-run it runs nothing, and reports what follows from the input's profile alone.`,
		Example: `  weighbridge check prog.c -O2
  weighbridge check before.ll --passes loop-rotate --format json
  weighbridge check before.ll --after after.ll
  weighbridge check --no-run --inject llvm/test/Transforms/SimplifyCFG
  weighbridge check wb    # a log of weighbridge wrap
  weighbridge check compile_commands.json --profile app.profdata`,
		RunE: c.execute,
	}
	c.register(cmd)
	c.reports.register(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&c.options.Hints, "hints", false, "run nothing: report each __builtin_expect, [[likely]] or cold_path that is lost, inverted or made certain")
	flags.StringVar(&c.after, "after", "", "compare the input with this optimised `FILE`, and run no pass")
	flags.BoolVar(&c.options.EveryStep, "every-step", false, "take no shortcut: run the whole module after each step")
	addChoice(cmd, &c.format, "format", "the form of the report", "text", "json", "sarif")
	flags.BoolVar(&c.options.Audit, "audit", false, "derive every step and test every count against its bounds; the JSON report has the figures")
	flags.Var(&c.failOn, "fail-on", "the verdicts and kinds that make the exit status 1; also any or none")
	completeWith(cmd, "fail-on", failOnWords()...)
	flags.IntVar(&c.text.Top, "top", 10, "spell out the worst `N` findings, or causes if there are several files; 0 for all")
	flags.BoolVar(&c.text.All, "all", false, "spell out inherited and undetermined findings too")
	return cmd
}

func (c *checkCommand) execute(cmd *cobra.Command, args []string) error {
	inputs, programArgs, err := splitArgs(cmd, args)
	if err != nil {
		return err
	}
	if err := c.reports.prepare(cmd, inputs, append(c.filesRead(inputs), c.after)); err != nil {
		return err
	}
	if c.options.Presence && !cmd.Flags().Changed("fail-on") {
		c.failOn = append(c.failOn, string(finding.Missing))
	}
	if c.options.Hints {
		c.noRun, c.text.All = true, true
	}
	c.text.Reduce = c.reduceCommand(inputs, programArgs)
	c.options.KeepEvidence, c.options.Loaded = c.reports.html != "", c.reports.noteDefinitions
	c.options.NoTwins = !c.showsUndetermined()
	j, err := c.newJob(cmd, programArgs)
	if err != nil {
		return err
	}
	result, err := c.check(cmd, j, inputs)
	if result == nil {
		return err
	}
	c.warnOfUnmatchedFunction(cmd, result.Notes)
	counted := c.reports.compare(result, j)
	if err := errors.Join(err, c.print(cmd, result, counted, err), c.reports.writeFiles(cmd, result, err != nil, c.text.Reduce)); err != nil {
		return err
	}
	if slices.ContainsFunc(counted, c.failOn.matches) {
		return errFindings
	}
	return nil
}

// showsUndetermined reports whether any output may spell out an undetermined finding. Twins are dear, and serve only those.
func (c *checkCommand) showsUndetermined() bool {
	return c.format != "text" || c.text.All || c.reports.html != "" || slices.ContainsFunc(c.failOn, mayBeUndetermined)
}

func (c *checkCommand) print(cmd *cobra.Command, result *finding.Report, counted []*finding.Finding, cause error) error {
	if c.format == "sarif" {
		return c.reports.printSARIF(cmd, result)
	}
	if c.format == "json" {
		document := report.Document{Version: report.JSONVersion, Report: result, Baseline: c.reports.comparison}
		if cause != nil {
			document.Error = cause.Error()
		}
		return report.JSON(cmd.OutOrStdout(), document)
	}
	if cause != nil && len(result.Steps)+len(result.Findings) == 0 {
		return nil // "No findings" would only stand in front of the cause
	}
	// What makes the check fail is never folded away.
	c.text.All = c.text.All || slices.ContainsFunc(counted, func(f *finding.Finding) bool {
		return c.failOn.matches(f) && !f.IsBug() && !f.IsAbsent()
	})
	c.text.Baseline = c.reports.comparison
	return report.Text(cmd.OutOrStdout(), result, c.text)
}

// reduceCommand returns a function that spells the command which reduces a finding of this check.
func (c *checkCommand) reduceCommand(inputs, programArgs []string) func(*finding.Finding) string {
	if c.after != "" || slices.Contains(inputs, "-") {
		return nil
	}
	words := slices.Concat([]string{"weighbridge", "reduce"}, inputs, c.words())
	if len(programArgs) > 0 {
		programArgs = append([]string{"--"}, programArgs...)
	}
	return func(f *finding.Finding) string {
		if f.Step == 0 {
			return ""
		}
		var file []string
		if f.File != "" && !slices.Equal(inputs, []string{f.File}) {
			file = []string{"--file", f.File}
		}
		return proc.Quote(slices.Concat(words, file, []string{"--finding", f.ID, "-o", "report-" + f.ID}, programArgs))
	}
}
