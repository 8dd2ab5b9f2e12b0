package native

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"weighbridge/internal/bug"
	"weighbridge/internal/engine"
	"weighbridge/internal/proc"
	"weighbridge/internal/profile"
)

// run runs one job. The error is for what is not the program's doing.
func (e *Engine) run(ctx context.Context, j *job, scattering engine.Scattering) (engine.Result, error) {
	shared, err := newSharedFile(e.builder.dir)
	if err != nil {
		return engine.Result{}, err
	}
	defer shared.Close()
	if err := j.writeChoices(shared, e.builder.target, scattering); err != nil {
		return engine.Result{}, err
	}

	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout, stderr := &output{stop: stop}, new(proc.Capped)
	command := proc.Command{
		Args: append([]string{j.program.path}, e.options.Args...), Stdout: stdout, Stderr: stderr,
		Files: []*os.File{shared}, Timeout: e.options.Timeout, FixedAddresses: scattering == 0, Name: engine.ProgramName,
	}
	if scattering != 0 { // glibc then fills fresh blocks with this byte's complement
		command.Env = []string{fmt.Sprintf("MALLOC_PERTURB_=%d", 1+scattering.Bits(1)%254)}
	}
	if len(e.options.Stdin) > 0 {
		command.Stdin = bytes.NewReader(e.options.Stdin)
	}
	start := time.Now()
	process, err := command.Start(running)
	if err != nil {
		return engine.Result{}, err
	}
	bug.Go(func() { watchMemory(running, process.Pid(), e.options.MemoryLimit, stop) })
	ending := process.Wait()
	result := engine.Result{Elapsed: time.Since(start)}
	if ctx.Err() != nil {
		return engine.Result{}, context.Cause(ctx)
	}

	result.Output, result.Behavior.OutputHash = stdout.Finish()
	result.Stderr = []byte(stderr.String())
	result.Stderr = result.Stderr[:min(len(result.Stderr), engine.KeptStderr)]
	var failure *proc.Error
	switch errors.As(ending, &failure); {
	case running.Err() != nil:
		result.Err = context.Cause(running)
	case peakMemory(process.State()) > e.options.MemoryLimit:
		result.Err = engine.ErrMemoryLimit
	case failure == nil:
	case failure.TimedOut > 0:
		result.Err = fmt.Errorf("%w of %v", engine.ErrTimeout, failure.TimedOut)
	case failure.Signal != 0:
		result.Err = &engine.Crash{Signal: unix.SignalName(failure.Signal), Stderr: strings.TrimSpace(stderr.String())}
	default:
		result.Behavior.Status = failure.Status
	}
	started := false
	if started, err = j.readCounts(shared, e.builder.symbols, &result); err == nil && !started && result.Err == nil {
		result.Err = unsupported("a program that does not start:" + excerpt(stderr.String()))
	}
	result.Sensitive = slices.ContainsFunc(j.chosen, func(v *version) bool {
		return v != nil && v.body != nil && v.body.sensitive && result.Counts[v.f.Name] != nil
	})
	return result, err
}

// writeChoices tells the program which body each function has in this run, and how it is scattered.
func (j *job) writeChoices(shared *os.File, t target, scattering engine.Scattering) error {
	choices := make([]byte, 4*j.program.slots())
	for slot, v := range j.chosen {
		if v != nil && v.body != nil {
			binary.NativeEndian.PutUint32(choices[4*slot:], j.program.numbers[v.body])
		}
	}
	for _, s := range j.world.ifuncs {
		if j.uses(s.name) {
			binary.NativeEndian.PutUint32(choices[4*s.slot:], 1)
		}
	}
	if err := shared.Truncate(int64(j.program.sharedSize(t))); err != nil {
		return err
	}
	head := binary.NativeEndian.AppendUint32(make([]byte, 4), uint32(scattering.Delay()))
	_, err := shared.WriteAt(append(head, choices...), 0)
	return err
}

// readCounts gives a result the counts of the functions that ran, and reports whether the program got as far as counting.
func (j *job) readCounts(shared *os.File, symbols *symbolTable, result *engine.Result) (bool, error) {
	starts := j.program.counters
	memory := make([]byte, 8*starts[len(starts)-1])
	if _, err := shared.ReadAt(memory, 0); err != nil {
		return false, fmt.Errorf("reading the program's counters: %w", err)
	}
	word := func(i int) uint64 { return binary.NativeEndian.Uint64(memory[8*i:]) }
	result.Counts, result.Calls = profile.ModuleCounts{}, profile.ModuleCalls{}
	for slot, v := range j.chosen {
		if v != nil && v.body != nil && word(starts[slot]) > 0 {
			counts := make(profile.Counts, v.body.slots)
			for i := range counts {
				counts[i] = word(starts[slot] + i)
			}
			if result.Counts[v.f.Name] = counts; v.calls != nil {
				result.Calls[v.f.Name] = readCalls(v.calls, func(i int) uint64 { return word(starts[slot] + i) }, symbols)
			}
		}
	}
	return binary.NativeEndian.Uint32(memory) != 0, nil
}

// output stops a program that writes too much.
type output struct {
	engine.Output
	stop context.CancelCauseFunc
}

func (o *output) Write(data []byte) (int, error) {
	if _, err := o.Output.Write(data); err != nil {
		o.stop(err)
	}
	return len(data), nil
}

// watchMemory stops a program whose resident memory passes the limit. A limit on its
// address space would only make malloc fail, which looks like a crash or goes unseen.
func watchMemory(ctx context.Context, pid int, limit int64, stop context.CancelCauseFunc) {
	ticker := time.NewTicker(memoryInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			if residentMemory(ctx, pid) > limit {
				stop(engine.ErrMemoryLimit)
			}
		}
	}
}
