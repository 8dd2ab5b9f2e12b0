package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"weighbridge/internal/proc"
)

// checkLitTests runs ./bench/suite on the directory that LLVM_TESTS names, or else on tests that are made of findings/.
func checkLitTests(l *lab) error {
	const madeTests = 300
	dir := os.Getenv("LLVM_TESTS")
	if dir == "" {
		tests, err := l.litTests(madeTests)
		if err != nil {
			return err
		}
		dir = filepath.Dir(tests[0].path)
	}
	return proc.Command{Args: []string{"go", "run", "./bench/suite", "-opt", l.llvm.Opt, dir}, Stdout: os.Stdout, Stderr: os.Stderr}.Run(l.ctx)
}

type litTest struct{ path, passes string }

var passesLine = regexp.MustCompile(`(?m)^; passes: (\S+)$`)

// litTests writes so many tests into a new directory. Each has a variable of its own, so no two are alike.
func (l *lab) litTests(n int) (tests []litTest, err error) {
	dir, err := os.MkdirTemp(l.dir, "lit")
	if err != nil {
		return nil, err
	}
	models, err := filepath.Glob("findings/*.ll")
	for i := 0; err == nil && i < n; i++ {
		var text []byte
		if text, err = os.ReadFile(models[i%len(models)]); err != nil {
			break
		}
		passes := passesLine.FindSubmatch(text)
		if passes == nil {
			return nil, fmt.Errorf("%s names no passes", models[i%len(models)])
		}
		test := litTest{filepath.Join(dir, fmt.Sprintf("test%d.ll", i)), string(passes[1])}
		tests = append(tests, test)
		err = os.WriteFile(test.path, fmt.Appendf(nil, "; RUN: opt -S -passes='%s' %%s\n%s@test%d = global i8 0\n", test.passes, text, i), 0o600)
	}
	return tests, err
}
