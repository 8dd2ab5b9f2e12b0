package runlog

// Stage is a pipeline's place in a build.
type Stage string

// The stages. All but PreLink end in code generation.
const (
	Compile Stage = "compile"
	PreLink Stage = "pre-link" // it ends in bitcode, which a back end takes up
	BackEnd Stage = "back-end" // of ThinLTO or full LTO
)

// Pipeline is one run of LLVM's optimiser inside a compiler or linker.
type Pipeline struct {
	Stage  Stage  `json:"stage"`
	Source string `json:"source"` // the file that was compiled; for full LTO, the one that was linked
	Passes string `json:"passes"` // the default pipeline that it is closest to: "thinlto<O2>"
	LLVM   string `json:"llvm"`   // "LLVM 22.1.8"
	Opt    string `json:"opt"`    // the path of that LLVM's opt

	Steps Blob   `json:"steps"` // what the recorder sent, compressed
	Code  string `json:"code"`  // a hash of the last module, which names its counts

	Counted  bool `json:"counted,omitempty"`  // its code has counters
	Repaired bool `json:"repaired,omitempty"` // it was fed repaired weights as it ran
	Replayed bool `json:"replayed,omitempty"` // in opt, since the compiler cannot load the recorder
}
