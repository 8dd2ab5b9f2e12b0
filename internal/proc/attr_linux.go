package proc

import "syscall"

func groupAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// fixAddresses turns address randomisation off for the programs that this thread starts.
// Container sandboxes may refuse, and then nothing changes.
func fixAddresses() (restore func()) {
	const query, noRandomize = 0xffffffff, 0x0040000 // see personality(2)
	old, _, refused := syscall.RawSyscall(syscall.SYS_PERSONALITY, query, 0, 0)
	if refused != 0 {
		return func() {}
	}
	set := func(persona uintptr) { _, _, _ = syscall.RawSyscall(syscall.SYS_PERSONALITY, persona, 0, 0) }
	set(old | noRandomize)
	return func() { set(old) }
}
