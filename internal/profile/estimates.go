package profile

import (
	"slices"

	"weighbridge/internal/ir"
)

func hasEstimate(f *ir.Function) bool { return f.Defined && EntryClaim(f).Kind == Expected }

// HasEstimates reports whether a module has synthetic entry counts.
func HasEstimates(m *ir.Module) bool { return slices.ContainsFunc(m.Funcs(), hasEstimate) }

// KeepEstimates gives what Annotate made of m the synthetic entry counts that m has, and returns it.
// Passes treat those unlike real ones, so a check must not replace them.
func KeepEstimates(annotated, m *ir.Module) *ir.Module {
	for _, f := range m.Funcs() {
		if hasEstimate(f) {
			annotated.Func(f.Name).SetMeta(nil, "prof", f.Meta.Get("prof"))
		}
	}
	return annotated
}
