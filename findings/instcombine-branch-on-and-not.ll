; passes: instcombine
define void @f(i1 %a, i1 %b) !prof !0 {
entry:
  %nb = xor i1 %b, true
  %c = select i1 %a, i1 %nb, i1 false, !prof !1
  br i1 %c, label %yes, label %no, !prof !2

yes:
  ret void

no:
  ret void
}

!0 = !{!"function_entry_count", i64 12}
!1 = !{!"branch_weights", i32 9, i32 3}
!2 = !{!"branch_weights", i32 7, i32 5}
