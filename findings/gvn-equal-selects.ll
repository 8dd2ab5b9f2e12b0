; passes: gvn
@sink.i32 = global i32 0
@in = global i1 false

define i32 @main() !prof !0 {
entry:
  %go = load i1, ptr @in
  %bf.set.lcssa = select i1 %go, i32 0, i32 3, !prof !1
  %select = select i1 %go, i32 0, i32 3, !prof !1
  %bf.set.lcssa1 = or i32 %bf.set.lcssa, %select
  store volatile i32 %bf.set.lcssa1, ptr @sink.i32
  ret i32 0
}

!0 = !{!"function_entry_count", i64 1}
!1 = !{!"branch_weights", i32 0, i32 1}
