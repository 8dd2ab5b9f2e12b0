package load

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/proc"
)

// link joins the modules with llvm-link. The result bears the name of the first.
func (l *loader) link(ctx context.Context, modules []*ir.Module) (*ir.Module, error) {
	if len(modules) == 1 {
		return modules[0], nil
	}
	t, linker, err := l.tool("llvm-link", "linking several inputs")
	if err != nil {
		return nil, err
	}
	dir, err := l.scratchDir()
	if err != nil {
		return nil, err
	}
	var flags, paths, renames []string
	for i, m := range modules {
		path := filepath.Join(dir, strconv.Itoa(i)+".ll")
		if err := os.WriteFile(path, []byte(m.String()), 0o600); err != nil {
			return nil, err
		}
		flags, paths, renames = append(flags, t.ReaderFlags(m)...), append(paths, path), append(renames, path, m.File)
	}
	text, err := proc.Command{Args: slices.Concat([]string{linker, "-S"}, slices.Compact(flags), paths)}.Output(ctx)
	if failure := new(proc.Error); errors.As(err, &failure) && failure.Status == 1 {
		for _, m := range modules { // one of them may be too new, or broken
			if err := t.Verify(ctx, m); err != nil {
				return nil, err
			}
		}
		message := strings.NewReplacer(renames...).Replace(strings.TrimSpace(failure.Stderr))
		return nil, errors.New("cannot link the inputs: " + toolchain.PrintableLines(message))
	}
	if err != nil {
		return nil, err
	}
	return ir.Parse(modules[0].File, string(text))
}
