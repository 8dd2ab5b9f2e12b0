package load

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/proc"
)

// The first two words of an indexed profile, from LLVM's InstrProfData.inc.
const (
	indexedProfileMagic = 0x8169666f72706cff
	irLevelProfileFlag  = 1 << 56
)

var (
	useProfileFlag      = regexp.MustCompile(`^-fprofile(?:-instr)?-use(?:=(.*))?$`)
	sampleProfileFlag   = regexp.MustCompile(`^-f(?:profile-sample-use|auto-profile)(?:=(.*))?$`)
	noProfileFlag       = regexp.MustCompile(`^-fno-(profile-sample-use|auto-profile|profile-instr-use|profile-use)$`)
	useListOrder        = regexp.MustCompile(`(?m)^(?: *uselistorder.*|; uselistorder directives)\n`)
	sourceNameLine      = regexp.MustCompile(`(?m)^source_filename = "(.*)"$`)
	otherProfileVersion = regexp.MustCompile(`unsupported instrumentation profile format version|raw profile version mismatch`)
	fileOfLocalCount    = regexp.MustCompile(`(?m)^  (\S.*?)[;:][^;:]+:$`)
)

// profileFile is an indexed profile from clang's instrumentation, or a sample profile.
type profileFile struct {
	name      string // as the user gave it
	path      string
	irLevel   bool // from -fprofile-generate, not from -fprofile-instr-generate
	sampled   bool
	llvmFlags []string // that clang would give to its passes
	indexed   []byte   // what is at path, if that is a temporary file
}

// takeProfileFlags removes the flags that name a profile, and returns the one that they name, if any. As in clang, the last wins.
func (l *loader) takeProfileFlags() (name string, sampled bool, err error) {
	var counters, samples string
	var kept []string
	wantsSamples := false
	for _, flag := range l.CFlags {
		if match := useProfileFlag.FindStringSubmatch(flag); match != nil {
			counters = filepath.Clean(match[1])
		} else if match := sampleProfileFlag.FindStringSubmatch(flag); match != nil {
			samples, wantsSamples = cmp.Or(match[1], samples), true
		} else if match := noProfileFlag.FindStringSubmatch(flag); match == nil {
			kept = append(kept, flag)
		} else if sampleProfileFlag.MatchString("-f" + match[1]) {
			wantsSamples = false
		} else {
			counters = ""
		}
	}
	switch l.CFlags = kept; {
	case !wantsSamples || l.Profile != "":
		return cmp.Or(l.Profile, counters), false, nil
	case samples == "":
		return "", false, errors.New("--cflags asks for a sample profile and names none: write -fprofile-sample-use=FILE")
	case counters != "":
		return "", false, fmt.Errorf("--cflags names two profiles, %s and the samples in %s: give one", counters, samples)
	}
	return samples, true, nil
}

// openProfile finds the profile that the options name, also as a flag for clang.
func (l *loader) openProfile(ctx context.Context) error {
	name, sampled, err := l.takeProfileFlags()
	if l.Profile = name; name == "" {
		return err
	}
	if info, err := os.Stat(l.Profile); err == nil && info.IsDir() {
		l.Profile = filepath.Join(l.Profile, "default.profdata")
	}
	path, err := filepath.Abs(l.Profile)
	if err != nil {
		return err
	}
	if l.profile = (&profileFile{name: l.Profile, path: path, sampled: sampled || holdsSamples(path)}); l.profile.sampled {
		err = l.checkSamples(ctx, path)
	} else {
		err = l.openCounters(ctx, l.profile)
	}
	if err != nil {
		return fmt.Errorf("cannot read the profile %s: %w", l.Profile, err)
	}
	l.profile.llvmFlags = l.askDriver(ctx)
	return nil
}

