; passes: instcombine
@sink.i64 = global i64 0
@in = global i32 0
@in1 = global i32 0

define i32 @main() !prof !0 {
entry:
  %conv = load i32, ptr @in1
  %x = load i32, ptr @in
  %tobool = icmp ne i32 %x, 0
  %tobool1 = icmp ne i32 %conv, 0
  %or.cond = select i1 %tobool, i1 %tobool1, i1 false, !prof !1
  %land.ext = zext i1 %or.cond to i32
  %cmp = icmp ne i32 0, %land.ext
  %conv2 = zext i1 %cmp to i32
  %cmp3 = icmp ule i32 %conv2, 0
  %conv4 = zext i1 %cmp3 to i32
  %conv5 = zext i32 %conv4 to i64
  store volatile i64 %conv5, ptr @sink.i64
  ret i32 0
}

!0 = !{!"function_entry_count", i64 1}
!1 = !{!"branch_weights", i32 0, i32 1}
