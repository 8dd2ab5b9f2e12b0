; passes: instcombine
define i32 @f(i1 %c, i32 %x, i32 %y) !prof !0 {
entry:
  %mask = select i1 %c, i32 -1, i32 0, !prof !1
  %a = and i32 %mask, %x
  %not = xor i32 %mask, -1
  %b = and i32 %not, %y
  %r = or i32 %a, %b
  ret i32 %r
}

!0 = !{!"function_entry_count", i64 10}
!1 = !{!"branch_weights", i32 7, i32 3}
