; passes: gvn
declare i32 @length() memory(read)

define void @f() !prof !0 {
entry:
  %a = call i32 @length(), !prof !1
  %b = call i32 @length(), !prof !1
  ret void
}

!0 = !{!"function_entry_count", i64 7}
!1 = !{!"branch_weights", i32 7}
