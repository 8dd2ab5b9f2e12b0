package record

import (
	"context"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/step"
)

// Legacy runs passes of the old pass manager, which its flags must name. That has no
// instrumentation, so they make one step together, whose lineage is guessed.
type Legacy struct {
	*Optimizer
	Passes []string // as flags
}

// Record tells of the one step.
func (l Legacy) Record(ctx context.Context, m *ir.Module, request step.Request) (*ir.Module, error) {
	after, err := l.Optimize(ctx, m, "")
	if err != nil {
		return nil, err
	}
	observe := request.Step
	request.Step = func(s *step.Step) error {
		s.Pass = strings.ReplaceAll(strings.Join(l.Passes, ","), ",-", ",")[1:]
		return observe(s)
	}
	return step.Given{After: after}.Record(ctx, m, request)
}
