package record

import (
	"cmp"
	"slices"
	"strings"
)

// element is a pass of a pipeline's text, or an adaptor with the passes inside it.
type element struct {
	Name     string // "simplifycfg", "function"
	Text     string // with its parameters: "simplifycfg<keep-loops>"
	Children []*element
	IsGroup  bool
}

// isAdaptor reports whether e runs its passes on smaller units of IR.
func (e *element) isAdaptor() bool {
	return e.Name == "cgscc" || e.Name == "function" || e.Name == "loop" || e.Name == "loop-mssa"
}

// splitPipeline parses pipeline text that opt has accepted or printed.
func splitPipeline(text string) []*element {
	open := []*element{{}}
	start, angles := 0, 0
	for i, c := range text + "," {
		switch {
		case c == '<':
			angles++
		case c == '>':
			angles--
		case angles == 0 && (c == ',' || c == '(' || c == ')'):
			parent, word := open[len(open)-1], strings.TrimSpace(text[start:i])
			name, _, _ := strings.Cut(word, "<")
			e := &element{Name: name, Text: strings.TrimSuffix(word, "<>"), IsGroup: c == '('}
			if word != "" {
				parent.Children = append(parent.Children, e)
			}
			if start = i + 1; c == '(' {
				open = append(open, e)
			} else if c == ')' && len(open) > 1 {
				open = open[:len(open)-1]
			}
		}
	}
	return open[0].Children
}

// passRun is a pass that is running, in the words of the pipeline.
type passRun struct {
	class    string
	element  *element
	adaptors []string // around it, outermost first
	analyses []string // the module analyses that were cached when it began
	children *position
	nests    bool // it runs other passes
}

// position is how far a group of passes has got.
type position struct {
	elements []*element
	next     int
}

// cursor follows opt through a pipeline. Instrumentation gives only a pass's C++
// class, so its name, parameters and adaptors are found by counting along the pipeline's text.
type cursor struct {
	top      *position
	running  []*passRun // by depth
	byClass  map[string]*element
	analyses []string
}

// unregistered has the passes that LLVM 22 prints by their class, since it registers another for their name.
var unregistered = strings.NewReplacer("StructurizeCFGPass", "structurizecfg")

// newCursor takes a pipeline as -print-pipeline-passes prints it.
func newCursor(expanded string) *cursor {
	expanded = unregistered.Replace(expanded)
	return &cursor{top: newPosition(splitPipeline(expanded)), byClass: map[string]*element{}}
}

// opt adds passes that verify and print, which its printed pipeline may or may not show.
func newPosition(elements []*element) *position {
	return &position{elements: slices.DeleteFunc(slices.Clone(elements), func(e *element) bool {
		return e.Text == "verify" || e.Text == "print" || isBookkeeping(e.Text)
	})}
}

func isBookkeeping(class string) bool {
	return class == "VerifierPass" || class == "PrintModulePass" || class == "PrintFunctionPass" || class == "BitcodeWriterPass"
}

func isFunctionManager(class string) bool {
	return strings.HasPrefix(class, "PassManager<Function") || strings.HasPrefix(class, "PassManager<llvm::Function")
}

// enter notes that a pass of the class begins, or is skipped. name is the class's name for -passes, if known.
func (c *cursor) enter(depth int, class, name string) *passRun {
	c.running = c.running[:min(depth, len(c.running))]
	parent := &passRun{children: c.top}
	if len(c.running) > 0 {
		parent = c.running[len(c.running)-1]
	}
	parent.nests = true
	run := &passRun{class: class, adaptors: parent.adaptors, analyses: c.analyses}
	c.running = append(c.running, run)
	if parent.element != nil && parent.element.isAdaptor() {
		run.adaptors = append(slices.Clip(run.adaptors), parent.element.Name)
	}
	switch {
	case isBookkeeping(class):
	case parent.class == "FunctionToLoopPassAdaptor" && isFunctionManager(class):
		// The adaptor first puts the function's loops in canonical form.
		run.adaptors, run.children = parent.adaptors, newPosition(splitPipeline("loop-simplify,lcssa"))
	case strings.HasPrefix(class, "PassManager<") || class == "ModuleInlinerWrapperPass":
		// These print only their passes. One that fills a group starts it afresh.
		run.children = parent.children
		if run.children != nil && parent.element != nil {
			run.children.next = 0
		}
	default:
		if run.element = c.match(parent.children, class, name); run.element.IsGroup {
			run.children = newPosition(run.element.Children)
		}
		if parent.class == "ModuleInlinerWrapperPass" && run.element.Name == "cgscc" {
			parent.children = nil // what it runs after the call graph's walk is not printed
		}
	}
	return run
}

// match returns the element that a pass of the class stands for, and moves past it.
func (c *cursor) match(at *position, class, name string) *element {
	known := c.byClass[class]
	if name, _, _ = strings.Cut(name, "<"); name == "" && known != nil {
		name = known.Name
	}
	if at != nil && name == "" {
		spelt := strings.TrimSuffix(class, "Pass")
		if i := slices.IndexFunc(at.elements, func(e *element) bool { return strings.EqualFold(strings.ReplaceAll(e.Name, "-", ""), spelt) }); i >= 0 {
			name = at.elements[i].Name
		}
	}
	fits := func(e *element) bool {
		if isAdaptor := strings.HasSuffix(class, "Adaptor"); isAdaptor || e.isAdaptor() {
			return isAdaptor && e.IsGroup
		}
		return e.IsGroup || name == "" || e.Name == name
	}
	if at != nil {
		// The next element is the one, unless passes that run only sometimes lie between.
		for i := range at.elements {
			index := (at.next + i) % len(at.elements)
			if e := at.elements[index]; fits(e) {
				at.next, c.byClass[class] = index+1, e
				return e
			}
		}
	}
	if known != nil && !known.IsGroup {
		return known
	}
	return &element{Name: cmp.Or(name, class), Text: cmp.Or(name, class)}
}

// noteAnalysis tracks the module analyses that inner passes use only if they are cached.
func (c *cursor) noteAnalysis(class string, cached bool) {
	name := map[string]string{"ProfileSummaryAnalysis": "profile-summary", "GlobalsAA": "globals-aa"}[class]
	if name == "" {
		return
	}
	c.analyses = slices.DeleteFunc(slices.Clone(c.analyses), func(other string) bool { return other == name })
	if cached {
		c.analyses = append(c.analyses, name)
		slices.Sort(c.analyses)
	}
}

// level returns the innermost adaptor around the pass, or "" for a module's pass.
func (p *passRun) level() string {
	if len(p.adaptors) == 0 {
		return ""
	}
	return p.adaptors[len(p.adaptors)-1]
}

// pipeline returns the text that runs this pass alone, as it ran.
func (p *passRun) pipeline() string {
	adaptors := p.adaptors
	if at := slices.Index(adaptors, "function"); at > 0 {
		adaptors = adaptors[at:] // a function's pass is the same inside the call graph's walk
	}
	text := p.element.Text
	for _, adaptor := range slices.Backward(adaptors) {
		text = adaptor + "(" + text + ")"
	}
	for _, analysis := range slices.Backward(p.analyses) {
		text = "require<" + analysis + ">," + text
	}
	return text
}
