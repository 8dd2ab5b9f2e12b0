package equate

import (
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
)

// Fact is something about the code after the step that bears on a site.
type Fact struct {
	Rule     rule.Set // one of InvariantLoop, ConstantTripCount, GlobalStores and GlobalFlow
	Suffices bool     // it gives the site's shares without any count

	Loop *cfg.Loop
	Trip int64 // on which the site ends the loop

	Global  string
	Load    *ir.Instr
	Values  []uint64    // GlobalStores: all that the load may see; GlobalFlow: those for which the condition holds
	Initial bool        // the global's initial value is among them
	Stores  []*ir.Instr // those that may run
}
