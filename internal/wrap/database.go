package wrap

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/shlex"

	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/record"
	"weighbridge/internal/runlog"
)

// Compile is an entry of compile_commands.json.
type Compile struct {
	Directory string   `json:"directory"`
	File      string   `json:"file"`
	Arguments []string `json:"arguments"`
	Command   string   `json:"command"`
}

// ReadDatabase reads a compile_commands.json. Each entry then has its Arguments, and absolute paths.
func ReadDatabase(path string) ([]Compile, error) {
	data, err := readRegular(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	text, err := ir.DecodeText(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var entries []Compile
	if err := json.Unmarshal([]byte(text), &entries); err != nil {
		if syntax, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax {
			return nil, fmt.Errorf("%s:%d: %w", path, 1+strings.Count(text[:syntax.Offset], "\n"), err)
		}
		return nil, fmt.Errorf("%s is not a list of compile commands: %w", path, err)
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s holds no command", path)
	}
	for i := range entries {
		if err := entries[i].complete(filepath.Dir(path)); err != nil {
			return nil, fmt.Errorf("%s: entry %d: %w", path, i+1, err)
		}
	}
	return entries, nil
}

func (e *Compile) complete(base string) (err error) {
	if len(e.Arguments) == 0 {
		if e.Arguments, err = shlex.Split(e.Command); err != nil {
			return fmt.Errorf("cannot split its command: %w", err)
		}
	}
	if len(e.Arguments) == 0 || e.File == "" {
		return errors.New(`it needs a "file", and a "command" or "arguments"`)
	}
	e.Directory, err = filepath.Abs(under(base, e.Directory))
	e.File = under(e.Directory, e.File)
	return err
}

func under(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

var (
	profileFlag = regexp.MustCompile(`^-f(cs-)?profile-(instr-|sample-)?(use|generate)(=|$)|^-fauto-profile`)
	// The driver itself acts on these, even when it is only asked for its jobs.
	driverOutput = regexp.MustCompile(`^(--?save-temps|-MJ.)`)
)

// Record runs the entry's pipeline, and leaves its record in a log. It generates no code, and writes no
// file of the build's. The flags, if there are any, take the place of the entry's own about profiles.
func (e Compile) Record(ctx context.Context, log *runlog.Log, profileFlags []string) error {
	c := &compilation{recording: &recording{log: log}}
	c.Kind, c.Dir, c.Started, c.Input, c.Args = runlog.Clang, e.Directory, time.Now(), e.File, e.Arguments[1:]
	c.Tool.Path = e.Arguments[0]
	if err := c.recordEntry(ctx, e, profileFlags); err != nil {
		c.fail(runlog.Unrecorded, err)
	}
	// Several entries may lack an output, and none is a later try at another.
	c.Output, c.Source = "", runlog.Stamp{}
	return cmp.Or(context.Cause(ctx), c.finish(log.Begin(&c.Record)))
}

func (c *compilation) recordEntry(ctx context.Context, e Compile, profileFlags []string) error {
	clang, args := e.compiler()
	if clang == "" {
		c.fail(runlog.NotClang, errors.New(e.Arguments[0]))
		return nil
	}
	if at := slices.Index(args, "-MJ"); at >= 0 {
		args = slices.Concat(args[:at], args[min(at+2, len(args)):])
	}
	args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool {
		return driverOutput.MatchString(arg) || profileFlags != nil && profileFlag.MatchString(arg)
	})
	jobs, err := askDriver(ctx, clang, c.Dir, slices.Concat(profileFlags, args))
	compiles := slices.DeleteFunc(jobs, func(j job) bool { return !j.optimizes() || !j.mayHaveProfile() })
	if err != nil || len(compiles) == 0 {
		return err
	}
	if err := c.useLLVM(ctx, c.binOfClang(compiles)); err != nil {
		c.fail(runlog.NoRecorder, err)
		return nil
	}
	c.plan.describe = func(call *record.Call) runlog.Pipeline { return c.describeInClang(call, compiles, nil) }
	return c.compileAside(ctx, compiles)
}

// compiler returns the entry's clang and its arguments. Launchers in front of it, such as ccache, are not run.
func (e Compile) compiler() (path string, args []string) {
	for i, word := range e.Arguments {
		if strings.ContainsRune(word, os.PathSeparator) {
			word = under(e.Directory, word)
		}
		if path, err := exec.LookPath(word); err == nil && compilerKind(path) == runlog.Clang {
			return path, e.Arguments[i+1:]
		}
	}
	return "", nil
}
