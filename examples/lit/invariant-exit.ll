; RUN: opt -passes=simple-loop-unswitch -S < %s | FileCheck %s
; A regression test as LLVM has them: no main, and no profile.

declare void @work(i32) nounwind willreturn

; CHECK-LABEL: entry:
; CHECK-NEXT: br i1 %stop
define void @f(i1 %stop) {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %stop, label %exit, label %latch

latch:
  call void @work(i32 %i)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 10
  br i1 %more, label %loop, label %exit

exit:
  ret void
}
