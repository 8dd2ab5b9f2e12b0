// Package cause says what a step did to a finding's site, in terms that hold no name or count, so that the
// findings of one fault can be told from those of another. Reports and campaigns group by it, and a reduction keeps to it.
package cause

import (
	"crypto/sha256"
	"fmt"

	"weighbridge/internal/finding"
)

// Explain sets the Cause, Shape and FunctionSize of a finding in the changed function.
func (c *Change) Explain(f *finding.Finding) {
	f.FunctionSize = c.after.NumInstrs()
	if f.Step == 0 {
		name(f, string(f.Site))
	} else {
		name(f, c.Pattern(f).String())
	}
}

// ExplainBehavior sets the Cause and Shape of a change of behaviour.
func ExplainBehavior(f *finding.Finding) { name(f, "the program does something else") }

// name leaves the verdict out of the key, since it depends on the counts as much as on the fault.
func name(f *finding.Finding, shape string) {
	f.Shape, f.Cause = shape, fmt.Sprintf("%.5x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", f.Pass, f.Kind, shape)))
}
