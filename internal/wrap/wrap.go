// Package wrap stands in for a tool: it runs the tool as it was asked to, and leaves a record of the run in a log.
//
// The tool runs with its own streams, and nothing that goes wrong with the log
// reaches it or its caller. The work of checking is left to whoever reads the log.
package wrap

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"

	"weighbridge/internal/proc"
	"weighbridge/internal/runlog"
)

// Options say where and how runs are recorded.
type Options struct {
	Log    string // its directory
	Inject bool   // have the check make up a profile for the functions that have none
	Count  bool   // have a compiler build programs that add their counts to the log
	Feed   bool   // give a compiler true weights, or else repaired ones
	// Warn is told if the log cannot even say that it lacks this run.
	Warn func(error)
}

var optName = regexp.MustCompile(`(^|[^a-zA-Z])opt([^a-zA-Z]|$)`)

// Run runs a tool, the first word of the command. It fails only if the tool cannot be started.
func Run(command []string, options Options) (proc.Ending, error) {
	path, err := exec.LookPath(command[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return proc.Ending{}, err
	}
	tool := proc.StandIn{Path: path, Args: command, Stdin: os.Stdin}
	log, err := runlog.Create(options.Log)
	if err != nil {
		options.Warn(err)
		return tool.Run(func() {})
	}
	r := newRecording(log, path, command[1:])
	r.Inject = options.Inject
	if kind := compilerKind(path); kind != "" {
		r.Kind = kind
		return r.standInForCompiler(tool, options)
	}
	if optName.MatchString(filepath.Base(path)) {
		r.Kind = runlog.Opt
		if asksOnly(r.Args) {
			return tool.Run(func() {})
		}
		tool.Stdin = r.readInputs(filesOfOpt(r.Args))
	} else {
		r.Gap = &runlog.Gap{Reason: runlog.UnknownTool, Detail: filepath.Base(path)}
	}
	r.findSource()
	entry := log.Begin(&r.Record)
	ending, err := tool.Run(r.startCopying)
	if err != nil {
		r.Gap = &runlog.Gap{Reason: runlog.NotStarted, Detail: err.Error()}
	}
	r.Status, r.Signal = ending.Status, int(ending.Signal)
	r.findSource() // by now, the later commands of a pipeline have started too
	r.keepFiles()
	if err := entry.Finish(&r.Record); err != nil {
		options.Warn(err)
	}
	return ending, err
}

// recording is a record in the making.
type recording struct {
	runlog.Record
	log *runlog.Log

	contents map[string][]byte // what becomes Files
	piped    *pipedInput       // nil unless the tool reads its input from a pipe
}

func newRecording(log *runlog.Log, tool string, args []string) *recording {
	r := &recording{log: log, contents: map[string][]byte{}}
	r.Dir, _ = os.Getwd() // without it, paths stay as they are
	r.Started, r.Args, r.Test = time.Now(), expandResponseFiles(args, 0), os.Getenv("LIT_CURRENT_TESTCASE")
	r.Tool, r.StdoutPipe = stamp(r.absolute(tool)), pipeOf(os.Stdout)
	return r
}

func (r *recording) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(r.Dir, path)
}

func stamp(path string) runlog.Stamp {
	s := runlog.Stamp{Path: path}
	if info, err := os.Stat(path); err == nil {
		s.Modified = info.ModTime()
	}
	return s
}
