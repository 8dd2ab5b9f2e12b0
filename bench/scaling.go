package main

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"weighbridge/internal/ir"
	"weighbridge/internal/report"
)

func scaling(l *lab) error {
	header("input", "small", "ten times as large", "ratio")
	for _, shape := range []struct {
		name  string
		size  int
		build func(size int) string
	}{
		{"200 functions, then 2,000", 200, func(n int) string { return syntheticProgram(n, 2) }},
		{"one function of 200 tests, then 2,000", 200, func(n int) string { return syntheticProgram(1, n) }},
	} {
		small, err := l.ownTime(shape.build(shape.size))
		if err != nil {
			return err
		}
		large, err := l.ownTime(shape.build(10 * shape.size))
		if err != nil {
			return err
		}
		row(shape.name, small, large, ratio(large, small))
	}
	fmt.Println("\nProcessor time of check -O2 without opt's own, on the interpreter; the median of 3 runs.")
	return nil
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

// ownTime checks a module in this process, whose processor time leaves out that of opt.
func (l *lab) ownTime(text string) (time.Duration, error) {
	var times []time.Duration
	for range 3 {
		runtime.GC()
		start := processorTime()
		if err := l.checkInProcess(text); err != nil {
			return 0, err
		}
		times = append(times, processorTime()-start)
	}
	slices.Sort(times)
	return times[1], nil
}

func (l *lab) checkInProcess(text string) error {
	m, err := ir.Parse("synthetic.ll", text)
	if err != nil {
		return err
	}
	program, err := l.job.Open(l.ctx, m)
	if err != nil {
		return err
	}
	defer program.Close()
	result, err := program.Check(l.ctx, "default<O2>")
	if err != nil {
		return err
	}
	return report.Text(io.Discard, result, report.TextOptions{Top: 10})
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) != nil {
		return 0
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
