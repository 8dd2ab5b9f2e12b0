package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/google/shlex"
	"github.com/spf13/cobra"

	"weighbridge/internal/check"
	"weighbridge/internal/engine"
	"weighbridge/internal/engine/auto"
	"weighbridge/internal/proc"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   *string
	allowed []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("it must be one of %s", strings.Join(c.allowed, ", "))
	}
	*c.value = value
	return nil
}

// addChoice adds a flag whose default is the first of the allowed words.
func addChoice(cmd *cobra.Command, value *string, name, usage string, allowed ...string) {
	*value = allowed[0]
	cmd.Flags().Var(choice{value, allowed}, name, usage)
	completeWith(cmd, name, allowed...)
}

func completeWith(cmd *cobra.Command, flag string, words ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

// wordList is a flag that a shell would split into words. It may be given several times.
type wordList []string

func (w *wordList) String() string { return proc.Quote(*w) }
func (w *wordList) Type() string   { return "FLAGS" }

func (w *wordList) Set(text string) error {
	words, err := shlex.Split(text)
	*w = append(*w, words...)
	return err
}

// duration is a flag that takes 90s or 2m, or a bare number of seconds.
type duration time.Duration

func (d *duration) String() string { return time.Duration(*d).String() }
func (d *duration) Type() string   { return "DURATION" }

func (d *duration) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed <= 0 {
		return errors.New("it must be a time such as 30s or 5m")
	}
	*d = duration(parsed)
	return nil
}

// byteSize is a flag that takes 512MiB or 2G.
type byteSize int64

func (b *byteSize) String() string { return humanize.IBytes(uint64(*b)) }
func (b *byteSize) Type() string   { return "SIZE" }

func (b *byteSize) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size < 1<<20 || size > 1<<50 {
		return errors.New("it must be a size such as 512MiB, and at least 1MiB")
	}
	*b = byteSize(size)
	return nil
}

// share is a flag that takes 0.05 or 5%.
type share float64

func (s *share) String() string { return strconv.FormatFloat(float64(*s), 'g', -1, 64) }
func (s *share) Type() string   { return "SHARE" }

func (s *share) Set(text string) error {
	number, isPercent := strings.CutSuffix(text, "%")
	value, err := strconv.ParseFloat(number, 64)
	if isPercent {
		value /= 100
	}
	if err != nil || !(value >= 0 && value <= 1) {
		return errors.New("it must be a share from 0 to 1, such as 0.05, or a percentage, such as 5%")
	}
	*s = share(value)
	return nil
}

// pipelineFlags choose the passes.
type pipelineFlags struct {
	level, passes string
}

func (p *pipelineFlags) register(cmd *cobra.Command) {
	cmd.Flags().VarP(choice{&p.level, []string{"1", "2", "3", "s", "z"}}, "level", "O", "run LLVM's default pipeline: -O1, -O2, -O3, -Os or -Oz")
	cmd.Flags().StringVar(&p.passes, "passes", "", "run this `PIPELINE`, written as for opt -passes")
}

func (p *pipelineFlags) given() bool { return p.level != "" || p.passes != "" }

func (p *pipelineFlags) pipeline() (string, error) {
	switch {
	case p.level != "" && p.passes != "":
		return "", errors.New("give -O" + p.level + " or --passes, not both; --passes 'default<O" + p.level + ">,...' combines them")
	case p.level != "":
		return "default<O" + p.level + ">", nil
	case p.passes == "":
		return "", errors.New("say which passes to run: -O1, -O2, -O3 or --passes PIPELINE")
	}
	return p.passes, nil
}

// runFlags say how the program is run.
type runFlags struct {
	engine   string
	ldflags  wordList
	stdin    string
	timeout  duration
	memory   byteSize
	maxSteps int64
	jobs     int
}

