//go:build !linux

package native

import (
	"context"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"weighbridge/internal/proc"
)

const memoryInterval = 250 * time.Millisecond

// newSharedFile returns a file that has no name.
func newSharedFile(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "counters")
	if err == nil {
		_ = os.Remove(file.Name()) // it goes with its directory at the latest
	}
	return file, err
}

// residentMemory returns a process's resident bytes, or 0 if it is gone.
func residentMemory(ctx context.Context, pid int) int64 {
	out, _ := proc.Command{Args: []string{"ps", "-o", "rss=", "-p", strconv.Itoa(pid)}, Timeout: time.Second}.Output(ctx)
	kibibytes, _ := strconv.ParseInt(strings.TrimSpace(string(out)), 10, 64)
	return kibibytes << 10
}

// peakMemory returns the most bytes that an ended process held.
func peakMemory(state *os.ProcessState) int64 {
	if usage, ok := state.SysUsage().(*syscall.Rusage); ok {
		return usage.Maxrss
	}
	return 0
}
