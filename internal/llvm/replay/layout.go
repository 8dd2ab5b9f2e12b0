package replay

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"
)

var (
	targetFlags = []string{"mtriple", "march", "mcpu", "mattr", "target-abi"}
	targetLine  = regexp.MustCompile(`(?m)^target \w+ = ".*"$`)
)

// WithLayout returns a module, given as text or bitcode, with the data layout that the plan's flags decide.
func (p *Plan) WithLayout(ctx context.Context, stage *Stage, name string, module []byte) ([]byte, error) {
	has := func(name string) bool {
		return slices.ContainsFunc(p.flags, func(f flag) bool { return f.name == name })
	}
	switch {
	case !has("data-layout") && (!has("mtriple") || bytes.Contains(module, []byte("target datalayout"))):
		return module, nil
	case has("data-layout") || bytes.Contains(module, []byte("target triple")) || !utf8.Valid(module):
		return stage.Run(ctx, name, module, "")
	}
	// Thousands of tests share a few targets, so opt is asked once for each.
	bare := &Stage{opt: p.opt, Dir: stage.Dir}
	for _, f := range p.flags {
		if slices.Contains(targetFlags, f.name) {
			bare.Flags = append(bare.Flags, f.String())
		}
	}
	key := fmt.Sprintf("%q", bare.Flags)
	heading, known := p.opt.headings.Load(key)
	if !known {
		empty, err := bare.Run(ctx, name, nil, "")
		if err != nil {
			return nil, err
		}
		heading = bytes.Join(targetLine.FindAll(empty, -1), []byte(" "))
		p.opt.headings.Store(key, heading)
	}
	// It shares the first line, so that errors keep their line numbers.
	return fmt.Appendf(nil, "%s %s", heading, module), nil
}
