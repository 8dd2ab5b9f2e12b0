package wrap

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"weighbridge/internal/runlog"
)

// findSource looks for the file that people know the run by, unless it is known. In each of these it is %s:
//
//	opt < %s                        the input
//	opt %t.bc | FileCheck %s        a test that another command of the pipeline names
//	llvm-as < a.ll | opt            outside a test, the IR that goes into the pipeline
func (r *recording) findSource() {
	if r.Source.Path != "" {
		return
	}
	dir, test := runlog.TestOfTemporary(r.Input)
	isTemporary := test != ""
	r.Derived = r.Derived || isTemporary
	isSource := func(path string) bool { return isTest(path) && (!isTemporary || filepath.Base(path) == test) }
	_, inSuite := runlog.SplitTest(r.Test)
	if inSuite != "" {
		dir, test = r.Dir, filepath.Base(inSuite)
		isSource = func(path string) bool { return strings.HasSuffix(path, "/"+inSuite) && exists(path) }
	}
	// Tests may run where they lie, and the files that they read often lie in Inputs beside them.
	near := []string{r.Input, filepath.Join(dir, test), filepath.Join(filepath.Dir(r.Input), "..", test)}
	isOwnSource := r.Input != "" && test == "" && filepath.Base(filepath.Dir(r.Input)) != "Inputs"
	if isOwnSource {
		r.Source = stamp(r.Input)
		return
	}
	if r.chooseSource(near, isSource) {
		return
	}
	before, after := r.filesOfPipeline()
	if !r.chooseSource(slices.Concat(before, after), isSource) && test == "" {
		r.chooseSource(before, isModule)
	}
}

func (r *recording) chooseSource(paths []string, fits func(string) bool) bool {
	at := slices.IndexFunc(paths, fits)
	if at >= 0 {
		r.Source = stamp(paths[at])
	}
	return at >= 0
}

func isTest(path string) bool {
	if _, test := runlog.TestOfTemporary(path); test != "" {
		return false // a copy
	}
	text, _ := readRegular(path)
	return bytes.Contains(text, []byte("RUN:")) && !bytes.Contains(text, []byte{0})
}

func isModule(path string) bool {
	return (strings.HasSuffix(path, ".ll") || strings.HasSuffix(path, ".bc")) && exists(path)
}
