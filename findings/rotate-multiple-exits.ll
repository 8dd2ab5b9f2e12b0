; passes: loop-rotate
define i32 @main() !prof !0 {
entry:
  br label %for.cond

for.cond:
  %p_.addr = phi i32 [ 0, %entry ], [ %inc, %for.end ]
  %cmp = icmp ult i32 %p_.addr, 3
  br i1 %cmp, label %for.cond.preheader, label %for.end3, !prof !1

for.cond.preheader:
  %tobool.not = icmp eq i32 %p_.addr, 0
  br label %for.cond1

for.cond1:
  %l_ = phi i32 [ 3, %if.end ], [ 0, %for.cond.preheader ]
  %cmp2 = icmp ult i32 %l_, 3
  br i1 %cmp2, label %for.body, label %for.end, !prof !1

for.body:
  br i1 %tobool.not, label %if.end, label %for.end, !prof !2

if.end:
  br label %for.cond1

for.end:
  %inc = add i32 %p_.addr, 1
  br label %for.cond

for.end3:
  ret i32 0
}

!0 = !{!"function_entry_count", i64 1}
!1 = !{!"branch_weights", i32 3, i32 1}
!2 = !{!"branch_weights", i32 1, i32 2}
