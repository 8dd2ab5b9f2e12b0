package record

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/step"
)

var (
	unitSize   = regexp.MustCompile(` \(\d+ (instruction|node)s?\)$`)
	bisectLine = regexp.MustCompile(`^BISECT: running pass \((\d+)\)`)
)

func recordDumps(ctx context.Context, r *toolchain.OptRun, request step.Request) (*ir.Module, error) {
	if request.Feed != nil {
		return nil, errors.New("feeding weights into a running pipeline takes the recorder plugin: opt's dumps can only be read")
	}
	expanded, err := r.ExpandPipeline(ctx)
	if err != nil {
		// opt fails if it cannot read back what it printed, and yet runs the pipeline.
		if _, err := r.Output(ctx); err != nil {
			return nil, err
		}
	}
	session := &dumpSession{
		run: r, cursor: newCursor(expanded), differ: newDiffer(),
		history: history{file: r.File, request: request},
	}
	// A limit that is never reached makes opt number the passes.
	command := r.Command("-print-changed", "-print-before-changed", "-print-module-scope",
		"-debug-pass-manager=verbose", "-opt-bisect-limit="+strconv.Itoa(math.MaxInt32-1))
	var stdout strings.Builder
	command.Stdout = &stdout
	var observerErr error
	other, err := toolchain.StreamStderr(ctx, command, func(line string, other io.Writer) error {
		observerErr = session.readLine(ctx, line, other)
		return observerErr
	})
	switch {
	case observerErr != nil || err != nil && ctx.Err() != nil:
		return nil, err
	case err != nil:
		return nil, recordingFailed(ctx, r, r.Explain(ctx, err, other), request)
	}
	if err := session.catchUp(ctx, stdout.String()); err != nil {
		return nil, err
	}
	r.PassOnWarnings(other)
	return r.Parse(stdout.String())
}

// dumpSession reads the log of one run of opt.
type dumpSession struct {
	banner string // of the dump that is being read, if any
	dump   strings.Builder

	run     *toolchain.OptRun
	cursor  *cursor
	differ  *differ
	history history

	stack  []loggedPass
	number int    // of the latest pass that opt could have skipped
	latest string // the dump that the history has reached

	// vanished lists passes that destroyed the loop or SCC they ran on. opt prints
	// nothing after those, so their work first shows before the next pass that changes something.
	vanished []loggedPass
}

type loggedPass struct {
	*passRun
	function string
	number   int
}

func (s *dumpSession) readLine(ctx context.Context, line string, other io.Writer) error {
	endsDump := strings.HasPrefix(line, "*** IR ") || strings.HasPrefix(line, "BISECT: ") || toolchain.IsPassManagerLine(line)
	switch {
	case !endsDump && s.banner == "":
		fmt.Fprint(other, line)
		return nil
	case !endsDump:
		s.dump.WriteString(line)
		return nil
	case s.banner != "":
		if err := s.dumped(ctx, s.banner, s.dump.String()); err != nil {
			return err
		}
		s.dump.Reset()
	}
	s.banner = s.logged(strings.TrimSpace(line))
	return nil
}

// logged takes a line of the log, and returns it if a dump follows.
func (s *dumpSession) logged(line string) (banner string) {
	event, subject, _ := strings.Cut(line, ": ")
	class, unit, _ := strings.Cut(subject, " on ")
	switch {
	case strings.HasPrefix(line, "*** IR Dump ") && !strings.HasSuffix(line, " no change ***") && !strings.HasSuffix(line, " filtered out ***"):
		return line
	case strings.HasPrefix(line, "*** IR "):
		if pass, found := s.pop(); found && strings.HasSuffix(line, " invalidated ***") && !pass.nests && pass.element != nil {
			s.vanished = append(s.vanished, pass)
		}
	case event == "BISECT":
		if match := bisectLine.FindStringSubmatch(line); match != nil {
			s.number, _ = strconv.Atoi(match[1])
		}
	case event == "Running pass":
		pass := s.cursor.enter(len(s.stack), class, "")
		s.stack = append(s.stack, loggedPass{pass, s.functionOf(pass, unit), s.number})
	case event == "Skipping pass":
		s.cursor.enter(len(s.stack), class, "")
	case unit == "[module]":
		s.cursor.noteAnalysis(class, event == "Running analysis")
	}
	return ""
}

func (s *dumpSession) pop() (pass loggedPass, found bool) {
	if len(s.stack) == 0 {
		return pass, false
	}
	pass, s.stack = s.stack[len(s.stack)-1], s.stack[:len(s.stack)-1]
	return pass, true
}

// functionOf returns the function that a unit of IR, as the log describes it, belongs to.
func (s *dumpSession) functionOf(pass *passRun, unit string) string {
	unit = unitSize.ReplaceAllString(unit, "")
	switch pass.level() {
	case "function":
		return unit
	case "cgscc":
		first, _, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(unit, "("), ")"), ", ")
		return first
	case "loop", "loop-mssa":
		return s.stack[len(s.stack)-1].function
	}
	return ""
}

func (s *dumpSession) dumped(ctx context.Context, banner, text string) error {
	switch {
	case strings.HasPrefix(banner, "*** IR Dump At Start"):
		s.latest = text
		return s.history.start(s.differ.diff(splitDump(text), nil))
	case len(s.stack) == 0:
		return fmt.Errorf("cannot follow opt's log: no pass is running at %q", banner)
	case !strings.HasPrefix(banner, "*** IR Dump Before "):
		pass, _ := s.pop()
		if pass.nests {
			return s.catchUp(ctx, text)
		}
		return s.advance(pass, text, nil)
	case s.stack[len(s.stack)-1].nests:
		return nil // the passes inside it have been reported
	}
	return s.catchUp(ctx, text)
}

// catchUp accounts for the changes that opt made without a dump of their own.
func (s *dumpSession) catchUp(ctx context.Context, text string) error {
	last := loggedPass{passRun: &passRun{}}
	if n := len(s.vanished); n > 0 {
		last = s.vanished[n-1]
		for _, pass := range s.vanished[:n-1] {
			if err := s.rerunUpTo(ctx, pass); err != nil {
				return err
			}
		}
		s.vanished = nil
	}
	return s.advance(last, text, nil)
}

// rerunUpTo runs the pipeline again as far as a pass, to tell its work from the next one's.
func (s *dumpSession) rerunUpTo(ctx context.Context, pass loggedPass) error {
	text, err := s.run.Output(ctx, "-opt-bisect-limit="+strconv.Itoa(pass.number))
	if err != nil {
		return err
	}
	// Past the limit opt still runs the passes that it cannot do without, so take only what this one can have changed.
	return s.advance(pass, text, func(e entity) bool { return e.name == pass.function || pass.level() == "cgscc" })
}

func (s *dumpSession) advance(pass loggedPass, text string, only func(entity) bool) error {
	if text == s.latest {
		return nil
	}
	s.latest = text
	d := s.differ.diff(splitDump(text), only)
	if d.shared == "" && d.definitions == "" && len(d.removed) == 0 {
		return nil
	}
	_, err := s.history.step(pass.passRun, pass.function, d)
	return err
}
