package record

import (
	"context"
	"slices"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/toolchain"
)

// newPipelineRun is newRun for a module that may have been optimised before, as the output of
// clang -O2 -fprofile-use has. cg-profile adds its module flag without looking for an earlier one,
// and opt then aborts on the pair, so a pipeline with that pass gets the module without the flag.
func (o *Optimizer) newPipelineRun(ctx context.Context, m *ir.Module, pipeline string) *toolchain.OptRun {
	run := o.newRun(m, pipeline)
	flags := m.Named(moduleFlags)
	if flags == nil || !slices.ContainsFunc(flags.Nodes, isCallGraphProfile) {
		return run
	}
	// If opt refuses the pipeline, the run itself will say why.
	if expanded, _ := run.ExpandPipeline(ctx); !strings.Contains(expanded, "cg-profile") {
		return run
	}
	o.warn(m.File + ` has been optimised before; its "CG Profile" flag is dropped, since the pipeline writes a new one`)
	m = m.Fork()
	m.SetNamed(moduleFlags, slices.DeleteFunc(slices.Clone(flags.Nodes), isCallGraphProfile))
	return o.newRun(m, pipeline)
}

func (o *Optimizer) newRun(m *ir.Module, pipeline string) *toolchain.OptRun {
	run := o.llvm.NewOptRun(m, pipeline)
	run.Flags = append(run.Flags, o.options.Flags...)
	run.Dir, run.Timeout, run.CacheDir, run.Warn = o.options.Dir, o.options.Timeout, o.options.CacheDir, o.warn
	return run
}

const moduleFlags = "llvm.module.flags"

func isCallGraphProfile(flag *ir.Node) bool {
	operands := flag.Operands()
	return len(operands) == 3 && operands[1].String() == "CG Profile"
}
