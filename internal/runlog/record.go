package runlog

import (
	"crypto/sha256"
	"fmt"
	"time"
)

// Kind is the family of a wrapped tool. It says how a record's arguments and files are to be read.
type Kind string

// The kinds. The pipelines of a compiler are recorded as they run, and that of opt is replayed by the reader.
const (
	Opt   Kind = "opt"
	Clang Kind = "clang"
	Rustc Kind = "rustc"
)

// Compiles reports whether a kind is a compiler's.
func (k Kind) Compiles() bool { return k == Clang || k == Rustc }

// Stdin stands for standard input among a record's files.
const Stdin = "-"

// Record is one run of a wrapped tool.
type Record struct {
	Kind    Kind      `json:"kind"` // empty for a tool that the wrapper does not know
	Tool    Stamp     `json:"tool"`
	Args    []string  `json:"args"` // after the tool's name, with response files expanded
	Dir     string    `json:"dir"`
	Started time.Time `json:"started"`
	Inject  bool      `json:"inject,omitempty"`

	// Input is the path of the file that the tool worked on. It is empty for a pipe.
	Input string `json:"input,omitempty"`
	// Source is the file that people know the run by: a test, or else the input.
	Source Stamp `json:"source,omitzero"`
	// Test is lit's name for the test that ran the tool, such as "LLVM :: Transforms/GVN/basic.ll".
	Test string `json:"test,omitempty"`
	// Derived says that an earlier command made the input from the source.
	Derived bool `json:"derived,omitempty"`
	// StdinPipe and StdoutPipe are the inodes of pipes, which tie the commands of a pipeline together.
	StdinPipe  uint64 `json:"stdin_pipe,omitempty"`
	StdoutPipe uint64 `json:"stdout_pipe,omitempty"`

	// Files are those that the tool read, by the word that names each in Args.
	Files map[string]Blob `json:"files,omitempty"`

	// Output is what a compiler made, and Pipelines are those that it ran on a module with a profile.
	Output    string     `json:"output,omitempty"`
	Pipelines []Pipeline `json:"pipelines,omitempty"`

	Status int `json:"status"`
	Signal int `json:"signal,omitempty"` // that killed the tool
	// Gap says why the run could not be recorded whole.
	Gap *Gap `json:"gap,omitempty"`
}

// Stamp is a file as it was at some time.
type Stamp struct {
	Path     string    `json:"path"` // absolute
	Modified time.Time `json:"modified"`
}

// Gap is why a record is incomplete.
type Gap struct {
	Reason string `json:"reason"` // one of a few phrases
	Detail string `json:"detail,omitempty"`
}

// The reasons for a gap.
const (
	UnknownTool = "wrap does not know its tool"
	NotStarted  = "its tool could not be started"
	UnreadInput = "its input could not be recorded"
	NoRecorder  = "its compiler or linker cannot load the recorder"
	Unrecorded  = "its pipeline could not be recorded"
	NotClang    = "its compiler is not clang, or is missing"
	Unfinished  = "its wrapper was killed, or still runs"
	Unwritten   = "the log could not be written"
	Damaged     = "the log is damaged"
)

// command is equal for the runs of one command, and known before it runs.
func (r *Record) command() string {
	if r.Output != "" {
		// Whatever its flags, a later compilation takes the place of this one in the build.
		return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q %q", r.Output, r.Input)))
	}
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q", r.Tool.Path, r.Args, r.Dir, r.Test, r.Input)))
}

// name is equal for a record and the one that replaces it. One test may give the same
// command several inputs that it has made, and only their bytes tell those runs apart:
//
//	sed s/T/i32/ %s | opt -passes=gvn
//	sed s/T/i64/ %s | opt -passes=gvn
func (r *Record) name() string {
	if !r.Derived {
		return r.command()
	}
	return fmt.Sprintf("%s-%.8x", r.command(), sha256.Sum256(fmt.Append(nil, r.Files)))
}
