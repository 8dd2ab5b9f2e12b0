package store

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
)

func TestOnlyAProcessOfOurOwnTableIsSeenToBeGone(t *testing.T) {
	ended := exec.CommandContext(t.Context(), "true")
	if err := ended.Run(); err != nil {
		t.Fatal(err)
	}
	table := processTable()
	for _, c := range []struct {
		name, table string
		pid         int
		gone        bool
	}{
		{"ended", table, ended.Process.Pid, table != ""},
		{"running", table, os.Getpid(), false},
		{"in another container", "0123", ended.Process.Pid, false},
		{"known only by our host name", must(os.Hostname()), ended.Process.Pid, false},
	} {
		if got := isGone(fmt.Sprintf("%s %d nonce", c.table, c.pid), table); got != c.gone {
			t.Errorf("%s: gone is %v", c.name, got)
		}
	}
}
