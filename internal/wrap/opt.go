package wrap

import (
	"regexp"
	"slices"
	"strings"

	"github.com/google/shlex"

	"weighbridge/internal/runlog"
)

// Only opt knows which of its flags take a value, and asking it would double the cost of a run. So the
// wrapper keeps every file that an argument names, and knows just enough to tell which is the input.
var (
	question = regexp.MustCompile(`^--?(h|help|help-(hidden|list|list-hidden)|version|print-passes)$`)
	// unreadFlag matches the flags whose value is no file that opt reads as data.
	unreadFlag = regexp.MustCompile(`^--?(o|p|passes|mtriple|load|load-pass-plugin|pass-remarks-output|(info-output|thin-link-bitcode|time-trace)-file|.*-write-summary)$`)
	// fileFlag matches the flags whose value, if it is the next word, could be taken for the input.
	fileFlag = regexp.MustCompile(`-(file|path|(read|import)-summary|replay|(function|module)-list|def|abilist)$|use-ctx-profile$`)
)

// asksOnly reports whether opt will print an answer and read nothing.
func asksOnly(args []string) bool { return slices.ContainsFunc(args, question.MatchString) }

// namedFiles are the words of a command that name what it reads.
type namedFiles struct {
	input  string // runlog.Stdin unless an argument names it
	others []string
}

func filesOfOpt(args []string) namedFiles {
	files := namedFiles{input: runlog.Stdin}
	for i := 0; i < len(args); i++ {
		flag, value, hasValue := strings.Cut(args[i], "=")
		if !strings.HasPrefix(flag, "-") {
			// Other words are the values of flags, as in -unroll-count 4.
			if exists(args[i]) {
				files.others, files.input = append(files.others, args[i]), args[i]
			}
			continue
		}
		if !hasValue && i+1 < len(args) && (unreadFlag.MatchString(flag) || fileFlag.MatchString(flag)) && takesNextWord(flag, args[i+1]) {
			i++
			value = args[i]
		}
		if value != "" && !unreadFlag.MatchString(flag) {
			files.others = append(files.others, value)
		}
	}
	return files
}

// takesNextWord tells a flag with a value from a switch that only sounds like one, such as -enable-vplan-native-path.
func takesNextWord(flag, next string) bool {
	isModule := strings.HasSuffix(next, ".ll") && !strings.HasSuffix(flag, "-file")
	return unreadFlag.MatchString(flag) || !strings.HasPrefix(next, "-") && !isModule && !strings.Contains(flag, "-enable-")
}

// expandResponseFiles replaces each @file with its words, as LLVM's tools do.
func expandResponseFiles(args []string, depth int) []string {
	const deepest = 8
	expanded := make([]string, 0, len(args))
	for _, arg := range args {
		if path, named := strings.CutPrefix(arg, "@"); named && depth < deepest {
			text, readErr := readRegular(path)
			if words, err := shlex.Split(string(text)); readErr == nil && err == nil {
				expanded = append(expanded, expandResponseFiles(words, depth+1)...)
				continue
			}
		}
		expanded = append(expanded, arg)
	}
	return expanded
}
