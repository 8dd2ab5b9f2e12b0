package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/proc"
)

// The reasons for which a command cannot be replayed.
var (
	ErrUnsafe   = errors.New("its pipeline would write files or start programs")
	errNeedsOpt = errors.New("it takes LLVM's opt to make its input")
)

// New asks an LLVM for its flags.
func New(ctx context.Context, llvm *toolchain.Toolchain, timeout time.Duration) (*Opt, error) {
	flags, err := llvm.FlagKinds(ctx)
	levels := sync.OnceValues(func() (map[string]toolchain.PassLevel, error) { return llvm.PassLevels(ctx) })
	return &Opt{LLVM: llvm, Timeout: timeout, flags: flags, levels: levels, accepts: flagProbe(ctx, llvm, timeout)}, err
}

// flagProbe returns a function that tries a flag on an empty module, once.
func flagProbe(ctx context.Context, llvm *toolchain.Toolchain, timeout time.Duration) func(string) bool {
	var answers sync.Map
	return func(flag string) bool {
		accepted, asked := answers.Load(flag)
		if !asked {
			accepted = proc.Command{Args: []string{llvm.Opt, "-disable-output", flag}, Timeout: timeout}.Run(ctx) == nil
			answers.Store(flag, accepted)
		}
		return accepted == true
	}
}

// Stage is where a plan runs. Whatever opt makes of a flag's value, it finds only copies
// of the command's files, and a bare name leads into a directory that Close removes.
type Stage struct {
	Dir   string   // empty if no flag needs one
	Flags []string // without the plan's Legacy

	opt *Opt
}

// Stage copies the files that the plan's flags name.
func (p *Plan) Stage(ctx context.Context) (_ *Stage, err error) {
	s := &Stage{opt: p.opt}
	if slices.ContainsFunc(p.flags, func(f flag) bool { return f.file != nil || f.freeText }) {
		if s.Dir, err = os.MkdirTemp("", "weighbridge-"); err != nil {
			return nil, err
		}
	}
	for i, f := range p.flags {
		if f.file != nil {
			// Some readers go by the extension.
			f.value = filepath.Join(s.Dir, fmt.Sprint(i, "-", filepath.Base(f.value)))
			if err := writeCopy(ctx, f.file, f.value); err != nil {
				s.Close()
				return nil, err
			}
		}
		s.Flags = append(s.Flags, f.String())
	}
	return s, nil
}

func writeCopy(ctx context.Context, file File, path string) error {
	data, err := file(ctx)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

// Close removes the stage's directory.
func (s *Stage) Close() {
	if s.Dir != "" {
		os.RemoveAll(s.Dir)
	}
}

// Run returns the text that opt makes of a module's text or bitcode. The name is for messages.
func (s *Stage) Run(ctx context.Context, name string, module []byte, pipeline string, flags ...string) ([]byte, error) {
	if s.opt.LLVM == nil {
		return nil, errNeedsOpt
	}
	run := toolchain.OptRun{Toolchain: s.opt.LLVM, File: name, Input: string(module), Pipeline: pipeline, Flags: s.Flags, Dir: s.Dir, Timeout: s.opt.Timeout}
	text, err := run.Output(ctx, flags...)
	return []byte(text), err
}

// Result is the module that the command writes, as text.
func (p *Plan) Result(ctx context.Context) ([]byte, error) { return p.ResultWith(ctx) }

// ResultWith is Result under further flags.
func (p *Plan) ResultWith(ctx context.Context, flags ...string) ([]byte, error) {
	if p.Unsafe() {
		return nil, ErrUnsafe
	}
	input, err := p.Input(ctx)
	if err != nil {
		return nil, err
	}
	stage, err := p.Stage(ctx)
	if err != nil {
		return nil, err
	}
	defer stage.Close()
	return stage.Run(ctx, toolchain.StdinName, input, join(p.Preparation, p.Passes), slices.Concat(p.Legacy, flags)...)
}

// MergedProfile is what `llvm-profdata merge` makes of some profiles. The flags must name no file.
func (o *Opt) MergedProfile(profiles []File, flags []string) File {
	return func(ctx context.Context) ([]byte, error) {
		if o.LLVM == nil {
			return nil, errNeedsOpt
		}
		profdata, toolErr := o.LLVM.Tool("llvm-profdata")
		if toolErr != nil {
			return nil, toolErr
		}
		dir, err := os.MkdirTemp("", "weighbridge-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		args := append([]string{profdata, "merge", "-o", "merged"}, flags...)
		for i, profile := range profiles {
			args = append(args, fmt.Sprint("profile", i))
			err = cmp.Or(err, writeCopy(ctx, profile, filepath.Join(dir, args[len(args)-1])))
		}
		if err == nil {
			err = proc.Command{Args: args, Dir: dir, Timeout: o.Timeout}.Run(ctx)
		}
		if err != nil {
			return nil, err
		}
		return os.ReadFile(filepath.Join(dir, "merged"))
	}
}
