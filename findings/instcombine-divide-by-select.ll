; passes: instcombine
define i32 @f(i1 %c, i32 %x) !prof !0 {
entry:
  %s = select i1 %c, i32 4, i32 1, !prof !1
  %r = udiv i32 %x, %s
  ret i32 %r
}

!0 = !{!"function_entry_count", i64 10}
!1 = !{!"branch_weights", i32 7, i32 3}
