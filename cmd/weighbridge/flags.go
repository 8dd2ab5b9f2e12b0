package main

import (
	"errors"
	"fmt"
	"strings"

	"weighbridge/internal/engine"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// checkFlags say how a program is checked. reduce begins with a check, so it has them too.
type checkFlags struct {
	jobFlags
	pipeline pipelineFlags
	noRun    bool

	all []*pflag.Flag
}

// register must come before the command's other flags.
func (c *checkFlags) register(cmd *cobra.Command) {
	c.pipeline.register(cmd)
	c.registerCheck(cmd, engine.DefaultTimeout)
	flags := cmd.Flags()
	flags.BoolVar(&c.noRun, "no-run", false, "run nothing: report what follows from the profile; an input may be a directory of lit tests")
	flags.BoolVar(&c.options.Inject, "inject", false, "with --no-run, first give each function without a profile a plausible one")
	flags.BoolVar(&c.options.Presence, "presence", false, "also list each site that a step leaves with no claim, whether or not it ran")
	flags.VisitAll(func(flag *pflag.Flag) { c.all = append(c.all, flag) })
}

// words spells the flags that were given, so that another command can repeat the check.
func (c *checkFlags) words() []string {
	var words []string
	for _, flag := range c.all {
		switch {
		case !flag.Changed:
		case flag.Shorthand == "O":
			words = append(words, "-O"+flag.Value.String())
		case flag.Value.Type() == "bool":
			words = append(words, strings.TrimSuffix("--"+flag.Name+"="+flag.Value.String(), "=true"))
		default:
			words = append(words, "--"+flag.Name, flag.Value.String())
		}
	}
	return words
}

// levels returns what may follow -O.
func levels() []string { return []string{"1", "2", "3", "s", "z"} }

func defaultPipeline(level string) string { return "default<O" + level + ">" }

// pipelineFlags choose the passes.
type pipelineFlags struct {
	level, passes string
}

func (p *pipelineFlags) register(cmd *cobra.Command) {
	cmd.Flags().VarP(choice{&p.level, levels()}, "level", "O", "run LLVM's default pipeline: -O1, -O2, -O3, -Os or -Oz")
	completeWith(cmd, "level", levels()...)
	cmd.Flags().StringVar(&p.passes, "passes", "", "run this `PIPELINE`, written as for opt -passes")
}

func (p *pipelineFlags) given() bool { return p.level != "" || p.passes != "" }

func (p *pipelineFlags) pipeline() (string, error) {
	switch {
	case p.level != "" && p.passes != "":
		return "", fmt.Errorf("give -O%s or --passes, not both; --passes '%s,...' combines them", p.level, defaultPipeline(p.level))
	case p.level != "":
		return defaultPipeline(p.level), nil
	case p.passes == "":
		return "", errors.New("say which passes to run: -O1, -O2, -O3 or --passes PIPELINE")
	}
	return p.passes, nil
}

// splitArgs parts the inputs from the program's own arguments, which follow "--".
func splitArgs(cmd *cobra.Command, args []string) (inputs, programArgs []string, err error) {
	if inputs = args; cmd.ArgsLenAtDash() >= 0 {
		inputs, programArgs = args[:cmd.ArgsLenAtDash()], args[cmd.ArgsLenAtDash():]
	}
	if len(inputs) == 0 {
		err = fmt.Errorf("name an input: a .ll, .bc, .c or .cpp file, or - for standard input\nSee `%s --help`", cmd.CommandPath())
	}
	return inputs, programArgs, err
}
