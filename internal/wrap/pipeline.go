package wrap

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// What follows reads Linux's /proc. Elsewhere it finds nothing, and a run is known by lit's name for it or by its content.

// filesOfPipeline returns the paths that the commands before and after this one in its pipeline name, as far as
// they are running. The first commands come first.
func (r *recording) filesOfPipeline() (before, after []string) {
	const stdin, stdout = 0, 1
	siblings := childrenOf(os.Getppid())
	follow := func(from, to int) (pids []int) {
		for pid := os.Getpid(); len(pids) < len(siblings); {
			pipe := descriptorOf(pid, from)
			at := slices.IndexFunc(siblings, func(other int) bool { return strings.HasPrefix(pipe, "pipe:") && descriptorOf(other, to) == pipe })
			if at < 0 {
				break
			}
			pid = siblings[at]
			pids = append(pids, pid)
		}
		return pids
	}
	for _, pid := range slices.Backward(follow(stdin, stdout)) {
		before = append(before, r.filesOf(pid)...)
	}
	for _, pid := range follow(stdout, stdin) {
		after = append(after, r.filesOf(pid)...)
	}
	return before, after
}

func childrenOf(parent int) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for word := range strings.FieldsSeq(string(text)) {
			var pid int
			if _, err := fmt.Sscan(word, &pid); err == nil {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

// descriptorOf returns what a process has open: a path, "pipe:[123]" or the like, or nothing.
func descriptorOf(pid, fd int) string {
	target, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", pid, fd))
	return target
}

// stdinFileOf returns the path of the file that a process has as standard input, if it still has one.
func stdinFileOf(pid int) string {
	if path := descriptorOf(pid, 0); filepath.IsAbs(path) && exists(path) {
		return path
	}
	return ""
}

func (r *recording) filesOf(pid int) (paths []string) {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	args := strings.Split(string(line), "\x00")
	for i := 1; i < len(args); i++ {
		if args[i] != "" && args[i-1] != "-o" {
			paths = append(paths, r.absolute(args[i]))
		}
	}
	return append(paths, stdinFileOf(pid))
}
