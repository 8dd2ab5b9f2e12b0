package proc

import (
	"cmp"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"

	"weighbridge/internal/bug"
)

// StandIn is a program that runs in this process's stead: with its streams, environment and process
// group, and for as long as it likes. Whoever started this process sets the limits.
type StandIn struct {
	Path   string
	Args   []string // with the name that the program sees as its own
	Stdin  *os.File // closed here once the program has it, unless it is os.Stdin
	Env    []string // "NAME=value", added to this process's environment
	Stderr *os.File // nil for this process's
}

// Ending is how a program ended.
type Ending struct {
	Status int
	Signal syscall.Signal // that killed it, or 0
}

// Run runs the program, and passes on to it the signals that this process gets.
// It calls started, which must not block, once the program runs.
func (s StandIn) Run(started func()) (Ending, error) {
	signals := make(chan os.Signal, 16)
	for _, sig := range []os.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGABRT, syscall.SIGSEGV, syscall.SIGTERM,
		syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM,
	} {
		if !signal.Ignored(sig) { // under nohup, the program must ignore it too
			signal.Notify(signals, sig)
		}
	}
	// Linux sends the parent-death signal when the starting thread ends, so keep that thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	attr := groupAttr()
	attr.Setpgid = false
	var env []string // nil leaves the environment just as it came
	if s.Env != nil {
		env = (&exec.Cmd{Env: append(os.Environ(), s.Env...)}).Environ()
	}
	process, err := os.StartProcess(s.Path, s.Args, &os.ProcAttr{Env: env, Files: []*os.File{s.Stdin, os.Stdout, cmp.Or(s.Stderr, os.Stderr)}, Sys: attr})
	if s.Stdin != os.Stdin {
		s.Stdin.Close()
	}
	if err != nil {
		return Ending{}, err
	}
	bug.Go(func() {
		for sig := range signals {
			_ = process.Signal(sig) // it may have ended
		}
	})
	started()
	state, err := process.Wait()
	if err != nil {
		return Ending{}, err
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return Ending{Signal: status.Signal()}, nil
	}
	return Ending{Status: state.ExitCode()}, nil
}

// Exit ends this process in the same way. `not --crash` and shells tell a signal from any status.
func (e Ending) Exit() {
	if e.Signal == 0 {
		os.Exit(e.Status)
	}
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}) // the core that matters is the program's
	raise(e.Signal)
	os.Exit(128 + int(e.Signal))
}
