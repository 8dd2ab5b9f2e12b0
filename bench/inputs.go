package main

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"weighbridge/internal/proc"
)

// profiled returns the path of a source file's IR with its exact profile, as tools/profiled-ir makes it.
func (l *lab) profiled(source string) (string, error) {
	path := filepath.Join(l.dir, filepath.Base(source)+".ll")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	text, err := proc.Command{Args: []string{"tools/profiled-ir", source}}.Output(l.ctx)
	if err != nil {
		return "", err
	}
	return path, os.WriteFile(path, text, 0o600)
}

// programNames lists the real programs in testdata/programs.
func programNames() []string { return []string{"images.c", "json.cpp", "duktape.c"} }

// program returns the profiled IR of a real program.
func (l *lab) program(name string) (string, error) { return l.profiled("testdata/programs/" + name) }

// measured is program with call counts and value profiles too, which tools/profiled-ir does not write.
func (l *lab) measured(name string) (string, error) {
	path := filepath.Join(l.dir, name+".measured.ll")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	_, err := l.time(l.weighbridge, "measure", "testdata/programs/"+name, "--opt", l.llvm.Opt, "-o", path)
	return path, err
}

// writeMeasured writes a program in IR with its exact profile.
func (l *lab) writeMeasured(path, text string) error {
	plain := filepath.Join(l.dir, "plain.ll")
	if err := os.WriteFile(plain, []byte(text), 0o600); err != nil {
		return err
	}
	_, err := l.time(l.weighbridge, "measure", plain, "--engine", "interp", "-o", path)
	return err
}

// csmith returns the profiled IR of a random program.
func (l *lab) csmith(seed int) (string, error) {
	source := filepath.Join(l.dir, "csmith"+strconv.Itoa(seed)+".c")
	generate := proc.Command{Args: []string{"csmith", "--seed", strconv.Itoa(seed), "-o", source}, Dir: l.dir}
	if err := generate.Run(l.ctx); err != nil {
		return "", err
	}
	return l.profiled(source)
}

// corpus returns the profiled IR of the first random programs that end quickly.
func (l *lab) corpus(programs int) (paths []string, err error) {
	for seed := 1; len(paths) < programs; seed++ {
		quick, err := l.endsQuickly(seed)
		if err != nil {
			return nil, err
		}
		if quick {
			path, err := l.csmith(seed)
			if err != nil {
				return nil, err
			}
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// endsQuickly reports whether a csmith program ends at once; the others mostly never do.
func (l *lab) endsQuickly(seed int) (bool, error) {
	clang, err := l.llvm.Tool("clang")
	if err != nil {
		return false, err
	}
	program := filepath.Join(l.dir, "trial")
	if err := (proc.Command{Args: []string{"csmith", "--seed", strconv.Itoa(seed), "-o", program + ".c"}, Dir: l.dir}).Run(l.ctx); err != nil {
		return false, err
	}
	if _, err := l.time(clang, "-w", "-I/usr/include/csmith", program+".c", "-o", program); err != nil {
		return false, err
	}
	err = proc.Command{Args: []string{program}, Timeout: 150 * time.Millisecond}.Run(l.ctx)
	if failure, ok := errors.AsType[*proc.Error](err); ok && failure.TimedOut > 0 {
		return false, nil
	}
	return err == nil, err
}
