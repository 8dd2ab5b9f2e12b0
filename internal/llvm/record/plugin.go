package record

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/proc"
	"weighbridge/internal/step"
)

var errPluginNotLoaded = errors.New("opt does not load it")

func recordPlugin(ctx context.Context, r *toolchain.OptRun, plugin string, request step.Request) (*ir.Module, error) {
	frames, framesEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer frames.Close()
	defer framesEnd.Close()
	repliesEnd, replies, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer replies.Close()
	defer repliesEnd.Close()

	command := r.Command("-load-pass-plugin=" + plugin)
	if r.Toolchain.Major <= 18 {
		// It learns its passes' names only if it is asked to print some pass, even one that does not exist.
		command.Args = append(command.Args, "-print-before=weighbridge")
	}
	var stdout strings.Builder
	var stderr proc.Capped
	command.Stdout, command.Stderr, command.Files = &stdout, &stderr, []*os.File{framesEnd, repliesEnd}
	process, err := command.Start(ctx)
	if err != nil {
		return nil, err
	}
	defer process.Kill()
	framesEnd.Close()
	repliesEnd.Close()

	request.Pipeline, _ = r.Toolchain.Spell(request.Pipeline)
	greeting(request).sendTo(replies)
	session := &pluginSession{
		wire:    wireReader{Reader: bufio.NewReaderSize(frames, 1<<16)},
		replies: replies,
		history: history{file: r.File, request: request},
	}
	if err := session.follow(ctx); err != nil {
		return nil, err
	}
	err = process.Wait()
	switch started := session.history.module != nil; {
	case err != nil && ctx.Err() != nil:
		return nil, err
	case !started && (err == nil || strings.Contains(stderr.String(), plugin)):
		if _, err := r.Output(ctx); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("%w: %s", errPluginNotLoaded, strings.TrimSpace(stderr.String()))
	case err != nil:
		return nil, recordingFailed(ctx, r, r.Explain(ctx, err, stderr.String()), request)
	}
	r.PassOnWarnings(stderr.String())
	return r.Parse(stdout.String())
}

// recordingFailed runs plain opt, whose failure is the one that the user can repeat.
func recordingFailed(ctx context.Context, r *toolchain.OptRun, failure error, request step.Request) error {
	if opt := new(toolchain.OptError); errors.As(failure, &opt) && opt.Failure == toolchain.TimedOut {
		return failure
	}
	if _, err := r.Output(ctx); err != nil {
		return err
	}
	if request.Feed != nil {
		return fmt.Errorf("opt fails only when weights are fed back: %w", failure)
	}
	// Not a *toolchain.OptError: LLVM is not at fault.
	return errors.New("opt fails only while it is recorded, so try the other --recorder: " + failure.Error())
}

// pluginSession is the conversation with one run of the plugin.
type pluginSession struct {
	wire    wireReader
	replies io.Writer
	history history
	cursor  *cursor
	classes []passClass // by the number that the plugin gave them
}

// passClass is a pass's C++ class, and its name for -passes.
type passClass struct{ class, name string }

// follow reads frames until opt closes the pipe, which may be in the middle of one.
func (s *pluginSession) follow(ctx context.Context) error {
	for s.wire.err == nil {
		var kind byte
		if kind, s.wire.err = s.wire.ReadByte(); s.wire.err != nil {
			break
		}
		if kind == stepFrame && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := s.frame(kind); err != nil {
			return err
		}
	}
	if errors.Is(s.wire.err, io.EOF) || errors.Is(s.wire.err, io.ErrUnexpectedEOF) {
		return nil
	}
	return s.wire.err
}

func (s *pluginSession) frame(kind byte) error {
	wire := &s.wire
	switch kind {
	case pipelineFrame:
		s.cursor = newCursor(wire.text())
	case enterFrame:
		depth, id := wire.number(), wire.number()
		if id == len(s.classes) {
			s.classes = append(s.classes, passClass{wire.text(), wire.text()})
		}
		s.cursor.enter(depth, s.classes[id].class, s.classes[id].name)
	case analysisFrame:
		s.cursor.noteAnalysis(wire.text(), wire.number() == 1)
	case startFrame:
		if d := wire.delta(); wire.err == nil {
			return s.history.start(d)
		}
	case amendFrame:
		if d := wire.delta(); wire.err == nil {
			return s.history.apply(d)
		}
	case stepFrame:
		if depth, function, d := wire.number(), wire.text(), wire.delta(); wire.err == nil {
			return s.step(s.cursor.running[depth], function, d)
		}
	default:
		return fmt.Errorf("the recorder plugin sent a frame of unknown kind %q", kind)
	}
	return nil
}

func (s *pluginSession) step(pass *passRun, function string, d delta) error {
	weights, err := s.history.step(pass, function, d)
	if err == nil && s.history.request.Feed != nil {
		feedback(weights).sendTo(s.replies)
	}
	return err
}
