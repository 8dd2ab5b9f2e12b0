; passes: globalopt
@csmith_sink_ = global i64 0
@g_3 = internal global i32 1693534096

define i32 @main() !prof !0 {
entry:
  call void @func_1()
  %load = load i32, ptr @g_3
  %conv = zext i32 %load to i64
  store volatile i64 %conv, ptr @csmith_sink_
  ret i32 0
}

define void @func_1() !prof !0 {
entry:
  store i32 1, ptr @g_3
  ret void
}

!0 = !{!"function_entry_count", i64 1}