func (l *loader) openCounters(ctx context.Context, p *profileFile) error {
	magic, version, err := profileHeader(p.path)
	if err == nil && magic != indexedProfileMagic {
		if p.path, err = l.indexProfile(ctx, p.path); err != nil {
			return err
		}
		if p.indexed, err = os.ReadFile(p.path); err == nil {
			_, version, err = profileHeader(p.path)
		}
	}
	p.irLevel = version&irLevelProfileFlag != 0
	return err
}

// explainProfileVersion adds the remedy to the failure of a tool that was given another release's profile.
func (l *loader) explainProfileVersion(err error) error {
	failure, isTool := errors.AsType[*proc.Error](err)
	if l.Profile == "" || !isTool || !otherProfileVersion.MatchString(failure.Stderr) {
		return err
	}
	return fmt.Errorf("%s comes from another release of LLVM; choose the one that built the program with --opt\n%w", l.Profile, err)
}

func isIndexedProfile(data []byte) bool {
	return len(data) >= 8 && binary.LittleEndian.Uint64(data) == indexedProfileMagic
}

func profileHeader(path string) (magic, version uint64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, 0, err
	}
	defer file.Close()
	var header [2]uint64
	if binary.Read(file, binary.LittleEndian, &header) != nil {
		return 0, 0, errors.New("it is empty or cut off")
	}
	return header[0], header[1], nil
}

// indexProfile converts a raw or textual profile.
func (l *loader) indexProfile(ctx context.Context, path string) (string, error) {
	_, profdata, err := l.tool("llvm-profdata", "indexing it")
	if err != nil {
		return "", err
	}
	dir, err := l.scratchDir()
	if err != nil {
		return "", err
	}
	indexed := filepath.Join(dir, "indexed.profdata")
	return indexed, proc.Command{Args: []string{profdata, "merge", "-o", indexed, path}}.Run(ctx)
}

func (l *loader) profileSource(ctx context.Context, src source) (*ir.Module, error) {
	// Passes go through a value's uses in order, so clang's code comes out only if that order is kept.
	compile := func(flags ...string) (text, warnings string, err error) {
		return l.frontEnd(ctx, src, append(flags, "-Xclang", "-emit-llvm-uselists")...)
	}
	if l.profile.sampled {
		text, _, err := compile("-w", "-"+l.level(), "-fprofile-sample-use="+l.profile.path)
		if err != nil {
			return nil, err
		}
		return l.applySamples(ctx, src.path, text)
	}
	if l.profile.irLevel {
		return l.applyIRLevel(ctx, src.path, func(level string) (string, error) {
			text, _, err := compile("-w", level)
			return text, err
		})
	}
	text, warnings, err := compile("-"+l.level(), "-fprofile-instr-use="+l.profile.path)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(warnings) {
		if _, message, _ := strings.Cut(line, "warning: "); strings.Contains(message, "[-Wprofile-instr-") {
			l.warn("%s: %s", src.path, ir.Printable(strings.TrimSpace(message)))
		}
	}
	t, err := l.Toolchain()
	if err != nil {
		return nil, err
	}
	l.noteUse(l.newUse(t, "", l.level(), text))
	return ir.Parse(src.path, useListOrder.ReplaceAllString(text, ""))
}

func (l *loader) profileIR(ctx context.Context, m *ir.Module) (*ir.Module, error) {
	if l.profile.sampled {
		return l.applySamples(ctx, m.File, m.String())
	}
	if !l.profile.irLevel {
		return nil, fmt.Errorf("%s comes from -fprofile-instr-generate, which counts statements of the source, so it cannot be applied to "+
			"the IR in %s: give the source, or make the IR with -fprofile-instr-use", l.profile.name, m.File)
	}
	return l.applyIRLevel(ctx, m.File, func(string) (string, error) { return m.String(), nil })
}

