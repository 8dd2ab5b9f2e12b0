package toolchain

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"weighbridge/internal/ir"
	"weighbridge/internal/proc"
)

// Failure says how opt failed.
type Failure uint8

// The ways in which opt fails.
const (
	Crashed          Failure = iota // it died, or a pass left a broken module: a fault in LLVM
	TimedOut                        // it ran past the time limit
	RejectedPipeline                // it does not know a pass, a parameter or a flag
	RejectedInput                   // it cannot read the module, or finds it broken
	InputTooNew                     // the module comes from a later LLVM
)

// OptError is a run of opt that failed.
type OptError struct {
	Failure Failure
	LLVM    string   // "LLVM 22.1.8"
	Message string   // what opt printed
	Command []string // fails again in the same way; without a file as its last word, it reads standard input
	Advice  string   // may be empty

	cause *proc.Error
}

func (e *OptError) Error() string {
	var headline string
	switch e.Failure {
	case Crashed:
		headline = "opt of " + e.LLVM + " crashed: it " + e.cause.Outcome()
	case TimedOut:
		headline = "opt of " + e.LLVM + " " + e.cause.Outcome()
	case RejectedPipeline:
		headline = "opt of " + e.LLVM + " rejected the pipeline"
	case RejectedInput:
		headline = "opt of " + e.LLVM + " rejected the module"
	case InputTooNew:
		headline = "the IR is too new for " + e.LLVM
	}
	if e.Advice != "" {
		headline += ": " + e.Advice
	}
	return headline + (&proc.Error{Args: e.Command, Stderr: PrintableLines(e.Message)}).Details()
}

func (e *OptError) Unwrap() error { return e.cause }

// PrintableLines makes the messages of a tool safe for a terminal, line by line.
func PrintableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = ir.Printable(line)
	}
	return strings.Join(lines, "\n")
}

var (
	inputComplaint = regexp.MustCompile(`<stdin>(:\d+:\d+)?: (error|warning)|input module is broken|unrecognized architecture`)
	producerName   = regexp.MustCompile(`(?:clang version |Producer: 'LLVM ?)(\d+)\.`)
)

// RejectsInput reports whether opt's messages complain of the module that it read.
func RejectsInput(stderr string) bool { return inputComplaint.MatchString(stderr) }

// Explain turns the error of a run of opt into an *OptError.
func (r *OptRun) Explain(ctx context.Context, err error, stderr string) error {
	var cause *proc.Error
	if !errors.As(err, &cause) || cause.Status < 0 && cause.Signal == 0 && cause.TimedOut == 0 {
		return err
	}
	e := &OptError{
		LLVM: r.Toolchain.String(), Command: cause.Args, cause: cause,
		Message: strings.ReplaceAll(stderr, StdinName, r.File),
	}
	switch {
	case cause.TimedOut > 0:
		e.Failure = TimedOut
	case cause.Signal != 0 && strings.Contains(stderr, "LLVM ERROR: ") && strings.Contains(stderr, " pass requires "):
		e.Failure = RejectedPipeline // such as a pass that needs MemorySSA, in loop(...)
	case cause.Signal != 0 || cause.Status != 1 || strings.Contains(stderr, "LLVM ERROR: "):
		e.Failure = Crashed
	case RejectsInput(stderr):
		e.Failure, e.Advice = r.whyRejected(ctx, stderr)
	default:
		e.Failure = RejectedPipeline
	}
	if e.Failure == Crashed || e.Failure == TimedOut {
		if path, err := r.keepInput(); err == nil {
			e.Command = append(slices.Clone(e.Command), path)
		}
	}
	return e
}

// keepInput saves the module that opt failed on. It may have been compiled,
// linked or measured, so the user's file would not do. There is only ever one.
func (r *OptRun) keepInput() (string, error) {
	dir, err := CacheDir(r.CacheDir)
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "last-crash.ll")
	return path, renameio.WriteFile(path, []byte(r.Input), 0o600)
}

// whyRejected tells a module that is too new from one that is wrong.
func (r *OptRun) whyRejected(ctx context.Context, stderr string) (Failure, string) {
	for _, other := range slices.Backward(FindAll(ctx)) {
		if other.Major <= r.Toolchain.Major {
			continue
		}
		read := proc.Command{Args: []string{other.Opt, "-disable-output"}, Stdin: strings.NewReader(r.Input), Timeout: time.Minute}
		if read.Run(ctx) == nil {
			return InputTooNew, fmt.Sprintf("%v reads it, so try --opt %s", other, proc.QuoteArgs([]string{other.Opt}))
		}
	}
	if match := producerName.FindStringSubmatch(stderr + r.Input); match != nil {
		if major, _ := strconv.Atoi(match[1]); major > r.Toolchain.Major {
			return InputTooNew, fmt.Sprintf("it was made by LLVM %d, so install that and name it with --opt", major)
		}
	}
	if strings.Contains(stderr, "input module is broken") {
		return RejectedInput, ""
	}
	return RejectedInput, "it is malformed, or too new for this LLVM"
}
