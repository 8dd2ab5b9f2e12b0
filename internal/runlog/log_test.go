package runlog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func at(seconds int) time.Time { return epoch.Add(time.Duration(seconds) * time.Second) }

func write(t *testing.T, dir string, r Record) {
	t.Helper()
	log, err := Create(dir)
	if err == nil {
		r.Tool.Path = "/bin/opt"
		err = log.Begin(&r).Finish(&r)
	}
	if err != nil {
		t.Error(err)
	}
}

// listing returns the file, arguments and gap of each run.
func listing(t *testing.T, dir string) (lines []string) {
	t.Helper()
	runs, err := (&Log{Dir: dir}).Runs()
	if err != nil {
		t.Fatal(err)
	}
	for _, run := range runs {
		line := fmt.Sprint(run.File, run.Args)
		if run.Gap != nil {
			line += " " + run.Gap.Reason
		}
		lines = append(lines, line)
	}
	return lines
}

func TestManyWritersMakeOneLog(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "log")
	var writers sync.WaitGroup
	for i := range 64 {
		writers.Go(func() { write(t, dir, Record{Args: []string{fmt.Sprint(i % 16)}, Started: at(i)}) })
	}
	writers.Wait()
	if got := listing(t, dir); len(got) != 16 {
		t.Errorf("16 commands, each run 4 times, give %q", got)
	}
}

func TestWhichRecordsStayAndWhatTheyAreCalled(t *testing.T) {
	source := func(path string, modified int) Stamp { return Stamp{Path: path, Modified: at(modified)} }
	piped := func(blob Blob) map[string]Blob { return map[string]Blob{Stdin: blob} }
	x, y := []string{"x"}, []string{"y"}
	for name, c := range map[string]struct {
		records []Record
		want    []string
	}{
		"an edit drops the old commands": {
			[]Record{{Args: x, Source: source("/a", -1)}, {Args: x, Input: "/b", Source: source("/b", -1)}, {Args: y, Source: source("/a", 15)}},
			[]string{"/b[x]", "/a[y]"},
		},
		"a time from the future drops nothing": {
			[]Record{{Args: x, Source: source("/a", 99)}, {Args: y, Source: source("/a", 99)}}, []string{"/a[x]", "/a[y]"},
		},
		"so does a rebuilt tool": {
			[]Record{{Args: x, Source: source("/a", -1)}, {Args: y, Source: source("/a", -1), Tool: source("", 5)}}, []string{"/a[y]"},
		},
		"one command is fed twice": {
			[]Record{{Derived: true, Files: piped("1")}, {Derived: true, Files: piped("2")}, {Derived: true, Files: piped("1")}}, []string{"[]", "[]"},
		},
		"a pipe is named by its writer": {
			[]Record{{Args: x, StdinPipe: 2}, {Args: y, StdinPipe: 1, StdoutPipe: 2}, {Source: source("/a", -1), StdoutPipe: 1}},
			[]string{"/a[x]", "/a[y]", "/a[]"},
		},
		"or by its bytes": {
			[]Record{{Source: source("/a", -1), Files: piped("1")}, {Derived: true, Files: piped("1")}}, []string{"/a[]", "/a[]"},
		},
		"a test is found in its suite": {
			[]Record{{Test: "S :: d/a.ll", Source: source("/s/d/a.ll", -1)}, {Test: "S :: e/b.ll"}}, []string{"/s/d/a.ll[]", "/s/e/b.ll[]"},
		},
		"and so is the owner of %t": {
			[]Record{{Dir: "/build/d", Source: source("/s/d/a.ll", -1)}, {Dir: "/build/d", Input: "/build/d/Output/b.ll.tmp/part.ll"}},
			[]string{"/s/d/a.ll[]", "/s/d/b.ll[]"},
		},
	} {
		dir := t.TempDir()
		for i, r := range c.records {
			r.Started = at(10 * i)
			write(t, dir, r)
		}
		if got := listing(t, dir); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestDamageIsNoticedAndMendedByAnotherRun(t *testing.T) {
	log := &Log{Dir: t.TempDir()}
	record := Record{Args: []string{"x"}}
	write(t, log.Dir, record)
	blob, _ := log.Put([]byte("module"))
	records, _ := filepath.Glob(filepath.Join(log.Dir, recordsDir, "*"))
	if err := errors.Join(os.Truncate(records[0], 9), os.Truncate(filepath.Join(log.Dir, blob.path()), 3)); err != nil {
		t.Fatal(err)
	}
	if got := listing(t, log.Dir); !slices.Equal(got, []string{"[] " + Damaged}) {
		t.Errorf("a cut-off record gives %q", got)
	}
	for _, bad := range []Blob{blob, "", "../../weighbridge-log-v1"} {
		if _, err := log.Get(bad); !errors.Is(err, ErrDamaged) {
			t.Errorf("the blob %q gives %v", bad, err)
		}
	}
	write(t, log.Dir, record)
	_, _ = log.Put([]byte("module"))
	if data, err := log.Get(blob); string(data) != "module" || !slices.Equal(listing(t, log.Dir), []string{"[x]"}) {
		t.Errorf("after another run, the blob is %q, %v, and the log has %q", data, err, listing(t, log.Dir))
	}
}
