; passes: attributor
define internal void @put(i32 %unused, i32 %x) !prof !0 {
entry:
  call void @effect()
  ret void
}

define void @f() !prof !0 {
entry:
  call void @put(i32 0, i32 0)
  ret void
}

declare void @effect()

!0 = !{!"function_entry_count", i64 7}
