; passes: dfa-jump-threading
define void @f() !prof !0 {
entry:
  br label %loop

loop:
  %state = phi i32 [ 1, %entry ], [ 2, %loop ]
  switch i32 %state, label %done [
    i32 1, label %loop
  ], !prof !1

done:
  ret void
}

!0 = !{!"function_entry_count", i64 7}
!1 = !{!"branch_weights", i32 7, i32 7}
