; passes: always-inline
define void @leaf() !prof !0 {
entry:
  ret void
}

define i32 @main() !prof !0 {
entry:
  call void @leaf() alwaysinline
  ret i32 0
}

!0 = !{!"function_entry_count", i64 1}
