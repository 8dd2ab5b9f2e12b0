package interp

import (
	"testing"

	"weighbridge/internal/engine"
	"weighbridge/internal/engine/enginetest"
)

func TestSuite(t *testing.T) {
	enginetest.Run(t, func(_ *testing.T, options engine.Options) engine.Engine { return New(options) })
}
