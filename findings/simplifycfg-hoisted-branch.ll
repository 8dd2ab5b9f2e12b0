; passes: simplifycfg
declare void @b()

define void @f(i1 %c, i1 %d) !prof !0 {
entry:
  br i1 %c, label %l, label %r, !prof !1

l:
  br i1 %d, label %yes, label %no, !prof !2

r:
  br i1 %d, label %yes, label %no, !prof !3

yes:
  ret void

no:
  call void @b()
  ret void
}

!0 = !{!"function_entry_count", i64 12}
!1 = !{!"branch_weights", i32 7, i32 5}
!2 = !{!"branch_weights", i32 0, i32 7}
!3 = !{!"branch_weights", i32 2, i32 3}
