; passes: instcombine
define float @f(float %a, float %b) !prof !0 {
entry:
  %c = fcmp ult float %a, %b
  %low = select i1 %c, float %a, float %b, !prof !1
  ret float %low
}

!0 = !{!"function_entry_count", i64 10}
!1 = !{!"branch_weights", i32 3, i32 7}
