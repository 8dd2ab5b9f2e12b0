; passes: lower-switch
define void @f(i8 %k) !prof !0 {
entry:
  switch i8 %k, label %done [
    i8 1, label %a
  ], !prof !1

a:
  ret void

done:
  ret void
}

!0 = !{!"function_entry_count", i64 10}
!1 = !{!"branch_weights", i32 7, i32 3}
