package pass

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxNesting is far more than module(cgscc(function(loop(...)))) needs.
const maxNesting = 32

// Invocation is a pass with its parameters.
type Invocation struct {
	Pass   Pass
	Params []string
}

// String returns a pipeline that runs only this invocation.
func (v Invocation) String() string {
	text := v.Pass.Name
	if len(v.Params) > 0 {
		text += "<" + strings.Join(v.Params, ";") + ">"
	}
	switch v.Pass.Level {
	case LoopLevel:
		return "function(loop(" + text + "))"
	case FunctionLevel, CGSCCLevel:
		return v.Pass.Level.String() + "(" + text + ")"
	}
	return text
}

// Stage is one module or cgscc pass, or function and loop passes that each function goes through before the next starts.
type Stage []Invocation

// Parse reads a pipeline as LLVM's -passes takes it. A pass of a smaller unit needs no adaptor round it.
func Parse(pipeline string) ([]Stage, error) {
	p := pipelineParser{rest: pipeline, table: Table()}
	err := p.list(ModuleLevel, 0)
	if err == nil && p.rest != "" {
		err = fmt.Errorf("unexpected %q", p.rest[:1])
	}
	if err != nil {
		return nil, fmt.Errorf("pipeline %q: %w", pipeline, err)
	}
	return p.stages, nil
}

type pipelineParser struct {
	rest   string
	table  []Pass
	stages []Stage
	open   bool // the last stage takes more function passes
}

func (p *pipelineParser) eat(mark string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimSpace(p.rest), mark)
	return found
}

func (p *pipelineParser) list(level Level, depth int) error {
	if depth > maxNesting {
		return fmt.Errorf("nested more than %d deep", maxNesting)
	}
	if p.rest = strings.TrimSpace(p.rest); p.rest == "" || p.rest[0] == ')' {
		return nil
	}
	for more := true; more; more = p.eat(",") {
		if err := p.element(level, depth); err != nil {
			return err
		}
	}
	return nil
}

func (p *pipelineParser) element(level Level, depth int) error {
	end := strings.IndexAny(p.rest+",", ",()")
	word := strings.TrimSpace(p.rest[:end])
	p.rest = p.rest[end:]
	name, params, hasParams := strings.Cut(word, "<")
	params, closed := strings.CutSuffix(params, ">")
	switch {
	case name == "":
		return errors.New("a pass's name is missing")
	case hasParams && !closed:
		return fmt.Errorf("%q lacks its closing >", word)
	case p.eat("("):
		return p.adaptor(name, level, depth)
	case name == "default":
		return p.expandDefault(params, level, depth)
	case (name == "require" || name == "invalidate") && params != "":
		return nil // analyses are computed when they are needed
	}
	for _, pass := range p.table {
		if pass.Name == word {
			return p.add(pass, "", level)
		}
		if pass.Name == name {
			return p.add(pass, params, level)
		}
	}
	return fmt.Errorf("there is no built-in pass %q; there are %s, and default<O0> to default<O3>", word, p.names())
}

func (p *pipelineParser) names() string {
	names := make([]string, len(p.table))
	for i, pass := range p.table {
		names[i] = pass.Name
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

func (p *pipelineParser) adaptor(name string, outer Level, depth int) error {
	inner, known := map[string]Level{
		"module": ModuleLevel, "cgscc": CGSCCLevel, "function": FunctionLevel, "loop": LoopLevel, "loop-mssa": LoopLevel,
	}[name]
	if !known {
		return fmt.Errorf("%q takes no passes; module, cgscc, function, loop and loop-mssa do", name)
	}
	if inner < outer {
		return fmt.Errorf("%s(...) cannot stand inside %s(...)", name, outer)
	}
	separate := inner == FunctionLevel && outer < FunctionLevel
	p.open = p.open && !separate
	if err := p.list(inner, depth+1); err != nil {
		return err
	}
	if !p.eat(")") {
		return fmt.Errorf("%s( lacks its closing )", name)
	}
	p.open = p.open && !separate
	return nil
}

func (p *pipelineParser) expandDefault(optLevel string, level Level, depth int) error {
	expansion, known := defaultPipeline(optLevel)
	if !known {
		return fmt.Errorf("default takes <O0>, <O1>, <O2> or <O3>, not <%s>", optLevel)
	}
	if level != ModuleLevel {
		return fmt.Errorf("default<%s> cannot stand inside %s(...)", optLevel, level)
	}
	rest := p.rest
	p.rest = expansion
	err := p.list(level, depth+1)
	p.rest = rest
	return err
}

func (p *pipelineParser) add(pass Pass, params string, level Level) error {
	if pass.Level < level {
		return fmt.Errorf("%s is a %s pass and cannot stand inside %s(...)", pass.Name, pass.Level, level)
	}
	invocation := Invocation{Pass: pass, Params: strings.FieldsFunc(params, func(r rune) bool { return r == ';' })}
	for _, param := range invocation.Params {
		if len(pass.Params) == 0 {
			return fmt.Errorf("%s takes no parameters", pass.Name)
		}
		if !slices.Contains(pass.Params, strings.TrimPrefix(param, "no-")) {
			return fmt.Errorf("%s has no parameter %q; it has %s", pass.Name, param, strings.Join(pass.Params, ", "))
		}
	}
	perFunction := pass.Module == nil
	if perFunction && p.open {
		p.stages[len(p.stages)-1] = append(p.stages[len(p.stages)-1], invocation)
	} else {
		p.stages = append(p.stages, Stage{invocation})
	}
	p.open = perFunction
	return nil
}
