package lit

import (
	"context"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/proc"
)

// Features are the words that hold in REQUIRES:, UNSUPPORTED:, XFAIL: and %if.
type Features []string

var defaultTarget = regexp.MustCompile(`Default target: (\S+)`)

// FeaturesOf returns the features that LLVM's own suite would have with this LLVM, as far as opt tells them.
func FeaturesOf(ctx context.Context, llvm *toolchain.Toolchain) (Features, error) {
	features := Features{"true", "shell", "native", "zlib", "object-emission", "default_triple", "system-" + runtime.GOOS}
	if llvm == nil {
		return features, nil
	}
	banner, err := proc.Command{Args: []string{llvm.Opt, "--version"}}.Output(ctx)
	if strings.Contains(string(banner), "with assertions") {
		features = append(features, "asserts")
	}
	if match := defaultTarget.FindSubmatch(banner); match != nil {
		triple := string(match[1])
		architecture, _, _ := strings.Cut(triple, "-")
		features = append(features, "target="+triple, "target-"+architecture, architecture+"-"+runtime.GOOS)
	}
	return features, err
}

// has takes a word, in which {{...}} is a regular expression. Every target counts as registered:
// opt runs a pipeline for one that it lacks too, only without that target's costs.
func (f Features) has(word string) bool {
	if word == "*" || strings.HasSuffix(word, "-registered-target") {
		return true
	}
	pattern := ""
	for rest := word; rest != ""; {
		var literal, expression string
		literal, rest, _ = strings.Cut(rest, "{{")
		expression, rest, _ = strings.Cut(rest, "}}")
		pattern += regexp.QuoteMeta(literal) + "(?:" + expression + ")"
	}
	matcher, err := regexp.Compile("^" + pattern + "$")
	return err == nil && slices.ContainsFunc(f, matcher.MatchString)
}

var conditionToken = regexp.MustCompile(`&&|\|\||[!()*]|(?:[-+=.\w]|\{\{.*?\}\})+`)

// hold evaluates one of lit's conditions, such as `!system-windows && (asserts || target={{.*}}-linux{{.*}})`.
func (f Features) hold(text string) bool {
	const longest = 1000 // tokens, which bounds the recursion
	return (&condition{features: f, tokens: conditionToken.FindAllString(text, longest)}).or()
}

type condition struct {
	features Features
	tokens   []string
}

func (c *condition) accept(token string) bool {
	found := len(c.tokens) > 0 && c.tokens[0] == token
	if found {
		c.tokens = c.tokens[1:]
	}
	return found
}

func (c *condition) or() bool {
	value := c.and()
	for c.accept("||") {
		value = c.and() || value
	}
	return value
}

func (c *condition) and() bool {
	value := c.term()
	for c.accept("&&") {
		value = c.term() && value
	}
	return value
}

func (c *condition) term() bool {
	switch {
	case len(c.tokens) == 0:
		return false
	case c.accept("!"):
		return !c.term()
	case c.accept("("):
		defer c.accept(")")
		return c.or()
	}
	word := c.tokens[0]
	c.tokens = c.tokens[1:]
	return c.features.has(word)
}

var conditional = regexp.MustCompile(`%if\s+(.*?)\s*%\{|%\}\s*%else\s*%\{|%\}`)

// expand replaces each `%if C %{ A %} %else %{ B %}` of a line with A or B. They may nest.
func (f Features) expand(line string) string {
	var out strings.Builder
	var taken []bool // for each open branch
	copied := 0
	for _, at := range conditional.FindAllStringSubmatchIndex(line, -1) {
		if !slices.Contains(taken, false) {
			out.WriteString(line[copied:at[0]])
		}
		switch copied = at[1]; {
		case at[2] >= 0:
			taken = append(taken, f.hold(line[at[2]:at[3]]))
		case len(taken) == 0:
		case strings.HasSuffix(line[:at[1]], "%{"):
			taken[len(taken)-1] = !taken[len(taken)-1]
		default:
			taken = taken[:len(taken)-1]
		}
	}
	return out.String() + line[copied:]
}
