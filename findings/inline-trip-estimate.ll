; passes: always-inline
@in1 = global i1 false

define internal void @fill() alwaysinline !prof !0 {
entry:
  br label %loop

loop:
  %more = load i1, ptr @in1
  br i1 %more, label %loop, label %done, !prof !1, !llvm.loop !2

done:
  ret void
}

define i32 @main() !prof !0 {
entry:
  call void @fill()
  ret i32 0
}

!0 = !{!"function_entry_count", i64 1}
!1 = !{!"branch_weights", i32 0, i32 1}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.estimated_trip_count", i32 8}
