; Each inlined copy of the loop has a constant bound, and keeps the mean of both.
@sink = global i32 0
define internal void @fill(i32 %n) alwaysinline !prof !0 {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr @sink
  %next = add nuw nsw i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done, !prof !1, !llvm.loop !2
done:
  ret void
}
define i32 @main() !prof !4 {
  call void @fill(i32 4)
  call void @fill(i32 12)
  ret i32 0
}
!0 = !{!"function_entry_count", i64 2}
!1 = !{!"branch_weights", i32 14, i32 2}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.estimated_trip_count", i32 8}
!4 = !{!"function_entry_count", i64 1}
