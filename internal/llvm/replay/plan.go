// Package replay reads a command line of opt, from a test or a log, and runs its pipeline again without its
// side effects: it writes none of the command's files and starts none of its viewers.
package replay

import (
	"context"
	"regexp"
	"strings"
	"sync"
	"time"

	"weighbridge/internal/llvm/toolchain"
)

// Stdin is the word for standard input, and for standard output.
const Stdin = "-"

// File gives the bytes of a file that a command reads. It may have to run the commands that make it.
type File func(context.Context) ([]byte, error)

// Command is a command line of opt.
type Command struct {
	Args []string // after the program's name
	// Open returns the file that a word of Args names, or nil if it is not known. It is also asked for Stdin.
	Open func(word string) File

	// RanIn is the directory of a command that the user has run. Only such a one may load plugins.
	RanIn string
	// Accepted says that this very opt has accepted Args.
	Accepted bool
}

// Opt replays commands with one LLVM. The zero value knows no flag and can run nothing.
type Opt struct {
	LLVM    *toolchain.Toolchain
	Timeout time.Duration // of one run

	flags    toolchain.FlagKinds
	levels   func() (map[string]toolchain.PassLevel, error)
	accepts  func(flag string) bool
	headings sync.Map // by target flags, the `target` lines that they give a module
}

// Plan is what a command has opt do.
type Plan struct {
	Input  File   // nil if it is not known
	Output string // the word after -o, or Stdin

	// Preparation is the start of the pipeline, up to the last pass that loads a profile. That pass makes
	// the claims that are to be followed, and answers for none that the input had.
	Preparation string
	Passes      string   // the rest
	Legacy      []string // flags for passes that only the old pass manager has; there are then no Passes

	opt   *Opt
	flags []flag
}

var (
	// unsafePass matches the passes that write files, read files or open viewers.
	unsafePass    = regexp.MustCompile(`(^|[^a-z])(dot-|view-|trigger-)|gcov|polly|jscop|file[-a-z]*=|path=`)
	plainPipeline = regexp.MustCompile(`^[\w\s<>(),;=.+|\[\]:-]*$`)
	levelFlag     = regexp.MustCompile(`^O[0-3sz]$`)
	loadsProfile  = regexp.MustCompile(`(^|[(,\s])(sample-profile|pgo-instr-use|prof-inject|synthetic-counts-propagation)($|[),<\s])`)
)

// Plan reads a command's arguments.
func (o *Opt) Plan(c Command) *Plan {
	p := &Plan{Output: Stdin, opt: o}
	var pipeline string
	var legacy []string
	for i := 0; i < len(c.Args); i++ {
		word := c.Args[i]
		if !strings.HasPrefix(word, "-") || word == Stdin {
			if p.Input == nil {
				p.Input = c.Open(word) // if it is no file, it is the value of a flag that this opt lacks
			}
			continue
		}
		var f flag
		f.name, f.value, f.hasValue = strings.Cut(strings.TrimPrefix(word[1:], "-"), "=")
		kind, isPasses := o.flags[f.name], f.name == "passes" || f.name == "p"
		if takesValue := isPasses || f.name == "o" || kind > toolchain.SwitchFlag; takesValue && !f.hasValue && i+1 < len(c.Args) {
			i++
			f.value, f.hasValue = c.Args[i], true
		}
		switch {
		case isPasses:
			pipeline = strings.TrimSpace(f.value)
		case levelFlag.MatchString(f.name):
			pipeline = "default<" + f.name + ">"
		case f.name == "o":
			p.Output = f.value
		case kind == toolchain.PassFlag:
			legacy = append(legacy, f.name)
		case o.flags != nil:
			if f, keep := o.harmless(c, f, kind); keep {
				p.flags = append(p.flags, f)
			}
		}
	}
	if p.Input == nil {
		p.Input = c.Open(Stdin)
	}
	if translated, known := o.translate(legacy); known {
		p.SetPipeline(join(pipeline, translated))
	} else {
		for _, name := range legacy {
			p.Legacy = append(p.Legacy, "-"+name)
		}
	}
	return p
}

// SetPipeline replaces the command's passes.
func (p *Plan) SetPipeline(pipeline string) {
	p.Preparation, p.Passes, p.Legacy = "", pipeline, nil
	start, depth := 0, 0
	for i, c := range pipeline + "," {
		switch {
		case c == '(' || c == '<':
			depth++
		case c == ')' || c == '>':
			depth--
		case c == ',' && depth == 0:
			if loadsProfile.MatchString(pipeline[start:i]) {
				p.Preparation, p.Passes = pipeline[:i], strings.TrimPrefix(pipeline[i:], ",")
			}
			start = i + 1
		}
	}
	if p.Preparation != "" {
		// opt takes the level of a pipeline from its first pass, and that was the module's.
		p.Passes = join("no-op-module", p.Passes)
	}
}

func join(first, second string) string { return strings.Trim(first+","+second, ",") }

// RunsPasses reports whether the command does more than read and write the module.
func (p *Plan) RunsPasses() bool { return p.Passes != "" || p.Legacy != nil }

// Unsafe reports whether the pipeline would write files or start programs.
func (p *Plan) Unsafe() bool {
	text := join(p.Preparation, p.Passes) + " " + strings.Join(p.Legacy, " ")
	return unsafePass.MatchString(text) || !plainPipeline.MatchString(text)
}

// Flags returns the flags that a replay keeps, as the command spells them.
func (p *Plan) Flags() (words []string) {
	for _, f := range p.flags {
		words = append(words, f.String())
	}
	return append(words, p.Legacy...)
}
