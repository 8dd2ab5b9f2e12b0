package main

import (
	"errors"

	"github.com/spf13/cobra"

	"weighbridge/internal/check"
	"weighbridge/internal/repair"
	"weighbridge/internal/report"
)

type repairCommand struct {
	jobFlags
	pipeline pipelineFlags

	feed   bool
	output string
	format string
	top    int
}

func newRepairCommand() *cobra.Command {
	r := &repairCommand{}
	cmd := &cobra.Command{
		Use:   "repair INPUT... (-O1|-O2|-O3 | --passes P) [--feed] -o OUT.ll",
		Short: "Optimise a module, and put right the weights that follow from its profile",
		Long: `repair runs a pipeline, never the program, and writes the optimised module with better
weights: exact where they follow from the input's profile, moved inside their bounds
where they are impossible, and otherwise as the passes left them.

Without --feed, nothing but !prof differs from what opt writes.`,
		Example: `  weighbridge repair prog.ll -O2 -o prog.opt.ll
  weighbridge repair prog.c --profile prog.profdata -O2 --feed -o prog.opt.ll`,
		RunE: r.execute,
	}
	r.pipeline.register(cmd)
	r.registerInputs(cmd)
	r.registerOptimizer(cmd)
	r.registerJobs(cmd)
	r.options.Tolerance = check.DefaultTolerance
	flags := cmd.Flags()
	flags.BoolVar(&r.feed, "feed", false, "write the weights back after each step, so that later passes decide on them")
	flags.StringVarP(&r.output, "output", "o", "", "write the module to `FILE`; with - it goes to standard output, and the report to standard error")
	flags.Var((*share)(&r.options.Tolerance), "tolerance", "leave a site alone if its error cannot be above this, given as 0.05 or 5%")
	flags.Uint64Var(&r.options.MinCount, "min-count", 0, "change only sites that run at least `N` times")
	flags.StringVar(&r.options.Function, "function", "", "change only the functions whose symbol or demangled name matches `REGEXP`")
	addChoice(cmd, &r.format, "format", "the form of the report", "text", "json")
	flags.IntVar(&r.top, "top", 10, "spell out the `N` largest changes; 0 for all")
	return cmd
}

func (r *repairCommand) execute(cmd *cobra.Command, args []string) error {
	inputs, programArgs, err := splitArgs(cmd, args)
	switch {
	case err != nil:
		return err
	case len(programArgs) > 0:
		return errors.New("repair does not run the program, so it takes no arguments after --")
	}
	if err := checkModuleOutput(r.filesRead(inputs), r.output); err != nil {
		return err
	}
	result, err := r.repair(cmd, inputs)
	if err != nil {
		return err
	}
	r.warnOfUnmatchedFunction(cmd, result.Notes)
	if err := writeModule(cmd, r.output, result.Module); err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if r.output == "-" {
		out = cmd.ErrOrStderr()
	}
	if r.format == "json" {
		return report.JSON(out, report.RepairDocument{Version: report.JSONVersion, Result: result})
	}
	return report.RepairText(out, result, r.top)
}

func (r *repairCommand) repair(cmd *cobra.Command, inputs []string) (*repair.Result, error) {
	j, err := r.newJob(cmd, nil)
	if err != nil {
		return nil, err
	}
	pipeline, err := r.pipeline.pipeline()
	if err != nil {
		return nil, err
	}
	module, err := j.LoadFor(cmd.Context(), pipeline, inputs...)
	if err != nil {
		return nil, err
	}
	defer showProgress(cmd, j).clear()
	return j.Repair(cmd.Context(), module, pipeline, r.feed)
}
