package wrap

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"syscall"

	"weighbridge/internal/llvm/record"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/proc"
	"weighbridge/internal/runlog"
)

var (
	clangName = regexp.MustCompile(`(^|-)clang(\+\+)?(-[\d.]+)?$`)
	rustcName = regexp.MustCompile(`^rustc(-[\d.]+)?$`)
)

// compilerKind goes by a tool's name, or that of the program which it is a link to, as cc may be.
func compilerKind(path string) runlog.Kind {
	resolved, _ := filepath.EvalSymlinks(path) // without it, the name alone decides
	for _, name := range []string{filepath.Base(path), filepath.Base(resolved)} {
		switch {
		case clangName.MatchString(name):
			return runlog.Clang
		case rustcName.MatchString(name):
			return runlog.Rustc
		}
	}
	return ""
}

// plan says how the pipelines of one command are recorded: in the command itself, or in others that run after it.
type plan struct {
	args, env []string                    // that make the tool load the recorder; nil to run it as it came
	aside     func(context.Context) error // records the pipelines otherwise; may be nil
	// describe returns the stage, source and passes of a pipeline that has begun.
	describe func(*record.Call) runlog.Pipeline
}

// compilation is the record of a compiler's run in the making.
type compilation struct {
	*recording
	options Options
	plan    plan

	llvm      *toolchain.Toolchain
	optimizer *record.Optimizer
	plugin    string

	mu sync.Mutex // a linker runs many pipelines at once
}

func (r *recording) standInForCompiler(tool proc.StandIn, options Options) (proc.Ending, error) {
	ctx, c := context.Background(), &compilation{recording: r, options: options}
	r.StdoutPipe = 0
	prepare := c.planClang
	if r.Kind == runlog.Rustc {
		prepare = c.planRustc
	}
	if !prepare(ctx, tool.Args[1:]) {
		return tool.Run(func() {})
	}
	entry := r.log.Begin(&r.Record)
	ending, err := c.runTool(ctx, tool)
	if err != nil {
		c.fail(runlog.NotStarted, err)
	} else if ending == (proc.Ending{}) && c.plan.aside != nil {
		c.runAside(ctx)
	}
	r.Status, r.Signal = ending.Status, int(ending.Signal)
	if err := c.finish(entry); err != nil {
		options.Warn(err)
	}
	return ending, err
}

func (c *compilation) runTool(ctx context.Context, tool proc.StandIn) (proc.Ending, error) {
	if c.plan.args == nil {
		return tool.Run(func() {})
	}
	host, err := record.NewHost(func(call *record.Call) { c.answer(ctx, call) })
	if err != nil {
		c.fail(runlog.Unrecorded, err)
		return tool.Run(func() {})
	}
	defer host.Close()
	// The socket keeps its number, since the low ones may be those of make's job server.
	socket, err := syscall.Dup(int(host.Socket.Fd()))
	if err != nil {
		c.fail(runlog.Unrecorded, err)
		return tool.Run(func() {})
	}
	tool.Args, tool.Env = slices.Concat(tool.Args[:1], c.plan.args), append(c.plan.env, record.SocketVariable(socket))
	return tool.Run(func() { syscall.Close(socket) })
}

func (c *compilation) runAside(ctx context.Context) {
	c.options.Count, c.options.Feed = false, false // no code is kept
	if err := c.plan.aside(ctx); err != nil {
		c.fail(runlog.Unrecorded, err)
	}
}

// recordAside runs a command that loads the recorder, and whose output nobody wants.
func (c *compilation) recordAside(ctx context.Context, command proc.Command) error {
	host, err := record.NewHost(func(call *record.Call) { c.answer(ctx, call) })
	if err != nil {
		return err
	}
	defer host.Close()
	const firstFile = 3
	command.Dir, command.Files, command.Env = c.Dir, []*os.File{host.Socket}, append(command.Env, record.SocketVariable(firstFile))
	return command.Run(ctx)
}

func (c *compilation) finish(entry *runlog.Entry) error {
	slices.SortFunc(c.Pipelines, func(a, b runlog.Pipeline) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Code, b.Code))
	})
	return entry.Finish(&c.Record)
}

// fail notes the first reason why the record is incomplete.
func (c *compilation) fail(reason string, cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Gap == nil {
		c.Gap = &runlog.Gap{Reason: reason, Detail: cause.Error()}
	}
}

// useLLVM readies the recorder for the LLVM that toolchain.Find takes a name for.
func (c *compilation) useLLVM(ctx context.Context, name string) (err error) {
	if c.llvm, err = toolchain.Find(ctx, name); err != nil {
		return err
	}
	c.optimizer = record.New(c.llvm, record.Options{})
	c.plugin, err = c.optimizer.Plugin(ctx)
	return err
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
