; passes: loop-bound-split
define void @f() !prof !0 {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %early = icmp slt i64 %i, 3
  br i1 %early, label %a, label %b, !prof !1

a:
  br label %latch

b:
  br label %latch

latch:
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, 10
  br i1 %more, label %loop, label %done, !prof !2

done:
  ret void
}

!0 = !{!"function_entry_count", i64 7}
!1 = !{!"branch_weights", i32 21, i32 49}
!2 = !{!"branch_weights", i32 63, i32 7}
