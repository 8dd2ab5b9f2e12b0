package load

import (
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
	sourceNameLine      = regexp.MustCompile(`(?m)^source_filename = "(.*)"$`)
	otherProfileVersion = regexp.MustCompile(`unsupported instrumentation profile format version|raw profile version mismatch`)
	fileOfLocalCount    = regexp.MustCompile(`(?m)^  (\S.*?)[;:][^;:]+:$`)
)

// profileFile is an indexed profile from clang's instrumentation.
type profileFile struct {
	name    string // as the user gave it
	path    string
	irLevel bool // from -fprofile-generate, not from -fprofile-instr-generate
}

// openProfile finds the profile that the options name, also as a flag for clang.
func (l *loader) openProfile(ctx context.Context) error {
	l.CFlags = slices.DeleteFunc(slices.Clone(l.CFlags), func(flag string) bool {
		match := useProfileFlag.FindStringSubmatch(flag)
		if match != nil && l.Profile == "" {
			l.Profile = filepath.Clean(match[1])
		}
		return match != nil
	})
	if l.Profile == "" {
		return nil
	}
	if info, err := os.Stat(l.Profile); err == nil && info.IsDir() {
		l.Profile = filepath.Join(l.Profile, "default.profdata")
	}
	path, err := filepath.Abs(l.Profile)
	if err != nil {
		return err
	}
	magic, version, err := profileHeader(path)
	if err == nil && magic != indexedProfileMagic {
		if path, err = l.indexProfile(ctx, path); err == nil {
			_, version, err = profileHeader(path)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot read the profile %s: %w", l.Profile, err)
	}
	l.profile = &profileFile{name: l.Profile, path: path, irLevel: version&irLevelProfileFlag != 0}
	return nil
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
	if l.profile.irLevel {
		return l.applyIRLevel(ctx, src.path, func(level string) (string, error) {
			text, _, err := l.frontEnd(ctx, src, "-w", level)
			return text, err
		})
	}
	text, warnings, err := l.frontEnd(ctx, src, "-fprofile-instr-use="+l.profile.path)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(warnings) {
		if _, message, _ := strings.Cut(line, "warning: "); strings.Contains(message, "[-Wprofile-instr-") {
			l.warn("%s: %s", src.path, ir.Printable(strings.TrimSpace(message)))
		}
	}
	return ir.Parse(src.path, text)
}

func (l *loader) profileIR(ctx context.Context, m *ir.Module) (*ir.Module, error) {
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
	for i, level := range []string{"O2", "O3", "O1", "O0", "Os"} {
		text, err := atLevel("-" + level)
		if err != nil {
			return nil, err
		}
		result, err := readProfile(ctx, l.runOn(t, file, l.withProfiledName(ctx, text), "default<"+level+">"), l.profile.path)
		if err != nil {
			return nil, err
		}
		if i == 0 || result.mismatches < best.mismatches {
			best = result
		}
		if best.mismatches == 0 {
			break
		}
	}
	if best.mismatches > 0 {
		l.warn("%s: %s lacks %d of its functions, or they have changed since; those get no profile", file, l.profile.name, best.mismatches)
	}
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

// readProfile runs the pipeline as far as pgo-instr-use.
func readProfile(ctx context.Context, r *toolchain.OptRun, path string) (profiled, error) {
	var result profiled
	var dump strings.Builder
	errDone := errors.New("the dump is complete")
	command := r.Command("-pgo-kind=pgo-instr-use-pipeline", "-profile-file="+path, "-pgo-warn-missing-function",
		"-print-after=pgo-instr-use", "-debug-pass-manager=quiet", "-disable-output")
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
		err = errors.New("opt did not run pgo-instr-use")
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
