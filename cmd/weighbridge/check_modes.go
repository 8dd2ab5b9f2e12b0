package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"weighbridge/internal/finding"
	"weighbridge/internal/job"
)

// mode says which pipeline the flags ask for, and whether the inputs are a suite, whose files are checked each on its own.
func (c *checkFlags) mode(cmd *cobra.Command, j *job.Job, inputs []string, after bool) (pipeline string, isSuite bool, err error) {
	hasDirectory := slices.ContainsFunc(inputs, isDirectory)
	if !slices.ContainsFunc(inputs, func(input string) bool { return !job.IsLog(input) && !job.IsDatabase(input) }) {
		c.noRun = true // there is no program to run
	}
	if err := c.refuseConflicts(j, hasDirectory, after); err != nil {
		return "", false, err
	}
	byRunLines := c.noRun && !after && !c.pipeline.given() && !slices.ContainsFunc(inputs, cannotHaveRunLines)
	if !after && !byRunLines {
		pipeline, err = c.pipeline.pipeline()
	}
	if isSuite = byRunLines || c.noRun && hasDirectory || slices.ContainsFunc(inputs, job.IsDatabase); isSuite && cmd.Flags().Changed("timeout") {
		j.OptTimeout = j.Timeout
	}
	return pipeline, isSuite, err
}

// check does the kind of check that the flags and inputs ask for. It returns a report, an error, or both if it ended early.
func (c *checkCommand) check(cmd *cobra.Command, j *job.Job, inputs []string) (*finding.Report, error) {
	pipeline, isSuite, err := c.mode(cmd, j, inputs, c.after != "")
	if err != nil {
		return nil, err
	}
	ctx := cmd.Context()
	defer showProgress(cmd, j).clear()
	if isSuite {
		return j.CheckSuite(ctx, inputs, pipeline)
	}
	module, err := j.LoadFor(ctx, pipeline, inputs...)
	if err == nil && c.after != "" {
		err = j.LoadAfter(ctx, c.after)
	}
	if err != nil {
		return nil, err
	}
	if c.noRun {
		return j.CheckClaims(ctx, module, pipeline)
	}
	program, err := j.Open(ctx, module)
	if err != nil {
		return nil, err
	}
	defer program.Close()
	return program.Check(ctx, pipeline)
}

func (c *checkFlags) refuseConflicts(j *job.Job, hasDirectory, after bool) error {
	pipeline := c.pipeline.given()
	switch {
	case j.Hints && (j.Inject || j.Presence || j.Profile != "" || len(j.Args) > 0):
		return errors.New("--hints takes the hints for the profile and runs nothing, so it takes no --profile, --inject, --presence or arguments after --")
	case j.Hints && !after && !pipeline && !hasDirectory:
		return errors.New("say what to check: -O1, -O2, -O3, --passes PIPELINE or --after FILE")
	case j.Inject && !c.noRun:
		return errors.New("--inject needs --no-run; with a run, an input without a profile is measured")
	case c.noRun && len(j.Args) > 0:
		return errors.New("--no-run does not run the program, so it takes no arguments after --")
	case c.noRun && after && (pipeline || hasDirectory || j.Inject):
		return errors.New("--after compares one input that has a profile with one output, so it takes no pipeline, directory or --inject")
	case after && pipeline:
		return errors.New("give --after or a pipeline, not both")
	case !c.noRun && hasDirectory && !after && !pipeline:
		return errors.New("say what to check: a directory is either a log of `weighbridge wrap`, or tests that take --no-run")
	case !c.noRun && !after && !pipeline:
		return errors.New("say what to check: -O1, -O2, -O3, --passes PIPELINE or --after FILE")
	}
	return nil
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func cannotHaveRunLines(input string) bool {
	extension := strings.ToLower(filepath.Ext(input))
	return extension != ".ll" && extension != ".md" && !isDirectory(input) && !job.IsDatabase(input)
}
