; passes: instcombine
@sink.i16 = global i16 0
@in = global i1 false
@in1 = global i16 0

define i32 @main() !prof !0 {
entry:
  %conv = load i16, ptr @in1
  %b = load i1, ptr @in
  %spec.select = select i1 %b, i16 %conv, i16 0, !prof !1
  %conv1 = trunc i16 %spec.select to i8
  %conv2 = sext i8 %conv1 to i32
  %conv3 = trunc i32 %conv2 to i16
  %conv4 = sext i16 %conv3 to i32
  %cmp = icmp ne i32 1, %conv4
  %conv5 = zext i1 %cmp to i64
  %conv6 = trunc i64 %conv5 to i32
  %conv7 = trunc i32 %conv6 to i16
  store volatile i16 %conv7, ptr @sink.i16
  ret i32 0
}

!0 = !{!"function_entry_count", i64 1}
!1 = !{!"branch_weights", i32 0, i32 1}
