; passes: unify-loop-exits
define void @f() !prof !0 {
entry:
  br label %loop

loop:
  %a = call i1 @cond()
  br i1 %a, label %yes, label %next, !prof !1

next:
  %b = call i1 @cond()
  br i1 %b, label %loop, label %no, !prof !2

yes:
  ret void

no:
  ret void
}

declare i1 @cond()

!0 = !{!"function_entry_count", i64 12}
!1 = !{!"branch_weights", i32 7, i32 7}
!2 = !{!"branch_weights", i32 2, i32 5}
