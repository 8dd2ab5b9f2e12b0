; passes: loop-vectorize
; opt-flags: -force-vector-width=2 -force-vector-interleave=1
define void @f(ptr %p, i1 %c) !prof !0 {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %twice, label %latch, !prof !1

twice:
  br label %latch

latch:
  %r = phi i32 [ 0, %twice ], [ 1, %loop ]
  store i32 %r, ptr %p
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, 16
  br i1 %done, label %exit, label %loop, !prof !2

exit:
  ret void
}

!0 = !{!"function_entry_count", i64 10}
!1 = !{!"branch_weights", i32 48, i32 112}
!2 = !{!"branch_weights", i32 10, i32 150}
