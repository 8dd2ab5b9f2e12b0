; passes: scalarizer
define void @f(i1 %c, <2 x i32> %a, <2 x i32> %b) !prof !0 {
entry:
  %r = select i1 %c, <2 x i32> %a, <2 x i32> %b, !prof !1
  ret void
}

!0 = !{!"function_entry_count", i64 10}
!1 = !{!"branch_weights", i32 7, i32 3}
