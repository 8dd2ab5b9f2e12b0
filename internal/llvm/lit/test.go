package lit

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/load"
	"weighbridge/internal/llvm/replay"
)

// Test is what a test has opt do.
type Test struct {
	Plans []*replay.Plan // of the runs of opt that should succeed, and whose input is known

	// Reason says why there are no plans, in one of a few phrases.
	Reason, Detail string
	// MayFail says that the test is marked XFAIL.
	MayFail bool
}

// The reasons for which a test has no plans.
const (
	noRunLine   = "no RUN: line"
	unsupported = "is not supported here"
	noOpt       = "does not run opt on itself"
	// MustFail is also the reason for a test that fails as it says it will.
	MustFail = "is expected to fail"
)

// Read follows the RUN: lines of the test at path, whose text is given.
func Read(path, text string, opt *replay.Opt, features Features) Test {
	s := readScript(text)
	if len(s.lines) == 0 {
		return Test{Reason: noRunLine}
	}
	// A test needs assertions for the sake of -debug-only or -stats, which a replay drops.
	if cause := s.excludedBy(features); cause != "" && s.excludedBy(append(slices.Clip(features), "asserts")) != "" {
		return Test{Reason: unsupported, Detail: cause}
	}
	r := &reader{
		Test: Test{Reason: noOpt, MayFail: slices.ContainsFunc(s.conditions["XFAIL:"], features.hold)},
		opt:  opt, dir: filepath.Dir(path), text: text, files: map[string]replay.File{"%s": constant(text)},
	}
	for _, line := range s.lines {
		var piped replay.File
		for _, c := range splitCommands(spellings.Replace(features.expand(line))) {
			piped = r.follow(c, piped)
		}
	}
	if len(r.Plans) > 0 {
		r.Reason = ""
	}
	return r.Test
}

// spellings gives each of lit's paths one spelling.
var spellings = strings.NewReplacer("%%", "%", "%/s", "%s", "%/t", "%t", "%/S", "%S", "%/p", "%S", "%p/", "%S/")

// reader keeps track of the files that a test's commands make.
type reader struct {
	Test
	opt   *replay.Opt
	dir   string
	text  string
	files map[string]replay.File // by the word that names each; nil where an unknown command has written it
}

func constant(text string) replay.File {
	return func(context.Context) ([]byte, error) { return []byte(text), nil }
}

// once keeps the result of a file that takes a run of a program to make.
func once(file replay.File) replay.File {
	var data []byte
	var err error
	return func(ctx context.Context) ([]byte, error) {
		if file != nil {
			data, err = file(ctx)
			file = nil
		}
		return data, err
	}
}

func (r *reader) open(word string) replay.File {
	below, besideTest := strings.CutPrefix(word, "%S/")
	if !besideTest {
		return r.files[word]
	}
	path := filepath.Join(r.dir, below)
	if _, err := os.Stat(path); err != nil {
		return nil
	}
	return func(context.Context) ([]byte, error) { return ReadFile(path) }
}

// ReadFile returns the bytes of a test, or of a file that it reads.
func ReadFile(path string) ([]byte, error) {
	// Opening a named pipe would wait for ever.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	_, data, err := load.Bytes(path, nil)
	return data, err
}

// follow notes what a command reads and writes, and returns its standard output if that is known.
func (r *reader) follow(c *command, piped replay.File) (stdout replay.File) {
	var stdin replay.File
	if c.stdin != "" {
		stdin = r.open(c.stdin)
	} else if c.piped {
		stdin = piped
	}
	open := func(word string) replay.File {
		if word == replay.Stdin {
			return stdin
		}
		return r.open(word)
	}
	result, output := r.run(c.words, open)
	if output != replay.Stdin {
		r.files[output], result = result, nil
	}
	if c.stdout != "" {
		r.files[c.stdout], result = result, nil
	}
	return result
}

// run returns the file that a program makes, if that is known, and the word that says where it goes.
func (r *reader) run(words []string, open func(string) replay.File) (result replay.File, output string) {
	program, args, mustFail := unwrap(words)
	operands, flags, output := splitOperands(args)
	var inputs []replay.File
	for _, word := range operands {
		inputs = append(inputs, open(word))
	}
	switch {
	case program == "opt":
		plan := r.opt.Plan(replay.Command{Args: args, Open: open})
		if plan.Input != nil && mustFail {
			r.Reason = MustFail
		} else if plan.Input != nil {
			r.Plans, result = append(r.Plans, plan), once(plan.Result)
		}
		return result, plan.Output
	case program == "cp" && len(operands) == 2:
		return inputs[0], operands[1]
	case program == "cat", program == "llvm-as", program == "llvm-dis": // opt reads text and bitcode alike
		if len(inputs) == 0 {
			return open(replay.Stdin), output
		}
		return concatenation(inputs), output
	case program == "split-file" && len(operands) == 2 && operands[0] == "%s":
		r.split(operands[1])
	case program == "llvm-profdata" && len(operands) > 1 && operands[0] == "merge" && allKnown(inputs[1:]):
		return once(r.opt.MergedProfile(inputs[1:], slices.DeleteFunc(flags, func(f string) bool { return !formatFlag.MatchString(f) }))), output
	}
	return nil, output
}

var formatFlag = regexp.MustCompile(`^--?(sample|instr|text|binary|extbinary|use-md5|keep-vtable-symbols|sparse)$`)

// unwrap looks through `not` and `env` at the program that they start. The variables of env are not set.
func unwrap(words []string) (program string, args []string, mustFail bool) {
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "not":
			mustFail = !mustFail
		case word == "-u":
			i++
		case word != "env" && !strings.HasPrefix(word, "-") && !strings.Contains(word, "="):
			return strings.TrimPrefix(word, "%"), words[i+1:], mustFail
		}
	}
	return "", nil, false
}

func splitOperands(args []string) (operands, flags []string, output string) {
	output = replay.Stdin
	for i := 0; i < len(args); i++ {
		switch name, value, _ := strings.Cut(args[i], "="); {
		case args[i] == "-o" && i+1 < len(args):
			i++
			output = args[i]
		case name == "-o" || name == "--output":
			output = value
		case strings.HasPrefix(name, "-") && name != replay.Stdin:
			flags = append(flags, args[i])
		default:
			operands = append(operands, args[i])
		}
	}
	return operands, flags, output
}

func allKnown(files []replay.File) bool {
	return !slices.ContainsFunc(files, func(f replay.File) bool { return f == nil })
}

func concatenation(parts []replay.File) replay.File {
	if !allKnown(parts) {
		return nil
	}
	return once(func(ctx context.Context) (whole []byte, _ error) {
		for _, part := range parts {
			data, err := part(ctx)
			if err != nil {
				return nil, err
			}
			if len(whole)+len(data) > ir.MaxFileSize {
				return nil, ir.TooLarge("the output of cat")
			}
			whole = append(whole, data...)
		}
		return whole, nil
	})
}

var partHeading = regexp.MustCompile(`(?m)^(?:.|//)--- (.*)\n`)

// split makes the files that split-file would.
func (r *reader) split(dir string) {
	parts := partHeading.Split(r.text, -1)
	for i, heading := range partHeading.FindAllStringSubmatch(r.text, -1) {
		r.files[strings.TrimSuffix(dir, "/")+"/"+strings.TrimSpace(heading[1])] = constant(parts[i+1])
	}
}
