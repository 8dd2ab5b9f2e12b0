// Package generate writes small random C and C++ programs with what csmith lacks: callbacks,
// virtual calls, exceptions, coroutines, setjmp and loops that can be vectorised.
// Each program ends, has no undefined behaviour, and does the same on every run.
package generate

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

// Program is one source file.
type Program struct {
	Name   string // with the extension of its language
	Theme  string
	Source string
}

// turns orders the themes. The last two come less often, since only the native engine runs them.
var turns = [Period]int{0, 1, 2, 3, 4, 0, 1, 2, 3, 5, 0, 4}

// Period is the number of seeds after which the themes repeat.
const Period = 12

// New returns the program of a seed. Consecutive seeds take the themes in turn.
func New(seed int) Program {
	theme := themes[turns[seed%len(turns)]]
	w := &writer{random: rand.New(rand.NewPCG(uint64(seed), 0)), theme: theme} //nolint:gosec // it must repeat
	w.text.WriteString(prelude + theme.prelude)
	for range 1 + w.random.IntN(theme.mostFunctions) {
		body := w.statement(theme.constructs, 0) + "\n  " + w.expand("$s", 0)
		head := w.expand("$linkage", 0)
		fmt.Fprintf(&w.text, "%sunsigned f%d(unsigned x, unsigned y) {\n  %s\n  return x + y;\n}\n", head, w.functions, body)
		w.functions++
	}
	fmt.Fprintf(&w.text, mainFunction, 12+w.random.IntN(30), w.expand(fmt.Sprintf(theme.round, w.functions-1), mostDepth))
	return Program{Name: fmt.Sprint(theme.name, seed, theme.extension), Theme: theme.name, Source: w.text.String()}
}

// mostDepth is how deep statements nest.
const mostDepth = 2

type writer struct {
	random    *rand.Rand
	theme     theme
	text      strings.Builder
	functions int // so far; a function calls only earlier ones
	names     int
}

var placeholder = regexp.MustCompile(`\$[a-z]+`)

func (w *writer) pick(options []string) string { return options[w.random.IntN(len(options))] }

// expand fills in the placeholders of a template.
func (w *writer) expand(template string, depth int) string {
	return placeholder.ReplaceAllStringFunc(template, func(name string) string {
		switch name {
		case "$n":
			return strconv.Itoa(2 + w.random.IntN(6))
		case "$f":
			if w.functions == 0 {
				return "mix"
			}
			return fmt.Sprint("f", w.random.IntN(w.functions))
		case "$s":
			if depth >= mostDepth {
				return w.expand("$plain", depth)
			}
			kinds := [][]construct{control, control, w.theme.constructs}
			return w.statement(kinds[w.random.IntN(len(kinds))], depth+1)
		}
		return w.expand(w.pick(words[name]), depth)
	})
}

// statement returns one of the constructs, and writes the definitions that it needs.
func (w *writer) statement(constructs []construct, depth int) string {
	c := constructs[w.random.IntN(len(constructs))]
	w.names++
	named := strings.NewReplacer("#", strconv.Itoa(w.names))
	if c.definitions != "" {
		definitions := w.expand(named.Replace(c.definitions), mostDepth)
		w.text.WriteString(definitions + "\n")
	}
	return "{ " + w.expand(named.Replace(c.statement), depth) + " }"
}
