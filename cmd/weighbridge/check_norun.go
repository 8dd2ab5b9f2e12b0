package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"weighbridge/internal/check"
	"weighbridge/internal/repair"
)

// noRunFlags are those of a check that runs nothing.
type noRunFlags struct{ on, inject bool }

func (n *noRunFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&n.on, "no-run", false, "run nothing: report what follows from the profile; an input may be a directory of lit tests")
	cmd.Flags().BoolVar(&n.inject, "inject", false, "with --no-run, first give each function without a profile a plausible one")
}

func (n *noRunFlags) given() bool { return n.on || n.inject }

func (c *checkCommand) checkWithoutRunning(cmd *cobra.Command, inputs, programArgs []string, common check.Options) (*check.Report, error) {
	options := repair.CheckOptions{Options: common, Inject: c.noRun.inject}
	var err error
	if options.Pipeline, err = c.pipeline.pipeline(); err != nil && c.after == "" {
		return nil, err
	}
	module, err := c.tools.load(cmd, inputs)
	if err != nil {
		return nil, err
	}
	if err := c.chooseOptimizer(cmd, &options.Options); err != nil {
		return nil, err
	}
	result, err := repair.Check(cmd.Context(), module, options)
	if errors.Is(err, repair.ErrNoProfile) {
		err = fmt.Errorf("%s: %w; --inject makes one up", module.File, err)
	}
	return result, err
}