func (r *runFlags) register(cmd *cobra.Command) {
	r.timeout, r.memory = duration(engine.DefaultTimeout), byteSize(defaultRunMemory())
	flags := cmd.Flags()
	addChoice(cmd, &r.engine, "engine", "how to run the program", auto.Names()...)
	flags.Var(&r.ldflags, "ldflags", "flags for linking the program, such as '-lz'")
	flags.StringVar(&r.stdin, "stdin", "", "give the program this `FILE` as standard input")
	flags.Var(&r.timeout, "timeout", "time limit of one run of the program")
	flags.Var(&r.memory, "memory-limit", "memory limit of one run of the program")
	flags.Int64Var(&r.maxSteps, "max-steps", 0, "limit one run in the interpreter to `N` operations")
	flags.IntVarP(&r.jobs, "jobs", "j", 0, "use `N` cores (default all)")
}

// cores returns how many cores to use, and holds the process to that.
func (r *runFlags) cores() int {
	if r.jobs > 0 {
		runtime.GOMAXPROCS(min(r.jobs, runtime.NumCPU()))
		return r.jobs
	}
	return runtime.GOMAXPROCS(0)
}

// maxStdin is the largest input that a program can be given; it is held in memory.
const maxStdin = 256 << 20

func (r *runFlags) options(cmd *cobra.Command, programArgs []string) (engine.Options, error) {
	options := engine.Options{
		Args: programArgs, Timeout: time.Duration(r.timeout), MemoryLimit: int64(r.memory),
		MaxSteps: r.maxSteps, LDFlags: r.ldflags, Jobs: r.cores(),
	}
	if r.jobs < 0 || r.maxSteps < 0 {
		return options, errors.New("--jobs and --max-steps cannot be negative")
	}
	if r.stdin == "" {
		return options, nil
	}
	source := cmd.InOrStdin()
	if r.stdin != "-" {
		file, err := os.Open(r.stdin)
		if err != nil {
			return options, fmt.Errorf("--stdin: %w", err)
		}
		defer file.Close()
		source = file
	}
	var err error
	if options.Stdin, err = io.ReadAll(io.LimitReader(source, maxStdin+1)); err != nil {
		return options, fmt.Errorf("--stdin: %w", err)
	}
	if len(options.Stdin) > maxStdin {
		return options, fmt.Errorf("--stdin: %s is larger than %d MiB, which is the limit", r.stdin, maxStdin>>20)
	}
	return options, nil
}

// open returns the chosen engine, which the caller closes.
func (r *runFlags) open(cmd *cobra.Command, tools *toolFlags, programArgs []string) (engine.Engine, error) {
	options, err := r.options(cmd, programArgs)
	if err != nil {
		return nil, err
	}
	return auto.Open(cmd.Context(), r.engine, tools.toolchain, options)
}

// findingFlags say what counts as a finding.
type findingFlags struct {
	tolerance share
	minCount  uint64
	function  string
	pass      string
}

func (f *findingFlags) register(cmd *cobra.Command) {
	f.tolerance = check.DefaultTolerance
	flags := cmd.Flags()
	flags.Var(&f.tolerance, "tolerance", "a site is off if its error is above this, given as 0.05 or 5%")
	flags.Uint64Var(&f.minCount, "min-count", 0, "ignore sites that ran fewer than `N` times")
	flags.StringVar(&f.function, "function", "", "check only the functions that match `REGEXP`")
	flags.StringVar(&f.pass, "pass", "", "check only the steps of the pass `NAME`")
}

func (f *findingFlags) options() (check.Options, error) {
	options := check.Options{Tolerance: float64(f.tolerance), MinCount: f.minCount, Pass: f.pass}
	if f.function == "" {
		return options, nil
	}
	var err error
	if options.Function, err = regexp.Compile(f.function); err != nil {
		return options, fmt.Errorf("--function: %w", err)
	}
	return options, nil
}

// splitArgs parts the inputs from the program's own arguments, which follow "--".
func splitArgs(cmd *cobra.Command, args []string) (inputs, programArgs []string, err error) {
	if inputs = args; cmd.ArgsLenAtDash() >= 0 {
		inputs, programArgs = args[:cmd.ArgsLenAtDash()], args[cmd.ArgsLenAtDash():]
	}
	if len(inputs) == 0 {
		err = fmt.Errorf("name an input: a .ll, .bc, .c or .cpp file, or - for standard input\nSee `%s --help`", cmd.CommandPath())
	}
	return inputs, programArgs, err
}
