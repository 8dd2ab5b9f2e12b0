package record

import (
	"fmt"
	"slices"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/step"
)

// delta is the difference between two modules, as text with one lasting numbering. Both recorders make these.
type delta struct {
	fresh       bool // it builds on nothing, and its numbering is new
	removed     []string
	shared      string // types, attribute groups, metadata, globals and declarations
	definitions string // apart from shared, which the Scope keeps alive
	origins     map[string]step.Origins
}

// history turns deltas into steps and tells the observer.
type history struct {
	file    string
	request step.Request
	module  *ir.Module
	steps   int

	inMetadata map[string]bool // the symbols that nodes name

	// The call graph's adaptor erases the functions that the inliner left
	// without callers. Such changes go to the inliner, or else to the latest pass.
	answerable *passRun
}

func (h *history) start(d delta) error {
	d.fresh = true
	if err := h.apply(d); err != nil || h.request.Start == nil {
		return err
	}
	return h.request.Start(h.module)
}

func (h *history) apply(d delta) error {
	if d.fresh {
		h.module, h.inMetadata = ir.NewModule(), map[string]bool{}
		h.module.File = h.file
	}
	for line := range strings.Lines(d.shared) {
		if line[0] == '!' && strings.Contains(line, " @") {
			for _, name := range symbolName.FindAllString(line, -1) {
				h.inMetadata[ir.Unquote(name[1:])] = true
			}
		}
	}
	m, declarations := h.without(d.removed)
	for _, text := range []string{declarations + d.shared, d.definitions} {
		if text == "" {
			continue
		}
		var err error
		if m, err = m.Extend(text); err != nil {
			return fmt.Errorf("cannot read the IR after step %d: %w", h.steps, err)
		}
	}
	// A name can pass between a function and an alias.
	changed := ir.Diff(h.module, m)
	for _, name := range changed.Funcs {
		if m.Func(name) != nil && m.Global(name) != nil {
			m.RemoveGlobal(name)
		}
	}
	for _, name := range changed.Globals {
		if m.Func(name) != nil && m.Global(name) != nil {
			m.RemoveFunc(name)
		}
	}
	h.module = m
	return nil
}

// without returns a fork of the module that lacks the named symbols, and
// declarations for those that metadata names, since a node is never sent again.
func (h *history) without(names []string) (*ir.Module, string) {
	m := h.module.Fork()
	var declarations strings.Builder
	for _, name := range names {
		f, g := m.Func(name), m.Global(name)
		if f != nil {
			m.RemoveFunc(name)
		} else {
			m.RemoveGlobal(name)
		}
		switch {
		case !h.inMetadata[name]:
		case f != nil:
			result := f.Result.String()
			parameters := strings.TrimSpace(strings.TrimPrefix(f.Type().String(), result))
			fmt.Fprintf(&declarations, "declare %s @%s%s\n", result, ir.Quote(name), parameters)
		case g != nil:
			fmt.Fprintf(&declarations, "@%s = external global %v\n", ir.Quote(name), g.Elem)
		}
	}
	return m, declarations.String()
}

// step reports what a pass did to the named function, and returns the weights to feed back.
func (h *history) step(pass *passRun, function string, d delta) ([]step.Weights, error) {
	s := &step.Step{Index: h.steps + 1, Function: function, Before: h.module}
	h.steps++
	if err := h.apply(d); err != nil {
		return nil, err
	}
	pass = h.blame(pass)
	s.Pass, s.Pipeline, s.After = pass.element.Name, pass.pipeline(), h.module
	s.OnLoop = slices.Contains(pass.adaptors, "loop") || slices.Contains(pass.adaptors, "loop-mssa")
	for _, name := range ir.Diff(s.Before, s.After).Funcs {
		change := step.Change{Before: definition(s.Before, name), After: definition(s.After, name), Origins: d.origins[name]}
		if change.Before != nil || change.After != nil {
			s.Changes = append(s.Changes, change)
		}
	}
	switch {
	case h.request.Feed != nil:
		return h.request.Feed(s)
	case h.request.Step != nil:
		return nil, h.request.Step(s)
	}
	return nil, nil
}

// blame returns the pass that answers for a change seen at the end of pass.
func (h *history) blame(pass *passRun) *passRun {
	switch {
	case pass.element != nil && !pass.nests:
		if h.answerable == nil || h.answerable.element.Name != "inline" || !slices.Contains(pass.adaptors, "cgscc") {
			h.answerable = pass
		}
		return pass
	case h.answerable != nil:
		return h.answerable
	}
	return &passRun{element: &element{Name: "no-op-module", Text: "no-op-module"}}
}

func definition(m *ir.Module, name string) *ir.Function {
	if f := m.Func(name); f != nil && f.Defined {
		return f
	}
	return nil
}
