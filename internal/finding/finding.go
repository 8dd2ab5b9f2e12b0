// Package finding holds what a check finds, as data: findings, their verdicts and the report that lists them.
package finding

import (
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// Kind says what is the matter with a site.
type Kind string

// The kinds of finding.
const (
	Wrong    Kind = "wrong"
	Missing  Kind = "missing"
	Unknown  Kind = "unknown"
	Invented Kind = "invented" // weights that nothing supports
	Behavior Kind = "behavior" // the step changed the program's output or exit status
)

// Verdict says whether the pass could have known better.
type Verdict string

// The verdicts. A finding gets the first that holds.
const (
	Inherited    Verdict = "inherited"
	Derivable    Verdict = "derivable"
	Impossible   Verdict = "impossible"
	Undetermined Verdict = "undetermined"
)

// Remedy says what a pass should write on a site that it leaves with no claim.
type Remedy string

// The remedies.
const (
	Compute     Remedy = "compute" // the weights follow from the counts before the step
	MarkUnknown Remedy = "unknown" // they were not shown to
)

// Finding is a site that a step put off.
type Finding struct {
	ID          string           `json:"id"`
	File        string           `json:"file,omitempty"` // set where a directory was checked
	Step        int              `json:"step"`
	Pass        string           `json:"pass"`
	Function    string           `json:"function"`
	Block       string           `json:"block"`
	Instruction string           `json:"instruction"` // the name of a select or a call
	Site        profile.SiteKind `json:"site"`
	Kind        Kind             `json:"kind"`
	Claimed     []uint64         `json:"claimed"`  // nil unless Kind is Wrong
	Measured    []uint64         `json:"measured"` // nil if nothing was run
	Misplaced   float64          `json:"misplaced"`
	Verdict     Verdict          `json:"verdict"`
	Derived     []uint64         `json:"derived,omitempty"` // a ratio, if derivable
	Bounds      []Range          `json:"bounds,omitempty"`  // of each arm's share; of an entry's count
	Because     string           `json:"because"`
	Confirmed   bool             `json:"confirmed"`             // an execution reached the site, and agreed with its bounds
	Rules       []string         `json:"rules,omitempty"`       // the names of those that its bounds rest on
	Formula     []string         `json:"formula,omitempty"`     // each arm's weight in terms of the counts before the step
	Twin        bool             `json:"twin,omitempty"`        // two runs prove that the pass had to guess
	TwinCounts  [][]uint64       `json:"twin_counts,omitempty"` // of the site in those runs
	Waived      string           `json:"waived,omitempty"`      // why LLVM would not fix it
	Text        string           `json:"text"`                  // the site's instruction, without metadata
	Arms        []string         `json:"arms"`                  // where each arm leads
	Source      *Source          `json:"source,omitempty"`

	Cause         string `json:"cause,omitempty"`          // a key that the findings of one fault share
	Shape         string `json:"shape,omitempty"`          // what the step did to the site, in words
	FunctionSize  int    `json:"function_size,omitempty"`  // in instructions, after the step
	InheritedFrom string `json:"inherited_from,omitempty"` // the ID of an earlier finding

	Copies  []string  `json:"copies,omitempty"`  // of a block: those whose frequencies were added up, if there are several
	Crosses *Crossing `json:"crosses,omitempty"` // a block or call that the fault makes hot or cold, or no longer so
	// These are set in the report on a build.
	Effect      Effect  `json:"effect,omitempty"`
	Shipped     float64 `json:"shipped,omitempty"`      // the executions of branches that it misplaces in the shipped code
	ClaimedCold bool    `json:"claimed_cold,omitempty"` // some of that code is hot, and claimed to be cold
	Advice      string  `json:"advice,omitempty"`       // what the user can do

	// FileKey names File in a way that does not depend on where its suite lies.
	FileKey string `json:"-"`

	// Remedy is set on each missing claim where presence was checked.
	Remedy Remedy `json:"remedy,omitempty"`

	// Evidence is set if Options.KeepEvidence was.
	Evidence *Evidence `json:"-"`
}

// IsBug reports whether a finding is one that LLVM's maintainers would fix.
func (f *Finding) IsBug() bool { return f.Kind == Behavior || f.Accuses() && f.Waived == "" }

// IsAbsent reports whether a finding is a missing claim that a check of presence objects to.
func (f *Finding) IsAbsent() bool { return f.Remedy != "" && f.Waived == "" }

// Accuses reports whether the verdict says that the pass could have known better.
func (f *Finding) Accuses() bool { return f.Verdict == Derivable || f.Verdict == Impossible }

// Range is a closed interval.
type Range struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Source is a place in the program's source, from debug information.
type Source struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column,omitempty"`

	Directory string `json:"directory,omitempty"` // that a relative File is in
}

// Evidence is the IR around a finding. The findings of one step in one function
// share it. Its functions may not be loaded, which keeps it small.
type Evidence struct {
	Before, After             *ir.Function // Before is nil if the step made the function
	BeforeCounts, AfterCounts profile.Counts
}

// InputPass stands for the pass in step 0.
const InputPass = "input"
