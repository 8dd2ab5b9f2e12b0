package proc

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Error is a program that could not start, failed, or ran out of time.
type Error struct {
	Args     []string
	Stderr   string         // its beginning and end, unless the Command sent it elsewhere
	Status   int            // the exit status; -1 if the program did not exit
	Signal   syscall.Signal // the signal that ended it, or 0
	TimedOut time.Duration  // the limit that it ran past, or 0
	Err      error
}

func newError(c Command, err error, stderr string, timedOut bool) *Error {
	e := &Error{Args: c.Args, Stderr: stderr, Status: -1, Err: err}
	var exit *exec.ExitError
	switch {
	case timedOut:
		e.TimedOut = c.Timeout
	case errors.As(err, &exit):
		e.Status = exit.ExitCode()
		if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			e.Signal = status.Signal()
		}
	}
	return e
}

// Outcome says how the program ended: "exited with status 1".
func (e *Error) Outcome() string {
	switch {
	case e.TimedOut > 0:
		return fmt.Sprintf("ran past its limit of %v", e.TimedOut)
	case e.Signal != 0:
		return fmt.Sprintf("was killed by signal %d (%v)", int(e.Signal), e.Signal)
	case e.Status >= 0:
		return fmt.Sprintf("exited with status %d", e.Status)
	}
	return fmt.Sprintf("could not run: %v", e.Err)
}

// Details returns the program's message and its command, as indented lines that each follow a newline.
func (e *Error) Details() string {
	var b strings.Builder
	for line := range strings.Lines(strings.TrimSpace(e.Stderr)) {
		b.WriteString("\n  " + strings.TrimRight(line, "\r\n"))
	}
	return b.String() + "\n  command: " + Quote(e.Args)
}

func (e *Error) Error() string { return filepath.Base(e.Args[0]) + " " + e.Outcome() + e.Details() }

func (e *Error) Unwrap() error { return e.Err }

// Quote returns the line that makes a POSIX shell run exactly args.
func Quote(args []string) string { return quote(args, true) }

// QuoteArgs spells words that follow a command, where none can be taken for an assignment.
func QuoteArgs(args []string) string { return quote(args, false) }

func quote(args []string, isCommand bool) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%"
	words := make([]string, len(args))
	for i, arg := range args {
		assignment := isCommand && i == 0 && strings.Contains(arg, "=")
		if arg == "" || assignment || strings.Trim(arg, plain) != "" {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		words[i] = arg
	}
	return strings.Join(words, " ")
}
