package wrap

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"weighbridge/internal/proc"
)

// job is a command that clang's driver would run, with the program first. The driver
// has read all response files, configuration files and other spellings of a flag.
type job []string

var (
	jobLine    = regexp.MustCompile(`(?ms)^(?: "(?:[^"\\]|\\.)*")+$`)
	quotedWord = regexp.MustCompile(`(?s)"((?:[^"\\]|\\.)*)"`)
	escape     = regexp.MustCompile(`(?s)\\(.)`)
)

// askDriver returns the jobs of a command, and runs none.
func askDriver(ctx context.Context, clang, dir string, args []string) (jobs []job, err error) {
	var stderr bytes.Buffer
	err = proc.Command{Args: slices.Concat([]string{clang, "-###"}, args), Dir: dir, Stderr: &stderr, Timeout: 10 * time.Minute}.Run(ctx)
	if err != nil {
		return nil, &driverError{err, stderr.String()}
	}
	for _, line := range jobLine.FindAllString(stderr.String(), -1) {
		var j job
		for _, word := range quotedWord.FindAllStringSubmatch(line, -1) {
			j = append(j, escape.ReplaceAllString(word[1], "$1"))
		}
		jobs = append(jobs, j)
	}
	return jobs, nil
}

// driverError is a command that the driver refuses.
type driverError struct {
	cause  error
	stderr string
}

func (e *driverError) Error() string {
	for line := range strings.Lines(e.stderr) {
		if strings.Contains(line, "error:") {
			return strings.TrimSpace(line)
		}
	}
	return e.cause.Error()
}

func (j job) has(flags ...string) bool {
	return slices.ContainsFunc(j[1:], func(arg string) bool { return slices.Contains(flags, arg) })
}

// joined returns the rest of the last argument that begins with a prefix.
func (j job) joined(prefix string) (value string, found bool) {
	for _, arg := range slices.Backward(j[1:]) {
		if value, found := strings.CutPrefix(arg, prefix); found {
			return value, true
		}
	}
	return "", false
}

func (j job) hasJoined(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { _, found := j.joined(prefix); return found })
}

// value returns the word after a flag.
func (j job) value(flag string) string {
	if at := slices.Index(j, flag); at >= 0 && at+1 < len(j) {
		return j[at+1]
	}
	return ""
}

func (j job) isClang() bool { return len(j) > 1 && strings.HasPrefix(j[1], "-cc1") }

// optimizes reports whether a job runs LLVM's pipeline.
func (j job) optimizes() bool {
	return j.isClang() && j[1] == "-cc1" && j.has("-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc") && !j.has("-disable-llvm-passes")
}

func (j job) mayHaveProfile() bool {
	return j.hasJoined("-fprofile-instrument-use", "-fprofile-sample-use") || j.value("-x") == "ir"
}

// source is the input of a job that optimizes.
func (j job) source() string { return j[len(j)-1] }

// keepsCommandLine reports whether a job writes the driver's arguments into its output.
func (j job) keepsCommandLine() bool {
	return j.has("-record-command-line", "-dwarf-debug-flags") || j.hasJoined("-fembed-bitcode")
}

// lld returns the program behind a job, and whether it is LLVM's ELF linker.
func (j job) lld() (path string, isLLD bool) {
	path, _ = filepath.EvalSymlinks(j[0]) // a linker that is missing is none
	name := filepath.Base(j[0])
	return path, strings.HasPrefix(name, "ld.lld") || filepath.Base(path) == "lld" && (name == "ld" || strings.HasSuffix(name, "-ld"))
}

// writtenFiles are the flags of a job whose next word names a file that it writes, or goes only into such a file.
var writtenFiles = []string{
	"-o", "-dependency-file", "-dependency-dot", "-header-include-file", "-diagnostic-log-file", "-serialize-diagnostic-file",
	"-opt-record-file", "-split-dwarf-output", "-stack-usage-file", "-coverage-notes-file", "-MT",
}

var writtenJoined = regexp.MustCompile(`^-(ftime-trace|stats-file|fthin-link-bitcode|coverage-notes-file|ftest-coverage|Werror$)`)

// withoutOutput returns a job that runs the same pipeline, generates no code and writes no file.
func (j job) withoutOutput() job {
	quiet := job{j[0], j[1], "-o", os.DevNull}
	for i := 2; i < len(j); i++ {
		switch arg := j[i]; {
		case slices.Contains(writtenFiles, arg):
			i++
		case arg == "-emit-obj" || arg == "-S":
			quiet = append(quiet, "-emit-llvm-bc")
		case !writtenJoined.MatchString(arg):
			quiet = append(quiet, arg)
		}
	}
	return quiet
}
