// Package proc starts other programs: without a shell, under a time limit, and
// so that nothing they start outlives them.
package proc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"weighbridge/internal/bug"
)

// DefaultTimeout limits a command that sets no limit of its own.
const DefaultTimeout = time.Hour

// pipeGrace is how long a program's children may hold its pipes open after it has ended.
const pipeGrace = 2 * time.Second

// Command describes one run of a program.
type Command struct {
	Args    []string // the program, then its arguments
	Name    string   // what the program sees as its own name, if not Args[0]
	Dir     string
	Env     []string   // "NAME=value", added to this process's environment
	Stdin   io.Reader  // nil is an empty input
	Stdout  io.Writer  // nil discards
	Stderr  io.Writer  // nil keeps its beginning and end for the Error
	Files   []*os.File // become descriptors 3, 4 and so on
	Timeout time.Duration

	// FixedAddresses turns address randomisation off, where the system allows that.
	FixedAddresses bool
}

// Process is a started Command. Wait must be called.
type Process struct {
	cmd    *exec.Cmd
	cancel context.CancelFunc
	done   chan struct{}
	err    error
}

// Run runs the command to its end. See Process.Wait for the errors.
func (c Command) Run(ctx context.Context) error {
	p, err := c.Start(ctx)
	if err != nil {
		return err
	}
	return p.Wait()
}

// Output runs the command and returns its standard output, even if it failed.
func (c Command) Output(ctx context.Context) ([]byte, error) {
	var out bytes.Buffer
	c.Stdout = &out
	err := c.Run(ctx)
	return out.Bytes(), err
}

// Stream runs the command while read consumes its standard output. If read fails
// before the output's end, the program is killed and that error is returned.
// Otherwise the program's own failure comes first: it explains a cut-off output.
func (c Command) Stream(ctx context.Context, read func(stdout io.Reader) error) error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer r.Close()
	c.Stdout = w
	p, err := c.Start(ctx)
	w.Close()
	if err != nil {
		return err
	}
	defer p.Kill()
	stdout := &endWatcher{r: r}
	readErr := read(stdout)
	if readErr == nil {
		_, readErr = io.Copy(io.Discard, stdout)
	}
	if !stdout.ended {
		return readErr
	}
	if err := p.Wait(); err != nil {
		return err
	}
	return readErr
}

type endWatcher struct {
	r     io.Reader
	ended bool
}

func (e *endWatcher) Read(p []byte) (int, error) {
	n, err := e.r.Read(p)
	e.ended = e.ended || errors.Is(err, io.EOF)
	return n, err
}

// Start starts the command in a process group of its own. The group is killed
// when ctx ends, when the time limit passes, and when the program itself ends.
func (c Command) Start(ctx context.Context) (*Process, error) {
	if c.Timeout <= 0 {
		c.Timeout = DefaultTimeout
	}
	limited, cancel := context.WithTimeout(ctx, c.Timeout)
	cmd := exec.CommandContext(limited, c.Args[0], c.Args[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = c.Dir, c.Stdin, c.Stdout, c.Stderr, c.Files
	if c.Name != "" {
		cmd.Args[0] = c.Name
	}
	if len(c.Env) > 0 {
		cmd.Env = append(cmd.Environ(), c.Env...)
	}
	stderr := new(Capped)
	if c.Stderr == nil {
		cmd.Stderr = stderr
	}
	cmd.SysProcAttr, cmd.WaitDelay = groupAttr(), pipeGrace
	cmd.Cancel = func() error { return killGroup(cmd.Process.Pid) }

	explain := func(err error) error {
		switch {
		case err == nil || errors.Is(err, exec.ErrWaitDelay):
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		}
		return newError(c, err, stderr.String(), errors.Is(limited.Err(), context.DeadlineExceeded))
	}
	p := &Process{cmd: cmd, cancel: cancel, done: make(chan struct{})}
	started := make(chan error)
	bug.Go(func() {
		// Linux sends the parent-death signal when the starting thread ends, so keep that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.done)
		defer cancel()
		if c.FixedAddresses {
			defer fixAddresses()()
		}
		err := cmd.Start()
		started <- explain(err)
		if err == nil {
			p.err = explain(cmd.Wait())
			_ = killGroup(cmd.Process.Pid) // usually there is nobody left
		}
	})
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

func killGroup(pid int) error {
	if err := syscall.Kill(-pid, syscall.SIGKILL); err != nil {
		return os.ErrProcessDone
	}
	return nil
}

// Wait waits for the program's end. It returns the context's cause if that
// ended first, and an *Error if the program failed or ran out of time.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Kill ends the program's whole group, if it still runs, and waits for that.
func (p *Process) Kill() {
	p.cancel()
	<-p.done
}

// Pid returns the program's process id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// State waits for the program's end and returns its status and resource use.
func (p *Process) State() *os.ProcessState {
	<-p.done
	return p.cmd.ProcessState
}
