; passes: instcombine
define i32 @f(float %a) !prof !0 {
entry:
  %c = fcmp ule float %a, 0.000000e+00
  %n = fptosi float %a to i32
  %high = select i1 %c, i32 0, i32 %n, !prof !1
  ret i32 %high
}

!0 = !{!"function_entry_count", i64 10}
!1 = !{!"branch_weights", i32 3, i32 7}