// applyIRLevel returns the module as it is when LLVM has just read the profile.
// The counters were placed after some inlining, which depends on a level of
// optimisation that the profile does not record, so the level that fits is sought.
func (l *loader) applyIRLevel(ctx context.Context, file string, atLevel func(level string) (string, error)) (*ir.Module, error) {
	t, _, err := l.tool("opt", "applying "+l.profile.name)
	if err != nil {
		return nil, err
	}
	var best profiled
	var bestUse *Use
	for i, level := range []string{l.level(), "O2", "O3", "O1", "O0", "Os"} {
		if i > 0 && level == l.level() {
			continue
		}
		text, err := atLevel("-" + level)
		if err != nil {
			return nil, err
		}
		use := l.newUse(t, counterPass, level, l.withProfiledName(ctx, text))
		result, err := l.readProfile(ctx, t, file, use)
		if err != nil {
			return nil, err
		}
		if i == 0 || result.mismatches < best.mismatches {
			best, bestUse = result, use
		}
		if best.mismatches == 0 {
			break
		}
	}
	if best.mismatches > 0 {
		l.warn("%s: %s lacks %d of its functions, or they have changed since; those get no profile", file, l.profile.name, best.mismatches)
	}
	l.noteUse(bestUse)
	return ir.Parse(file, best.text)
}

// withProfiledName gives a module the source name under which the profile knows
// it. That name, with its directories as typed, is part of each static function's.
func (l *loader) withProfiledName(ctx context.Context, text string) string {
	_, profdata, err := l.tool("llvm-profdata", "listing the profile")
	line := sourceNameLine.FindStringSubmatch(text)
	if err != nil || line == nil {
		return text
	}
	// If it cannot be listed, opt will say why.
	listing, _ := proc.Command{Args: []string{profdata, "show", "--all-functions", l.profile.path}}.Output(ctx)
	own := ir.Unquote(`"` + line[1] + `"`)
	var sameBase []string
	for _, match := range fileOfLocalCount.FindAllStringSubmatch(string(listing), -1) {
		if filepath.Base(match[1]) == filepath.Base(own) && !slices.Contains(sameBase, match[1]) {
			sameBase = append(sameBase, match[1])
		}
	}
	if len(sameBase) != 1 {
		return text
	}
	return strings.Replace(text, line[0], "source_filename = "+ir.QuoteString(sameBase[0]), 1)
}

type profiled struct {
	text       string
	mismatches int // functions that the profile does not describe
}

// readProfile runs the pipeline as far as the pass that reads the profile.
func (l *loader) readProfile(ctx context.Context, t *toolchain.Toolchain, file string, use *Use) (profiled, error) {
	r := l.runOn(t, file, use.Input, use.Prelude+"default<"+use.Level+">")
	r.Flags = use.Flags
	var result profiled
	var dump strings.Builder
	errDone := errors.New("the dump is complete")
	command := r.Command("-profile-file="+use.Path, "-pgo-warn-missing-function", "-print-after="+use.Pass, "-debug-pass-manager=quiet", "-disable-output")
	dumping := false
	other, err := toolchain.StreamStderr(ctx, command, func(line string, other io.Writer) error {
		switch {
		case dumping && toolchain.IsPassManagerLine(line):
			return errDone
		case dumping:
			dump.WriteString(line)
		case strings.Contains(line, "*** IR Dump After "):
			dumping = true
		case strings.Contains(line, "hash mismatch") || strings.Contains(line, "no profile data available"):
			result.mismatches++
		case !toolchain.IsPassManagerLine(line):
			fmt.Fprint(other, line)
		}
		return nil
	})
	if err == nil && dump.Len() == 0 {
		err = errors.New("opt did not run " + use.Pass)
	}
	if err != nil && !errors.Is(err, errDone) {
		if failure := new(proc.Error); errors.As(err, &failure) {
			failure.Stderr = toolchain.PrintableLines(other)
		}
		if toolchain.RejectsInput(other) {
			err = r.Explain(ctx, err, other)
		}
		return result, fmt.Errorf("cannot apply the profile to %s: %w", r.File, err)
	}
	result.text = dump.String()
	return result, nil
}
