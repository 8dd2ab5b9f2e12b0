package hunt

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/proc"
)

// Seeds is a range of csmith's seeds, with both ends. It is a flag value.
type Seeds struct{ First, Last uint64 }

// LastSeed is the greatest seed; csmith's generator takes 32 bits.
const LastSeed = math.MaxUint32

func (s *Seeds) String() string {
	if *s == (Seeds{}) {
		return ""
	}
	return fmt.Sprintf("%d-%d", s.First, s.Last)
}

// Type names the flag's value in help.
func (*Seeds) Type() string { return "A-B" }

// Set reads 1-1000, one seed, or 500- for no end.
func (s *Seeds) Set(text string) error {
	first, last, isRange := strings.Cut(text, "-")
	switch {
	case !isRange:
		last = first
	case last == "":
		last = strconv.FormatUint(LastSeed, 10)
	}
	var errFirst, errLast error
	s.First, errFirst = strconv.ParseUint(first, 10, 32)
	s.Last, errLast = strconv.ParseUint(last, 10, 32)
	if errFirst != nil || errLast != nil || s.First > s.Last {
		return fmt.Errorf("it must be a rising range such as 1-1000, within 0-%d", LastSeed)
	}
	return nil
}

// seedPrefix begins the key of a csmith program. Its number must change whenever csmithArgs does.
const seedPrefix = "csmith1:"

func seedKey(seed uint64) string { return seedPrefix + strconv.FormatUint(seed, 10) }

func seedOf(key string) (uint64, bool) {
	number, isSeed := strings.CutPrefix(key, seedPrefix)
	seed, err := strconv.ParseUint(number, 10, 64)
	return seed, isSeed && err == nil
}

// csmithArgs returns the command for a seed. Each seed turns other features off, since a program without
// some has more of the rest. Most programs are small: they show as many faults a second, and reduce sooner.
func csmithArgs(seed uint64) []string {
	hash := sha256.Sum256([]byte(seedKey(seed)))
	dice := hash[:]
	roll := func(sides int) int {
		die := dice[0]
		dice = dice[1:]
		return int(die) % sides
	}
	args := []string{"csmith", "--seed", strconv.FormatUint(seed, 10), "--concise"}
	if roll(16) > 0 {
		for _, limit := range []struct {
			name        string
			least, most int
		}{
			{"funcs", 2, 6}, {"block-depth", 3, 5}, {"block-size", 4, 6}, {"expr-complexity", 2, 6},
			{"array-dim", 1, 2}, {"array-len-per-dim", 2, 10}, {"struct-fields", 2, 4},
		} {
			args = append(args, "--max-"+limit.name, strconv.Itoa(limit.least+roll(limit.most-limit.least+1)))
		}
	}
	for _, toggle := range []struct {
		flag   string
		eights int // how many seeds in eight have it
	}{
		{"no-checksum", 5}, {"no-argc", 6}, {"no-volatiles", 4}, {"no-pointers", 3}, {"no-arrays", 2}, {"no-structs", 3},
		{"no-unions", 4}, {"no-bitfields", 3}, {"no-jumps", 2}, {"no-divs", 2}, {"no-muls", 2}, {"no-consts", 2},
		{"no-comma-operators", 3}, {"no-embedded-assigns", 2}, {"no-longlong", 1}, {"inline-function", 2},
	} {
		if roll(8) < toggle.eights {
			args = append(args, "--"+toggle.flag)
		}
	}
	return args
}

// csmithDir makes a directory to run csmith in, since it leaves platform.info there, even with --version.
func csmithDir() (string, error) { return os.MkdirTemp("", "weighbridge-csmith-") }

// generate returns the IR of a csmith command's program.
func (x *checker) generate(ctx context.Context, args []string) ([]byte, error) {
	dir, err := csmithDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	const file = "csmith.c"
	if err := (proc.Command{Args: append(args, "-o", file), Dir: dir, Timeout: 2 * time.Minute}).Run(ctx); err != nil {
		return nil, err
	}
	quiet := *x.job
	quiet.Notify = nil // a warning would come once for each seed, and name a file that is gone
	module, err := compile(ctx, &quiet, filepath.Join(dir, file))
	if failure, ok := errors.AsType[*proc.Error](err); ok && failure.Status > 0 {
		return nil, errors.New(strings.ReplaceAll(err.Error(), dir+string(filepath.Separator), ""))
	}
	return module, err
}

// csmith returns the version of this machine's csmith, once it has made sure that its programs compile.
func (x *checker) csmith(ctx context.Context) (string, error) {
	m := x.Machine
	m.csmithOnce.Do(func() {
		if _, err := exec.LookPath("csmith"); err != nil {
			m.csmithErr = &toolchain.MissingError{What: "csmith", Remedy: "apt install csmith libcsmith-dev, or brew install csmith"}
			return
		}
		dir, err := csmithDir()
		if m.csmithErr = err; err != nil {
			return
		}
		defer os.RemoveAll(dir)
		out, err := proc.Command{Args: []string{"csmith", "--version"}, Dir: dir, Timeout: time.Minute}.Output(ctx)
		m.csmithVersion, _, _ = strings.Cut(string(out), "\n")
		if m.csmithErr = err; err == nil {
			if _, err := x.generate(ctx, []string{"csmith", "--seed", "1", "--max-funcs", "1", "--max-block-depth", "1"}); err != nil {
				m.csmithErr = fmt.Errorf("csmith's programs do not compile (--cflags -IDIR says where csmith.h is): %w", err)
			}
		}
	})
	return m.csmithVersion, m.csmithErr
}
