; passes: instcombine
define i1 @f(i1 %c, i1 %a, i1 %b) !prof !0 {
entry:
  %l = select i1 %c, i1 %a, i1 false, !prof !1
  %r = select i1 %c, i1 %b, i1 false, !prof !1
  %either = select i1 %l, i1 true, i1 %r, !prof !2
  ret i1 %either
}

!0 = !{!"function_entry_count", i64 12}
!1 = !{!"branch_weights", i32 9, i32 3}
!2 = !{!"branch_weights", i32 2, i32 10}
