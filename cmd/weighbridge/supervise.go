package main

import (
	"io"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"syscall"

	"weighbridge/internal/bug"
	"weighbridge/internal/memory"
	"weighbridge/internal/proc"
)

// Go's runtime answers a failed allocation with a dump of every stack, and nothing in the process can stop that. So under a
// cap the work is done in a second process. What its runtime writes goes to a pipe, and its own messages to
// the descriptor that this setting names.
const messagesSetting = "WEIGHBRIDGE_MESSAGES"

var runtimeLacksMemory = regexp.MustCompile(`out of memory|[cC]annot allocate memory|pthread_create failed|failed to create new OS thread|failed to reserve`)

// superviseUnderCap does not return if another process has done the work.
func superviseUnderCap() {
	if messages, err := strconv.Atoi(os.Getenv(messagesSetting)); err == nil {
		_ = os.Unsetenv(messagesSetting) // the program that is checked may be weighbridge
		syscall.CloseOnExec(messages)
		os.Stderr = os.NewFile(uintptr(messages), os.Stderr.Name())
		return
	}
	if runtime.GOOS != "linux" || !memory.LimitsMapping() {
		return
	}
	self, err := os.Executable()
	if err != nil {
		return
	}
	spareAddressSpace(self)
	if ending, err := supervise(self); err == nil { // otherwise this process can still try
		ending.Exit()
	}
}

// spareAddressSpace starts weighbridge again with one arena for malloc. A build that links glibc,
// as `go install` does by default, otherwise reserves 64 MiB for each thread and never uses it.
func spareAddressSpace(self string) {
	const setting = "MALLOC_ARENA_MAX"
	if os.Getenv(setting) == "" && os.Setenv(setting, "1") == nil {
		_ = syscall.Exec(self, os.Args, os.Environ()) // if that fails, there is only less room
	}
}

func supervise(self string) (proc.Ending, error) {
	messages, err := syscall.Dup(int(os.Stderr.Fd()))
	if err != nil {
		return proc.Ending{}, err
	}
	defer syscall.Close(messages)
	scratch, err := os.MkdirTemp("", "weighbridge-") // a process that dies so does not tidy up
	if err != nil {
		return proc.Ending{}, err
	}
	defer os.RemoveAll(scratch)
	dumped, dumpEnd, err := os.Pipe()
	if err != nil {
		return proc.Ending{}, err
	}
	defer dumped.Close()
	var dump []byte
	var reader bug.Group
	reader.Go(func() (err error) { dump, err = io.ReadAll(dumped); return err })
	ending, err := proc.StandIn{
		Path: self, Args: os.Args, Stdin: os.Stdin, Stderr: dumpEnd,
		Env: []string{messagesSetting + "=" + strconv.Itoa(messages), "TMPDIR=" + scratch},
	}.Run(func() {})
	dumpEnd.Close()
	if _ = reader.Wait(); ending != (proc.Ending{}) && runtimeLacksMemory.Match(dump) { // what was read is all there is
		notify(os.Stderr, memory.Tightest().Exceeded("the job").Error())
		return proc.Ending{Status: statusTrouble}, nil
	}
	_, _ = os.Stderr.Write(dump) // there is nobody else to tell
	return ending, err
}
