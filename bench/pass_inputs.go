package main

import (
	"strconv"
	"strings"
)

// growingInput is a program in which one thing is repeated, and the passes that have work in each repeat.
type growingInput struct {
	name   string
	passes []string
	// text is IR in which each {{part}} is repeated. In a part, $i counts from 0 and $j from 1. $n is the number of repeats.
	text string
}

func (g growingInput) program(repeats int) string {
	var out strings.Builder
	for piece := range strings.SplitSeq(strings.ReplaceAll(g.text+driver, "$n", strconv.Itoa(repeats)), "{{") {
		part, rest, isRepeated := strings.Cut(piece, "}}")
		if !isRepeated {
			rest = part
		}
		for i := 0; isRepeated && i < repeats; i++ {
			out.WriteString(strings.ReplaceAll(strings.ReplaceAll(part, "$i", strconv.Itoa(i)), "$j", strconv.Itoa(i+1)))
		}
		out.WriteString(rest)
	}
	return out.String()
}

// driver calls each input's @work eight times.
const driver = `
@sink = global i32 0
define i32 @main() {
entry:
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @work(i32 %k) noinline
  %next = add i32 %k, 1
  %more = icmp ult i32 %next, 8
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}
`

// smallBody follows a name. It has a site and an alloca, so each copy needs weights and a place on the stack.
const smallBody = `(i32 %x) alwaysinline {
entry:
  %slot = alloca i32
  %low = icmp ult i32 %x, 3
  br i1 %low, label %then, label %done
then:
  store volatile i32 %x, ptr %slot
  br label %done
done:
  ret i32 %x
}
`

// countedLoop ends in a block that is still open.
const countedLoop = `
  br label %head$i
head$i:
  %i$i = phi i32 [ 0, %at$i ], [ %next$i, %body$i ]
  %more$i = icmp ult i32 %i$i, %k
  br i1 %more$i, label %body$i, label %at$j
body$i:
  store volatile i32 %i$i, ptr @sink
  %next$i = add i32 %i$i, 1
  br label %head$i
at$j:
  store volatile i32 %i$i, ptr @sink
`

// settledBranch tests a phi of constants, and ends in a block that is still open.
const settledBranch = `
  %v$i = load volatile i32, ptr @sink
  %low$i = icmp ult i32 %v$i, %k
  br i1 %low$i, label %yes$i, label %join$i
yes$i:
  store volatile i32 3, ptr @sink
  br label %join$i
join$i:
  %flag$i = phi i1 [ true, %yes$i ], [ false, %at$i ]
  br i1 %flag$i, label %then$i, label %at$j
then$i:
  store volatile i32 2, ptr @sink
  br label %at$j
at$j:
`

func growingInputs() []growingInput {
	const (
		work  = "define void @work(i32 %k) personality ptr null {\nat0:\n"
		end   = "  ret void\n}\n"
		small = "define internal i32 @small" + smallBody
		each  = work + "{{  call void @f$i(i32 %k) noinline\n}}" + end + "{{define void @f$i(i32 %k) {\nat$i:\n"
	)
	inline := []string{"inline"}
	readers := []string{"verify", "print<branch-prob>", "print<block-freq>"}
	loops := append([]string{"loop-simplify", "lcssa", "loop-rotate"}, readers...)
	return []growingInput{
		{"callers of one function", inline, small + each + "  call i32 @small(i32 %k)\n" + end + "}}"},
		{"calls in one block", []string{"inline", "always-inline"}, small + work + "{{  call i32 @small(i32 %k)\n}}" + end},
		{"callees of one function", inline, "{{define internal i32 @f$i" + smallBody + "}}" + work + "{{  call i32 @f$i(i32 %k)\n}}" + end},
		{"invokes with one handler", inline, small + work + "{{  invoke i32 @small(i32 %k) to label %at$j unwind label %pad\nat$j:\n}}" +
			"  ret void\npad:\n  landingpad i32 cleanup\n" + end},
		{"cases that call and then join", inline, small + work + "  switch i32 %k, label %join [\n{{    i32 $i, label %case$i\n}}  ]\n" +
			"{{case$i:\n  %r$i = call i32 @small(i32 %k)\n  br label %join\n}}join:\n  %r = phi i32 {{[ %r$i, %case$i ], }}[ 0, %at0 ]\n" + end},
		{"calls of a callee that grows too", inline, "define void @large(i32 %k) {\n  %never = icmp eq i32 %k, 99\n  br i1 %never, label %long, label %done\nlong:\n" +
			"{{  store volatile i32 %k, ptr @sink\n}}  br label %done\ndone:\n" + end +
			work + "  %never = icmp eq i32 %k, 99\n  br i1 %never, label %long, label %done\nlong:\n{{  call void @large(i32 %k)\n}}  br label %done\ndone:\n" + end},
		{"functions with a loop", loops, each + countedLoop + end + "}}"},
		{"loops in one function", loops, work + "{{" + countedLoop + "}}" + end},
		{"functions with a settled branch", []string{"jump-threading"}, each + settledBranch + end + "}}"},
		{"settled branches in one function", []string{"jump-threading"}, work + "{{" + settledBranch + "}}" + end},
		{"globals with two values", []string{"globalopt"}, "{{@g$i = internal global i32 0\n}}" + each +
			"  %v = load i32, ptr @g$i\n  store volatile i32 %v, ptr @sink\n  store i32 7, ptr @g$i\n" + end + "}}"},
	}
}
