; passes: loop-unroll
@sink = global i32 0

define void @f(i32 %n) !prof !0 {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %first = icmp eq i32 %i, 0
  %v = select i1 %first, i32 3, i32 1, !prof !1
  store i32 %v, ptr @sink
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done, !prof !2

done:
  ret void
}

!0 = !{!"function_entry_count", i64 12}
!1 = !{!"branch_weights", i32 12, i32 121}
!2 = !{!"branch_weights", i32 121, i32 12}
