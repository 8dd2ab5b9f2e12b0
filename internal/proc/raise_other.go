//go:build !linux

package proc

import (
	"strconv"
	"syscall"
)

// raise has this process die of a signal. Go's own handler would print every stack and exit,
// and without cgo only a new program gets the default action back.
func raise(sig syscall.Signal) {
	_ = syscall.Exec("/bin/kill", []string{"kill", "-" + strconv.Itoa(int(sig)), strconv.Itoa(syscall.Getpid())}, nil)
}
