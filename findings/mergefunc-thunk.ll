; passes: mergefunc
define void @f() !prof !0 {
entry:
  call void @effect()
  ret void
}

define void @g() !prof !1 {
entry:
  call void @effect()
  ret void
}

declare void @effect()

!0 = !{!"function_entry_count", i64 7}
!1 = !{!"function_entry_count", i64 3}
