package main

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"weighbridge/internal/check"
)

// checkFlags say how a program is checked. reduce begins with a check, so it has them too.
type checkFlags struct {
	tools    toolFlags
	pipeline pipelineFlags
	run      runFlags
	findings findingFlags

	all []*pflag.Flag
}

// register must come before the command's other flags.
func (c *checkFlags) register(cmd *cobra.Command) {
	c.pipeline.register(cmd)
	c.tools.register(cmd)
	c.tools.registerRecorder(cmd)
	c.run.register(cmd)
	c.findings.register(cmd)
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { c.all = append(c.all, flag) })
}

// words spells the flags that were given, so that another command can repeat the check.
func (c *checkFlags) words() []string {
	var words []string
	for _, flag := range c.all {
		switch {
		case !flag.Changed:
		case flag.Shorthand == "O":
			words = append(words, "-O"+flag.Value.String())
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

// findingFlags say what counts as a finding.
type findingFlags struct {
	tolerance share
	minCount  uint64
	function  string
	pass      string
}

func (f *findingFlags) register(cmd *cobra.Command) {
	f.tolerance = check.DefaultTolerance
	flags := cmd.Flags()
	flags.Var(&f.tolerance, "tolerance", "a site is off if its error is above this, given as 0.05 or 5%")
	flags.Uint64Var(&f.minCount, "min-count", 0, "ignore sites that ran fewer than `N` times")
	flags.StringVar(&f.function, "function", "", "check only the functions that match `REGEXP`")
	flags.StringVar(&f.pass, "pass", "", "check only the steps of the pass `NAME`")
}

func (f *findingFlags) options() (check.Options, error) {
	options := check.Options{Tolerance: float64(f.tolerance), MinCount: f.minCount, Pass: f.pass}
	if f.function == "" {
		return options, nil
	}
	var err error
	if options.Function, err = regexp.Compile(f.function); err != nil {
		return options, fmt.Errorf("--function: %w", err)
	}
	return options, nil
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
