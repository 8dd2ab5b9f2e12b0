package load

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/proc"
)

// cleanUp turns clang's output into SSA form with few empty blocks. It lowers
// llvm.expect too, which would otherwise overwrite the measured weights.
const cleanUp = "function(lower-expect,sroa,early-cse,simplifycfg)"

// source is a C or C++ file.
type source struct {
	path     string
	language string // as clang's -x takes it
	text     []byte
}

func languageOf(path string) string {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".c":
		return "c"
	case ".cpp", ".cc", ".cxx", ".c++":
		return "c++"
	case ".i":
		return "cpp-output"
	case ".ii":
		return "c++-cpp-output"
	}
	return ""
}

// IsProgramName reports whether a file's extension is that of IR, bitcode, C or C++.
func IsProgramName(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".ll" || extension == ".bc" || languageOf(path) != ""
}

func (l *loader) compile(ctx context.Context, src source) (*ir.Module, error) {
	t, _, err := l.tool("clang", "compiling "+src.path)
	if err != nil {
		return nil, err
	}
	if l.profile != nil {
		// It is not cleaned up: those passes could break the profile unseen.
		return l.profileSource(ctx, src)
	}
	text, _, err := l.frontEnd(ctx, src, "-w")
	if err != nil {
		return nil, err
	}
	run := l.runOn(t, src.path, text, cleanUp)
	if !l.AsEmitted {
		if text, err = run.Output(ctx); err != nil {
			return nil, err
		}
	}
	return run.Parse(text)
}

// frontEnd returns the IR that clang would hand to the optimiser, and its warnings. flags come last.
func (l *loader) frontEnd(ctx context.Context, src source, flags ...string) (text, warnings string, err error) {
	_, clang, err := l.tool("clang", "compiling "+src.path)
	if err != nil {
		return "", "", err
	}
	file, err := l.fileForClang(src)
	if err != nil {
		return "", "", err
	}
	args := []string{clang, "-O2", "-Xclang", "-disable-llvm-passes", "-Xclang", "-disable-O0-optnone", "-fno-discard-value-names"}
	for _, dir := range []string{"/usr/include/csmith", "/usr/share/duktape"} { // where Debian hides their headers
		if _, err := os.Stat(dir); err == nil {
			args = append(args, "-idirafter", dir)
		}
	}
	args = slices.Concat(args, []string{"-x", src.language}, l.CFlags, flags, []string{"-S", "-emit-llvm", "-o", "-"}, file)
	var stderr proc.Capped
	out, err := proc.Command{Args: args, Stderr: &stderr}.Output(ctx)
	failure := new(proc.Error)
	if !errors.As(err, &failure) {
		return string(out), stderr.String(), err
	}
	if src.language == "c" && filepath.Ext(src.path) == ".C" { // to compilers, that means C++
		src.language = "c++"
		if text, warnings, err := l.frontEnd(ctx, src, flags...); err == nil {
			return text, warnings, nil
		}
	}
	failure.Stderr = toolchain.PrintableLines(stderr.String())
	return "", "", fmt.Errorf("cannot compile %s: %w", src.path, failure)
}

// fileForClang returns the arguments that make clang read the source.
func (l *loader) fileForClang(src source) ([]string, error) {
	text, err := ir.DecodeText(src.text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", src.path, err)
	}
	// clang reads no UTF-16, and takes a name that begins with @ for a file of flags, even after "./".
	name, wasUTF16 := filepath.Base(src.path), slices.Contains(src.text, 0)
	if !wasUTF16 && !strings.HasPrefix(name, "@") {
		if strings.HasPrefix(src.path, "-") || strings.HasPrefix(src.path, "@") {
			return []string{"./" + src.path}, nil
		}
		return []string{src.path}, nil
	}
	dir, err := l.scratchDir()
	if err != nil {
		return nil, err
	}
	copied := filepath.Join(dir, strings.TrimLeft(name, "@"))
	text = fmt.Sprintf("#line 1 %q\n%s", src.path, text)
	return []string{"-iquote" + filepath.Dir(src.path), copied}, os.WriteFile(copied, []byte(text), 0o600)
}
