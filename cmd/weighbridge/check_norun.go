package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"weighbridge/internal/check"
	"weighbridge/internal/finding"
	"weighbridge/internal/job"
	"weighbridge/internal/llvm/lit"
	"weighbridge/internal/llvm/record"
	"weighbridge/internal/repair"
	"weighbridge/internal/step"
)

// testTimeout limits opt's run on one lit test, unless --timeout is given.
const testTimeout = 2 * time.Minute

// noRunFlags are those of a check that runs nothing.
type noRunFlags struct{ on, inject bool }

func (n *noRunFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&n.on, "no-run", false, "run nothing: report what follows from the profile; an input may be a directory of lit tests")
	cmd.Flags().BoolVar(&n.inject, "inject", false, "with --no-run, first give each function without a profile a plausible one")
}

func (n *noRunFlags) given() bool { return n.on || n.inject }

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func mayHaveRunLines(input string) bool {
	extension := strings.ToLower(filepath.Ext(input))
	return extension == ".ll" || extension == ".md" || isDirectory(input)
}

func (c *checkCommand) checkWithoutRunning(cmd *cobra.Command, inputs, programArgs []string, common check.Options) (*finding.Report, error) {
	hasDirectory := slices.ContainsFunc(inputs, isDirectory)
	onlyTests := !slices.ContainsFunc(inputs, func(input string) bool { return !mayHaveRunLines(input) })
	switch {
	case !c.noRun.on:
		return nil, errors.New("--inject needs --no-run; with a run, an input without a profile is measured")
	case len(programArgs) > 0:
		return nil, errors.New("--no-run does not run the program, so it takes no arguments after --")
	case c.after != "" && (c.pipeline.given() || hasDirectory || c.noRun.inject):
		return nil, errors.New("--after compares one input that has a profile with one output, so it takes no pipeline, directory or --inject")
	}
	bar := newProgressBar(cmd)
	defer bar.clear()
	options := repair.CheckOptions{Options: common, Inject: c.noRun.inject}
	options.Jobs, options.EveryStep, options.Progress, options.KeepEvidence = c.run.cores(), c.everyStep, bar.update, c.reports.html != ""
	var err error
	if c.after == "" && (c.pipeline.given() || !onlyTests) {
		if options.Pipeline, err = c.pipeline.pipeline(); err != nil {
			return nil, err
		}
	}
	if hasDirectory || c.after == "" && options.Pipeline == "" {
		return c.checkTests(cmd, inputs, options)
	}
	module, err := c.tools.load(cmd, inputs...)
	if err != nil {
		return nil, err
	}
	if err := c.chooseOptimizer(cmd, &options.Options); err != nil {
		return nil, err
	}
	result, err := repair.Check(cmd.Context(), module, options)
	if errors.Is(err, repair.ErrNoProfile) {
		err = fmt.Errorf("%s: %w%s", module.File, err, c.injectHint())
	}
	return result, err
}

func (c *checkCommand) injectHint() string {
	if c.noRun.inject {
		return ", and --inject found no way through any function"
	}
	return "; --inject makes one up"
}

// checkTests checks each file on its own, by its RUN: lines unless there is a pipeline.
func (c *checkCommand) checkTests(cmd *cobra.Command, inputs []string, options repair.CheckOptions) (*finding.Report, error) {
	files, err := lit.Find(inputs)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("there is no .ll file in %s", inputs[0])
	}
	suite := job.Suite{CheckOptions: options}
	if err := c.equip(cmd, &suite); err != nil {
		return nil, err
	}
	result, err := suite.Check(cmd.Context(), files)
	if err != nil {
		return nil, err
	}
	skipped := result.Files.Skipped
	lacksProfile := slices.ContainsFunc(skipped, func(skip finding.Skip) bool { return skip.Reason == finding.NoProfile })
	if len(files) == 1 && !isDirectory(inputs[0]) && len(skipped) == 1 {
		hint := "; give -O1, -O2, -O3 or --passes PIPELINE"
		if lacksProfile {
			hint = c.injectHint()
		} else if skipped[0].Detail != "" {
			hint = ": " + skipped[0].Detail
		}
		return nil, fmt.Errorf("cannot check %s: %s%s", files[0], skipped[0].Reason, hint)
	}
	if lacksProfile && !c.noRun.inject {
		result.Notes = append(result.Notes, "--inject makes up a profile for the files that have none.")
	}
	return result, nil
}

// equip gives a suite its optimiser.
func (c *checkCommand) equip(cmd *cobra.Command, suite *job.Suite) (err error) {
	if suite.Optimizer, err = c.tools.optimizer(cmd); err != nil {
		return err
	}
	opt, isLLVM := suite.Optimizer.(*record.Optimizer)
	if !isLLVM {
		return nil
	}
	timeout := testTimeout
	if cmd.Flags().Changed("timeout") {
		timeout = time.Duration(c.run.timeout)
	}
	suite.WithFlags = func(flags []string) step.Optimizer { return opt.With(cmd.Context(), flags, timeout) }
	suite.Optimizer = suite.WithFlags(nil)
	llvm, err := c.tools.toolchain(cmd.Context())
	if err == nil {
		suite.Flags, err = llvm.FlagKinds(cmd.Context())
	}
	return err
}
