package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// work is what one run of a program executed, in its libraries too.
type work struct {
	instructions  uint64
	takenBranches uint64 // jumps, and conditional ones that were taken; no calls
}

func (l *lab) callgrind(program string) (w work, err error) {
	output := filepath.Join(l.dir, "callgrind.out")
	if _, err := l.time("valgrind", "-q", "--tool=callgrind", "--collect-jumps=yes", "--dump-instr=yes", "--callgrind-out-file="+output, program); err != nil {
		return w, err
	}
	text, err := os.ReadFile(output)
	for line := range strings.Lines(string(text)) {
		var n uint64
		if _, err := fmt.Sscanf(line, "totals: %d", &n); err == nil {
			w.instructions = n
		} else if rest, isJump := strings.CutPrefix(strings.Replace(line, "jcnd=", "jump=", 1), "jump="); isJump {
			_, _ = fmt.Sscanf(rest, "%d", &n) // the first number of either line is how often it was taken
			w.takenBranches += n
		}
	}
	return w, err
}
