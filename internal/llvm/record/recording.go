package record

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/step"
)

// The frames that the plugin sends only in a wrapped tool.
const (
	helloFrame = 'H'
	idleFrame  = 'I'
	endFrame   = 'Z'
)

// Recording is one pipeline that a wrapped tool runs now, or has run. As a step.Optimizer it
// tells that pipeline's steps on its own Input, whatever it is asked for, and only once.
type Recording struct {
	Identifier string          // the module's: a file, or the linker's name for what it merged
	Source     string          // its source_filename
	Resumed    bool            // the module had its profile before the first pass, as in a back end of LTO
	Idle       map[string]bool // the functions that never ran, and are stubs in the steps
	Digest     string          // of the input

	version   string
	session   pluginSession
	feeding   bool
	input     *delta
	following bool   // steps go to the session's history
	last      string // the latest whole module
}

var _ step.Optimizer = (*Recording)(nil)

// ErrCutShort is a recording that ends before its pipeline does.
var ErrCutShort = errors.New("the recording ends before its pipeline does")

// Play reads the frames that a Call has kept, up to the input. The version is the tool's.
func Play(frames io.Reader, version string) (*Recording, error) {
	r := newRecording(frames, io.Discard, version)
	return r, r.readUntil(context.Background(), startFrame)
}

func newRecording(frames io.Reader, replies io.Writer, version string) *Recording {
	return &Recording{version: version, session: pluginSession{wire: wireReader{Reader: bufio.NewReaderSize(frames, 1<<16)}, replies: replies}}
}

// Version is part of step.Optimizer.
func (r *Recording) Version() string { return r.version }

// Input returns the module as it was when it first had a profile.
func (r *Recording) Input() (*ir.Module, error) {
	h := &r.session.history
	if h.module == nil {
		h.file = r.Source
		if err := h.start(*r.input); err != nil {
			return nil, err
		}
		r.input = nil
	}
	return h.module, nil
}

// Record is part of step.Optimizer.
func (r *Recording) Record(ctx context.Context, _ *ir.Module, request step.Request) (*ir.Module, error) {
	if err := r.Steps(ctx, request); err != nil {
		return nil, err
	}
	return r.Optimize(ctx, nil, "")
}

// Steps is Record for a caller that has no use for the last module.
func (r *Recording) Steps(ctx context.Context, request step.Request) error {
	input, err := r.Input()
	if err == nil && request.Start != nil {
		err = request.Start(input)
	}
	if err != nil {
		return err
	}
	r.session.history.request, r.following = request, true
	defer func() { r.following = false }()
	_, err = r.LastText(ctx)
	return err
}

// Optimize is part of step.Optimizer.
func (r *Recording) Optimize(ctx context.Context, _ *ir.Module, _ string) (*ir.Module, error) {
	text, err := r.LastText(ctx)
	if err != nil {
		return nil, err
	}
	return ir.Parse(r.Source, text)
}

// LastText returns the module as the pipeline left it. It passes over the steps that have not been told.
func (r *Recording) LastText(ctx context.Context) (string, error) {
	if r.last != "" {
		return r.last, nil
	}
	err := r.readUntil(ctx, endFrame)
	return r.last, err
}

// Code names the last module by a hash of all but its first line, which has the path of a file that may be temporary.
func (r *Recording) Code(ctx context.Context) (string, error) {
	text, err := r.LastText(ctx)
	_, text, _ = strings.Cut(text, "\n")
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))), err
}

// Fed returns the last module with the weights that code generation was given, or nil if it was given none.
// It is for a recording that has been played to its end.
func (r *Recording) Fed(ctx context.Context) (*ir.Module, error) {
	if _, err := r.session.wire.Peek(1); errors.Is(err, io.EOF) {
		return nil, nil
	}
	r.last = ""
	return r.Optimize(ctx, nil, "")
}

func (r *Recording) readUntil(ctx context.Context, wanted byte) error {
	wire := &r.session.wire
	for kind := byte(0); kind != wanted && wire.err == nil; {
		if kind, wire.err = wire.ReadByte(); wire.err != nil {
			break
		}
		if err := r.frame(kind); err != nil {
			return err
		}
		if kind == stepFrame && ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	if errors.Is(wire.err, io.EOF) || errors.Is(wire.err, io.ErrUnexpectedEOF) {
		return ErrCutShort
	}
	return wire.err
}

func (r *Recording) frame(kind byte) error {
	switch wire := &r.session.wire; {
	case kind == helloFrame:
		r.Identifier, r.Source, r.Resumed = wire.text(), wire.text(), wire.number() == 1
	case kind == idleFrame:
		r.Idle = map[string]bool{}
		for _, name := range wire.texts() {
			r.Idle[name] = true
		}
	case kind == startFrame:
		r.input = new(wire.delta())
		r.Digest = fmt.Sprintf("%.16x", sha256.Sum256([]byte(r.input.shared+r.input.definitions)))
	case kind == stepFrame:
		return r.step()
	case kind == amendFrame && !r.following:
		wire.delta()
	case kind == endFrame:
		if text := wire.text(); wire.err == nil {
			r.last = text
		}
	default:
		return r.session.frame(kind)
	}
	return nil
}

// step replies to a tool that waits for weights even if the observer fails.
func (r *Recording) step() (err error) {
	s := &r.session
	var weights []step.Weights
	if r.feeding {
		defer func() { feedback(weights).sendTo(s.replies) }()
	}
	if depth, function, d := s.wire.number(), s.wire.text(), s.wire.delta(); s.wire.err == nil && r.following {
		weights, err = s.history.step(s.cursor.running[depth], function, d)
	}
	return err
}
