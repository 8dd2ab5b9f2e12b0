package lit

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"weighbridge/internal/llvm"
)

// Job is one pipeline that a test runs on itself.
type Job struct {
	Pipeline string
	Flags    []string // for opt; all harmless
}

// The reasons for which a file is skipped, beside those of the checks themselves.
const (
	noRunLine      = "no RUN: line"
	noOpt          = "does not run opt on itself"
	noPipeline     = "names no pipeline"
	unsafePipeline = "its pipeline would write files or start programs"
)

// Jobs returns the distinct pipelines of a test's RUN: lines or, if there is none, the reason.
// flags is what the opt that will run them accepts; other flags are dropped.
func Jobs(text string, flags llvm.FlagKinds) (jobs []Job, reason string) {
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
			switch job := jobOf(c.words[1:], flags); {
			case job.Pipeline == "" && reason == noOpt:
				reason = noPipeline
			case job.Pipeline == "":
			case unsafePass.MatchString(job.Pipeline) || !plainPipeline.MatchString(job.Pipeline):
				reason = unsafePipeline
			case !slices.ContainsFunc(jobs, job.equal):
				jobs = append(jobs, job)
			}
		}
	}
	if len(jobs) > 0 {
		reason = ""
	}
	return jobs, reason
}

func (j Job) equal(other Job) bool {
	return j.Pipeline == other.Pipeline && slices.Equal(j.Flags, other.Flags)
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

// jobOf reads opt's arguments. A flag is kept only if opt says that its value is
// a truth, a number or one of some choices, or if it is known to name no file.
func jobOf(args []string, kinds llvm.FlagKinds) (job Job) {
	level := ""
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			continue
		}
		name, value, hasValue := strings.Cut(flagPrefix.ReplaceAllString(args[i], ""), "=")
		kind, isPasses := kinds[name], name == "passes" || name == "p"
		if !hasValue && i+1 < len(args) && (isPasses || kind > llvm.SwitchFlag) {
			i++
			value, hasValue = args[i], true
		}
		switch {
		case isPasses:
			job.Pipeline = strings.TrimSpace(value)
		case levelFlag.MatchString(name):
			level = "default<" + name + ">"
		case unwantedFlag.MatchString(name):
		case kind == llvm.SwitchFlag && !hasValue:
			job.Flags = append(job.Flags, "-"+name)
		case kind == llvm.SwitchFlag && truth.MatchString(value), kind == llvm.NumberFlag && number.MatchString(value),
			(kind == llvm.ChoiceFlag || kind == llvm.TextFlag && wordFlag.MatchString(name)) && plainWord.MatchString(value):
			job.Flags = append(job.Flags, "-"+name+"="+value)
		}
	}
	job.Pipeline = cmp.Or(job.Pipeline, level)
	return job
}
