; passes: gvn
@sink = global i32 0
@in = global i1 true

define i32 @main() !prof !0 {
entry:
  %c = load i1, ptr @in
  %first = select i1 %c, i32 0, i32 7, !prof !1
  store volatile i32 %first, ptr @sink
  %second = select i1 %c, i32 0, i32 7, !prof !1
  store volatile i32 %second, ptr @sink
  ret i32 0
}

!0 = !{!"function_entry_count", i64 1}
!1 = !{!"branch_weights", i32 1, i32 0}
