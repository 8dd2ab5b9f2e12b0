package proc

import (
	"runtime"
	"syscall"
	"unsafe"
)

// raise sends this thread a signal with its default action. Go's own handler would print every stack and exit.
func raise(sig syscall.Signal) {
	const setSize = 8           // of the kernel's set of signals, in bytes
	var defaultAction [8]uint64 // all zeros, whatever the layout of the kernel's struct sigaction
	runtime.LockOSThread()
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(sig), uintptr(unsafe.Pointer(&defaultAction)), 0, setSize, 0, 0)
	_ = syscall.Tgkill(syscall.Getpid(), syscall.Gettid(), sig)
}
