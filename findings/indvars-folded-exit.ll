; passes: indvars
define i32 @main() !prof !0 {
entry:
  br label %for.cond

for.cond:
  %i = phi i32 [ 0, %entry ], [ 5, %for.cond ]
  %cmp = icmp ult i32 %i, 4
  br i1 %cmp, label %for.cond, label %for.end, !prof !1

for.end:
  ret i32 0
}

!0 = !{!"function_entry_count", i64 1}
!1 = !{!"branch_weights", i32 1, i32 1}
