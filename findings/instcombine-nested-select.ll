; passes: instcombine
@in = global i1 true
@in1 = global i64 1
@in2 = global i32 1
@in4 = global i16 0

define i32 @main() !prof !0 {
entry:
  %x = load i32, ptr @in2
  %retval = load i64, ptr @in1
  %cmp = load i1, ptr @in
  br i1 %cmp, label %for.body, label %cleanup, !prof !1

for.body:
  %tobool = icmp ne i32 %x, 0
  %x1 = load i16, ptr @in4
  %tobool2 = icmp ne i16 %x1, 0
  %spec.select = select i1 %tobool2, i64 %retval, i64 0, !prof !2
  %retval3 = select i1 %tobool, i64 %retval, i64 %spec.select, !prof !1
  br i1 %tobool, label %for.inc, label %cleanup, !prof !1

for.inc:
  ret i32 0

cleanup:
  %retval4 = phi i64 [ %retval3, %for.body ], [ 0, %entry ]
  store volatile i64 %retval4, ptr null
  ret i32 0
}

!0 = !{!"function_entry_count", i64 1}
!1 = !{!"branch_weights", i32 1, i32 0}
!2 = !{!"branch_weights", i32 0, i32 1}
