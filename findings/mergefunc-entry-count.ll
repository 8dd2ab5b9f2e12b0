; passes: mergefunc
define void @left() !prof !0 {
entry:
  ret void
}

define void @right() !prof !0 {
entry:
  ret void
}

define i32 @main() !prof !0 {
entry:
  call void @left()
  call void @right()
  ret i32 0
}

!0 = !{!"function_entry_count", i64 1}
