package equate

import (
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/ir"
	"weighbridge/internal/ir/cfg"
	"weighbridge/internal/profile"
)

// Fact is something about the code after the step that bears on a site.
type Fact struct {
	Rule     rule.Set // one of InvariantLoop, ConstantTripCount, ProfiledValue, GlobalStores and GlobalFlow
	Suffices bool     // it gives the site's shares without any count

	Loop *cfg.Loop
	Trip int64 // on which the site ends the loop

	Call profile.Site // before the step: the one whose target or length the site tests

	Global  string
	Load    *ir.Instr
	Values  []uint64    // GlobalStores: all that the load may see; GlobalFlow: those for which the condition holds
	Initial bool        // the global's initial value is among them
	Stores  []*ir.Instr // those that may run
}
