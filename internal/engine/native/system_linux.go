package native

import (
	"context"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const memoryInterval = 20 * time.Millisecond

// newSharedFile returns a file that has no name and never reaches a disk.
func newSharedFile(string) (*os.File, error) {
	fd, err := unix.MemfdCreate("counters", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	return os.NewFile(uintptr(fd), "counters"), nil
}

// residentMemory returns a process's resident bytes, or 0 if it is gone.
func residentMemory(_ context.Context, pid int) int64 {
	var size, pages int64
	statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	_, _ = fmt.Sscan(string(statm), &size, &pages)
	return pages * int64(os.Getpagesize())
}

// peakMemory returns the most bytes that an ended process held, or 0 if that is not known:
// Linux starts a child's peak at its parent's.
func peakMemory(state *os.ProcessState) int64 {
	var own syscall.Rusage
	usage, ok := state.SysUsage().(*syscall.Rusage)
	if !ok || syscall.Getrusage(syscall.RUSAGE_SELF, &own) != nil || usage.Maxrss <= own.Maxrss {
		return 0
	}
	return usage.Maxrss << 10
}
