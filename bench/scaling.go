package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// scaling grows one thing at a time, and takes from each check the time that plain opt needs for the same work.
func scaling(l *lab) error {
	const loadsOfOneGlobal = "@g = internal global i32 0\ndefine void @work(i32 %k) {\n" +
		"{{  %v$i = load i32, ptr @g\n  store volatile i32 %v$i, ptr @sink\n  call void @set(i32 %k)\n}}  ret void\n}\n" +
		"define void @set(i32 %k) noinline {\n  store i32 7, ptr @g\n  ret void\n}\n"
	module := func(build func(int) string) func(int) (cost, error) {
		return func(size int) (cost, error) { return l.moduleBeyondOpt(build(size)) }
	}
	header("what grows", "from", "CPU", "tenfold", "ratio", "peak", "tenfold", "ratio")
	for _, shape := range []struct {
		name    string
		size    int
		measure func(size int) (cost, error)
	}{
		{"functions", 200, module(func(n int) string { return syntheticProgram(n, 2) })},
		{"blocks of one function", 600, module(func(n int) string { return syntheticProgram(1, n/3) })},
		{"findings of one step", 250, module(growingInput{text: loadsOfOneGlobal}.program)},
		{"files of a log", 20, l.logBeyondOpt},
		{"loops of one function", 15, module(growingInput{text: "define void @work(i32 %k) {\nat0:\n{{" + countedLoop + "}}  ret void\n}\n"}.program)},
	} {
		small, err := shape.measure(shape.size)
		if err != nil {
			return err
		}
		large, err := shape.measure(10 * shape.size)
		if err != nil {
			return err
		}
		row(shape.name, shape.size, small.cpu, large.cpu, ratio(large.cpu, small.cpu), mebibytes(small.peak), mebibytes(large.peak), ratio(large.peak, small.peak))
	}
	fmt.Printf("\nProcessor time of check, less that of plain opt; the median of %d runs.\n", scalingRuns)
	return nil
}

const scalingRuns = 3

func (l *lab) moduleBeyondOpt(text string) (cost, error) {
	profiled := filepath.Join(l.dir, "grown.ll")
	if err := l.writeMeasured(profiled, text); err != nil {
		return cost{}, err
	}
	optimising, err := l.median(scalingRuns, l.llvm.Opt, "-O2", "-disable-output", profiled)
	if err != nil {
		return cost{}, err
	}
	return l.checkBeyond(optimising.cpu, profiled, "-O2")
}

func (l *lab) logBeyondOpt(files int) (cost, error) {
	tests, err := l.litTests(files)
	if err != nil {
		return cost{}, err
	}
	log := filepath.Join(filepath.Dir(tests[0].path), "log")
	var plain time.Duration
	for _, test := range tests {
		command := []string{l.llvm.Opt, "-disable-output", "-passes=" + test.passes, test.path}
		optimising, err := l.time(command...)
		if err != nil {
			return cost{}, err
		}
		plain += optimising.cpu
		if _, err := l.time(append([]string{l.weighbridge, "wrap", "--log", log, "--inject", "--"}, command...)...); err != nil {
			return cost{}, err
		}
	}
	return l.checkBeyond(plain, log)
}

func (l *lab) checkBeyond(plain time.Duration, args ...string) (cost, error) {
	checking, err := l.median(scalingRuns, slices.Concat([]string{l.weighbridge, "check", "--opt", l.llvm.Opt, "--format", "json", "--fail-on", "none"}, args)...)
	checking.cpu -= plain
	return checking, err
}

// syntheticProgram has functions that each run a loop over a chain of tests, which -O2 rotates, threads and merges.
// Each has a global to itself, since LLVM's licm is quadratic in the uses of one.
func syntheticProgram(functions, tests int) string {
	var text strings.Builder
	text.WriteString("@bounds = global [4 x i32] [i32 0, i32 0, i32 0, i32 9]\n")
	for f := range functions {
		fmt.Fprintf(&text, `@sink%[1]d = global i32 0
define void @f%[1]d(i32 %%k) noinline {
entry:
  %%at = getelementptr i32, ptr @bounds, i32 %%k
  %%n = load i32, ptr %%at
  br label %%head
head:
  %%i = phi i32 [ 0, %%entry ], [ %%next, %%test%[2]d ]
  %%more = icmp slt i32 %%i, %%n
  br i1 %%more, label %%test0, label %%exit
`, f, tests)
		for t := range tests {
			fmt.Fprintf(&text, `test%[1]d:
  %%v%[1]d = load volatile i32, ptr @sink%[4]d
  %%a%[1]d = icmp ult i32 %%v%[1]d, %[3]d
  br i1 %%a%[1]d, label %%also%[1]d, label %%test%[2]d
also%[1]d:
  %%b%[1]d = icmp ne i32 %%v%[1]d, %%i
  br i1 %%b%[1]d, label %%then%[1]d, label %%test%[2]d
then%[1]d:
  store volatile i32 %%i, ptr @sink%[4]d
  br label %%test%[2]d
`, t, t+1, 3+(f+t)%5, f)
		}
		fmt.Fprintf(&text, "test%d:\n  %%next = add i32 %%i, 1\n  br label %%head\nexit:\n  ret void\n}\n", tests)
	}
	text.WriteString("define i32 @main() {\nentry:\n  br label %loop\nloop:\n  %k = phi i32 [ 0, %entry ], [ %next, %loop ]\n")
	for f := range functions {
		fmt.Fprintf(&text, "  call void @f%d(i32 %%k)\n", f)
	}
	text.WriteString("  %next = add i32 %k, 1\n  %more = icmp ult i32 %next, 4\n  br i1 %more, label %loop, label %done\ndone:\n  ret i32 0\n}\n")
	return text.String()
}
