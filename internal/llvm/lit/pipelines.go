package lit

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"weighbridge/internal/llvm/toolchain"
)

// Pipeline is what one RUN: line has opt do to the test itself.
type Pipeline struct {
	Passes string
	Flags  []string // for opt; all harmless
}

// The reasons for which a file is skipped, beside those of the checks themselves.
const (
	noRunLine      = "no RUN: line"
	noOpt          = "does not run opt on itself"
	noPipeline     = "names no pipeline"
	unsafePipeline = "its pipeline would write files or start programs"
)

// Pipelines returns the distinct pipelines of a test's RUN: lines or, if there is none, the reason.
// flags is what the opt that will run them accepts; other flags are dropped.
func Pipelines(text string, flags toolchain.FlagKinds) (pipelines []Pipeline, reason string) {
	lines := runLines(text)
	if len(lines) == 0 {
		return nil, noRunLine
	}
	reason = noOpt
	for _, line := range lines {
		for _, c := range splitCommands(line) {
			if !c.runs("opt") || !c.readsTest() {
				continue
			}
			switch pipeline := pipelineOf(c.words[1:], flags); {
			case pipeline.Passes == "" && reason == noOpt:
				reason = noPipeline
			case pipeline.Passes == "":
			case unsafePass.MatchString(pipeline.Passes) || !plainPipeline.MatchString(pipeline.Passes):
				reason = unsafePipeline
			case !slices.ContainsFunc(pipelines, pipeline.equal):
				pipelines = append(pipelines, pipeline)
			}
		}
	}
	if len(pipelines) > 0 {
		reason = ""
	}
	return pipelines, reason
}

func (p Pipeline) equal(other Pipeline) bool {
	return p.Passes == other.Passes && slices.Equal(p.Flags, other.Flags)
}

func (c *command) runs(programs ...string) bool {
	return len(c.words) > 0 && slices.Contains(programs, strings.TrimPrefix(c.words[0], "%"))
}

// readsTest reports whether a command's input is the test's own file, unchanged.
func (c *command) readsTest() bool {
	return c.stdin == "%s" || slices.Contains(c.words, "%s") || c.from != nil && c.from.runs("cat", "llvm-as") && c.from.readsTest()
}

var (
	// unsafePass matches the passes that write files, read files or open viewers.
	unsafePass    = regexp.MustCompile(`(^|[^a-z])(dot-|view-|trigger-)|gcov|polly|jscop|file[-a-z]*=|path=`)
	plainPipeline = regexp.MustCompile(`^[\w\s<>(),;=.+-]*$`)

	// unwantedFlag matches the switches and numbers that write files, open viewers or only print.
	unwantedFlag = regexp.MustCompile(`^(.|help.*|version|verify.*|disable-(output|verify|symbolication)|run-twice|module-(summary|hash))$|` +
		`view|show|dot|dump|print|export|save|stats|time-|debug|remarks|polly|thinlto|bitcode|interactive|generate|bisect|plugin|ml-inliner|pgo-kind`)
	// wordFlag matches the flags whose value is free text, but names no file.
	wordFlag = regexp.MustCompile(`^(mtriple|mcpu|mattr|march|data-layout|aa-pipeline|target-abi)$`)

	number     = regexp.MustCompile(`^[-+]?[0-9][0-9a-fA-Fx.]*$`)
	truth      = regexp.MustCompile(`^(?i:true|false|0|1)$`)
	plainWord  = regexp.MustCompile(`^[\w+,:.<>-]+$`)
	levelFlag  = regexp.MustCompile(`^O[0-3sz]$`)
	flagPrefix = regexp.MustCompile(`^--?`)
)

// pipelineOf reads opt's arguments. A flag is kept only if opt says that its value is
// a truth, a number or one of some choices, or if it is known to name no file.
func pipelineOf(args []string, kinds toolchain.FlagKinds) (pipeline Pipeline) {
	level := ""
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			continue
		}
		name, value, hasValue := strings.Cut(flagPrefix.ReplaceAllString(args[i], ""), "=")
		kind, isPasses := kinds[name], name == "passes" || name == "p"
		if !hasValue && i+1 < len(args) && (isPasses || kind > toolchain.SwitchFlag) {
			i++
			value, hasValue = args[i], true
		}
		switch {
		case isPasses:
			pipeline.Passes = strings.TrimSpace(value)
		case levelFlag.MatchString(name):
			level = "default<" + name + ">"
		case unwantedFlag.MatchString(name):
		case kind == toolchain.SwitchFlag && !hasValue:
			pipeline.Flags = append(pipeline.Flags, "-"+name)
		case kind == toolchain.SwitchFlag && truth.MatchString(value), kind == toolchain.NumberFlag && number.MatchString(value),
			(kind == toolchain.ChoiceFlag || kind == toolchain.TextFlag && wordFlag.MatchString(name)) && plainWord.MatchString(value):
			pipeline.Flags = append(pipeline.Flags, "-"+name+"="+value)
		}
	}
	pipeline.Passes = cmp.Or(pipeline.Passes, level)
	return pipeline
}
