; passes: simple-loop-unswitch
define i32 @main() !prof !0 {
entry:
  call void @func_28(i1 false)
  call void @func_28(i1 true)
  ret i32 0
}

define void @func_28(i1 %tobool.not) !prof !1 {
entry:
  br label %for.end

for.end:
  %storemerge = phi i64 [ 0, %entry ], [ %inc, %for.inc ]
  br i1 %tobool.not, label %for.inc, label %lor.rhs, !prof !2

for.inc:
  %inc = add i64 %storemerge, 1
  %cmp = icmp ult i64 %inc, 4
  br i1 %cmp, label %for.end, label %lor.rhs, !prof !3

lor.rhs:
  ret void
}

!0 = !{!"function_entry_count", i64 1}
!1 = !{!"function_entry_count", i64 2}
!2 = !{!"branch_weights", i32 4, i32 1}
!3 = !{!"branch_weights", i32 3, i32 1}
