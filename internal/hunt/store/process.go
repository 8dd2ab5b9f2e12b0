package store

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// processTable names the processes that this one's ids refer to: those of one boot of one kernel, in one
// pid namespace. A host name would not do, since containers share theirs. It is "" where the system does not tell.
func processTable() string {
	boot, errBoot := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, errNamespace := os.Readlink("/proc/self/ns/pid")
	if errBoot != nil || errNamespace != nil {
		return ""
	}
	return fmt.Sprintf("%.16x", sha256.Sum256(append(boot, namespace...)))
}

// isGone reports whether a worker, named "TABLE PID NONCE", was in our process table and has ended.
func isGone(worker, table string) bool {
	rest, here := strings.CutPrefix(worker, table+" ")
	if table == "" || !here {
		return false
	}
	number, _, _ := strings.Cut(rest, " ")
	pid, err := strconv.Atoi(number)
	return err == nil && pid > 0 && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}
