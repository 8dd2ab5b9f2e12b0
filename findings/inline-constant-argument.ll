; passes: inline
define i32 @main() !prof !0 {
entry:
  call void @safe_lshift_func_uint8_t_u_s(i1 true) noinline
  call void @func_20() noinline
  ret i32 0
}

define void @func_20() noinline !prof !0 {
entry:
  call void @safe_lshift_func_uint8_t_u_s(i1 false)
  ret void
}

define void @safe_lshift_func_uint8_t_u_s(i1 %or.cond) !prof !1 {
entry:
  br i1 %or.cond, label %cond.end, label %lor.lhs.false, !prof !2

lor.lhs.false:
  ret void

cond.end:
  ret void
}

!0 = !{!"function_entry_count", i64 1}
!1 = !{!"function_entry_count", i64 2}
!2 = !{!"branch_weights", i32 1, i32 1}
