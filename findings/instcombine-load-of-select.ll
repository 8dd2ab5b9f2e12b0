; passes: instcombine
@a = global i32 0
@b = global i32 1

define i32 @f(i1 %c) !prof !0 {
entry:
  %p = select i1 %c, ptr @a, ptr @b, !prof !1
  %v = load i32, ptr %p
  ret i32 %v
}

!0 = !{!"function_entry_count", i64 10}
!1 = !{!"branch_weights", i32 7, i32 3}
