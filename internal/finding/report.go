package finding

// StepSummary describes one step.
type StepSummary struct {
	Step     int    `json:"step"`
	Pass     string `json:"pass"`
	Pipeline string `json:"pipeline"`
	Function string `json:"function"`
	Off      int    `json:"off"` // sites off in the whole module after the step

	File     string   `json:"file,omitempty"`      // set where a directory was checked
	OptFlags []string `json:"opt_flags,omitempty"` // those kept from its RUN: line
}

// Place names a site.
type Place struct {
	Function    string `json:"function"`
	Block       string `json:"block"`
	Instruction string `json:"instruction"`
}

// Report is all that a check found.
type Report struct {
	Optimizer string        `json:"optimizer,omitempty"`
	Pipeline  string        `json:"pipeline,omitempty"`
	Engine    string        `json:"engine,omitempty"` // empty if nothing was run
	Tolerance float64       `json:"tolerance"`
	Steps     []StepSummary `json:"steps"`    // from step 1
	Findings  []*Finding    `json:"findings"` // by step, then worst first
	Input     Tally         `json:"input"`
	Result    Tally         `json:"result"`
	Runs      int           `json:"runs"`            // of the program, after step 0
	Unsound   int           `json:"unsound"`         // sites whose counts fell outside their bounds
	Files     *Files        `json:"files,omitempty"` // set where a directory was checked
	Build     *Build        `json:"build,omitempty"` // set where compilers' pipelines were checked
	Audit     *Audit        `json:"audit,omitempty"`
	Unstable  []Place       `json:"unstable,omitempty"` // sites whose counts differ between runs
	Notes     []string      `json:"notes,omitempty"`    // what limited the check
	Partial   bool          `json:"partial,omitempty"`  // it ended before the pipeline did

	// Input, Result and a step's Off count the basic kinds of site. These count the others.
	InputByKind  Tallies `json:"input_by_kind,omitempty"`
	ResultByKind Tallies `json:"result_by_kind,omitempty"`
}
