package replay

import "weighbridge/internal/llvm/toolchain"

// translate spells the flags of the old pass manager as a pipeline, whose steps can be recorded one by one:
//
//	-loop-reduce -codegenprepare
//	require<profile-summary>,function(loop(loop-reduce)),function(codegenprepare)
//
// It returns false if a pass has no namesake in the new pass manager.
func (o *Opt) translate(names []string) (pipeline string, known bool) {
	if len(names) == 0 {
		return "", true
	}
	levels, err := o.levels()
	if err != nil {
		return "", false
	}
	// The old pass manager computes this for any pass that asks; the new one only hands out what it has.
	pipeline = "require<profile-summary>"
	for _, name := range names {
		switch level := levels[name]; {
		case level == "":
			return "", false
		case level == toolchain.Analysis:
		case name == "licm" || name == "lnicm":
			pipeline += ",function(loop-mssa(" + name + "))"
		case level == toolchain.LoopPass:
			pipeline += ",function(loop(" + name + "))"
		default:
			pipeline += "," + string(level) + "(" + name + ")"
		}
	}
	return pipeline, true
}
