package proc

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func shell(script string) Command { return Command{Args: []string{"sh", "-c", script}} }

func TestFailures(t *testing.T) {
	slow := shell("sleep 60")
	slow.Timeout = time.Millisecond
	for want, command := range map[string]Command{
		"sh exited with status 3\n  no good\n  command: sh -c 'echo no good >&2; exit 3'": shell("echo no good >&2; exit 3"),
		"sh was killed by signal 15":    shell("kill $$"),
		"sh ran past its limit of 1ms":  slow,
		"no-such-program could not run": {Args: []string{"no-such-program"}},
	} {
		var failure *Error
		if err := command.Run(t.Context()); !errors.As(err, &failure) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestCancelKillsTheGroup(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	// The output ends only when the child, which holds the pipe too, is dead.
	err := shell("sleep 6000 & echo started; wait").Stream(ctx, func(r io.Reader) error {
		_, err := bufio.NewReader(r).ReadString('\n')
		cancel()
		return err
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestChildrenEndWithTheProgram(t *testing.T) {
	// As above, the output ends only when the child is dead.
	var output []byte
	err := shell("sleep 6000 2>/dev/null & echo done").Stream(t.Context(), func(r io.Reader) (err error) {
		output, err = io.ReadAll(r)
		return err
	})
	if err != nil || string(output) != "done\n" {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestStreamPrefersTheCause(t *testing.T) {
	refused := errors.New("refused")
	if err := shell("yes").Stream(t.Context(), func(io.Reader) error { return refused }); !errors.Is(err, refused) {
		t.Errorf("a reader that gave up: got %v", err)
	}
	err := shell("echo half; kill $$").Stream(t.Context(), func(r io.Reader) error {
		_, err := io.ReadFull(r, make([]byte, 100))
		return err
	})
	if failure := new(Error); !errors.As(err, &failure) || failure.Signal != syscall.SIGTERM {
		t.Errorf("a program that died: got %v", err)
	}
}

func TestCappedKeepsBothEnds(t *testing.T) {
	var c Capped
	for _, part := range []string{"first", strings.Repeat("x", 1<<20), "last"} {
		_, _ = io.WriteString(&c, part)
	}
	if got := c.String(); len(got) > 3*keptAtEachEnd || !strings.HasPrefix(got, "first") || !strings.HasSuffix(got, "last") {
		t.Errorf("kept %d bytes: %.20s", len(got), got)
	}
}

func TestQuoteSurvivesTheShell(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		args := rapid.SliceOfN(rapid.StringOf(rapid.RuneFrom([]rune("a-= '\"\\\n<*é"))), 1, 4).Draw(r, "args")
		out, err := shell(Quote(append([]string{"printf", `%s\0`}, args...))).Output(t.Context())
		if got := strings.Split(string(out), "\x00"); err != nil || !slices.Equal(got[:len(got)-1], args) {
			r.Fatalf("got %q, %v", got, err)
		}
	})
}
