; passes: instcombine
define i1 @f(i1 %ok, i32 %x) !prof !0 {
entry:
  %above = icmp ugt i32 %x, 3
  %below = icmp ult i32 %x, 9
  %first = select i1 %ok, i1 %above, i1 false, !prof !1
  %both = and i1 %first, %below
  ret i1 %both
}

!0 = !{!"function_entry_count", i64 10}
!1 = !{!"branch_weights", i32 7, i32 3}
