package llvm

import (
	"context"
	"errors"

	"weighbridge/internal/ir"
	"weighbridge/internal/step"
)

func (r *optRun) recordDumps(context.Context, step.Request) (*ir.Module, error) {
	return nil, errors.New("the dumps recorder is not built yet")
}
