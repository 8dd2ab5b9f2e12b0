package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"weighbridge/internal/engine"
	"weighbridge/internal/report"
)

type measureCommand struct {
	jobFlags
	output string
}

func newMeasureCommand() *cobra.Command {
	m := &measureCommand{}
	cmd := &cobra.Command{
		Use:   "measure INPUT... -o OUT.ll [-- ARG...]",
		Short: "Run a program and write its IR with the exact profile",
		Long: `measure runs a program and writes its module with entry counts, branch weights and a
ProfileSummary that are exactly what it did. A profile that the input has is replaced.`,
		Example: `  weighbridge measure prog.c -o prog.ll
  weighbridge measure main.c util.c --stdin data.txt -o prog.ll -- --verbose`,
		RunE: m.execute,
	}
	m.registerInputs(cmd)
	m.registerRun(cmd, engine.DefaultTimeout)
	cmd.Flags().StringVarP(&m.output, "output", "o", "", "write the module to `FILE`; - is standard output")
	return cmd
}

func (m *measureCommand) execute(cmd *cobra.Command, args []string) error {
	inputs, programArgs, err := splitArgs(cmd, args)
	if err != nil {
		return err
	}
	if err := checkModuleOutput(m.filesRead(inputs), m.output); err != nil {
		return err
	}
	j, err := m.newJob(cmd, programArgs)
	if err != nil {
		return err
	}
	module, err := j.Load(cmd.Context(), inputs...)
	if err != nil {
		return err
	}
	program, err := j.Open(cmd.Context(), module)
	if err != nil {
		return err
	}
	measured, err := program.Measure(cmd.Context())
	program.Close() // before any output, since a closed pipe ends the process at once
	if err != nil {
		return err
	}
	for _, sentence := range measured.Warnings {
		warnInSentence(cmd, sentence)
	}
	if n := len(measured.Unstable); n > 0 {
		warn(cmd, fmt.Sprintf("the program is unstable: the counts of %s differ between runs, such as %s; the profile is that of one run",
			report.Count(n, "site"), report.PlaceName(measured.Unstable[0])))
	}
	return writeModule(cmd, m.output, measured.Module)
}
