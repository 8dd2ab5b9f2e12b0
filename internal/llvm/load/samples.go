package load

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/proc"
	"weighbridge/internal/profile"
)

const (
	// A binary sample profile starts with "SPROF42" and a byte for its format, as one ULEB128.
	sampleMagic     = 0x5350524f463432
	gccSampleMagic  = "adcg"
	sampleAttribute = `"use-sample-profile"`
)

var (
	// A function's total and head samples, or the samples of one of its lines.
	sampleLine     = regexp.MustCompile(`\A(?:(?:#.*)?\r?\n)*[^\s#:].*:\d+:\d+\s*(?:\n|\z)|(?m:^ +\d+(?:\.\d+)?: )`)
	attributeGroup = regexp.MustCompile(`(?m)^attributes #\d+ = \{`)
)

// holdsSamples reports whether a file begins as an AutoFDO profile does, in any of its forms.
func holdsSamples(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 64<<10))
	magic, _ := binary.Uvarint(start)
	isText := !bytes.Contains(start, []byte{0})
	return magic>>8 == sampleMagic || bytes.HasPrefix(start, []byte(gccSampleMagic)) || isText && sampleLine.Match(start)
}

// checkSamples has LLVM read the whole file. The loader reads only what a module needs, and may pass over damage.
func (l *loader) checkSamples(ctx context.Context, path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.Size() == 0 {
		return errors.New("it is empty")
	}
	_, profdata, err := l.tool("llvm-profdata", "checking it")
	if err != nil {
		return nil //nolint:nilerr // opt will still refuse most damage
	}
	err = proc.Command{Args: []string{profdata, "show", "--sample", path}, Stdout: io.Discard}.Run(ctx)
	if failure, failed := errors.AsType[*proc.Error](err); failed {
		return l.damagedSamples(path, failure.Stderr)
	}
	return err
}

// damagedSamples gives LLVM's complaint, which for a text has the line, and for a binary file no place.
func (l *loader) damagedSamples(path, stderr string) error {
	_, complaint, found := strings.Cut(stderr, "error: "+path)
	complaint, _, _ = strings.Cut(complaint, "\n")
	if found && !strings.HasPrefix(complaint, ": ") {
		return errors.New(l.Profile + ir.Printable(complaint))
	}
	if complaint = strings.TrimPrefix(complaint, ": "); !found {
		complaint = "LLVM's reader fails on it"
	}
	if info, err := os.Stat(path); err == nil {
		return fmt.Errorf("it is damaged within its %d bytes, or holds no samples: %s", info.Size(), ir.Printable(complaint))
	}
	return errors.New(ir.Printable(complaint))
}

// applySamples returns a module as it is when LLVM's loader has just read the samples.
func (l *loader) applySamples(ctx context.Context, file, text string) (*ir.Module, error) {
	t, _, err := l.tool("opt", "applying "+l.profile.name)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(text, "!DISubprogram(") && strings.Contains(text, "\ndefine ") {
		return nil, fmt.Errorf("%s holds samples by source line, and %s has no debug information: compile it with -gline-tables-only", l.profile.name, file)
	}
	if !strings.Contains(text, sampleAttribute) { // the loader passes over a function without it
		text = attributeGroup.ReplaceAllString(text, "$0 "+sampleAttribute)
	}
	use := l.newUse(t, samplePass, l.level(), text)
	result, err := l.readProfile(ctx, t, file, use)
	if failure, failed := errors.AsType[*proc.Error](err); failed && strings.Contains(failure.Stderr, "error: "+l.profile.path) {
		return nil, fmt.Errorf("cannot read the profile %s: %w", l.Profile, l.damagedSamples(l.profile.path, failure.Stderr))
	}
	if err != nil {
		return nil, err
	}
	m, err := ir.Parse(file, result.text)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(m.Funcs(), func(f *ir.Function) bool { return !profile.Idle(f) }) {
		l.warn("%s: %s has no samples of any of its functions", file, l.profile.name)
	}
	l.noteUse(use)
	return m, nil
}
