; passes: function(loop-unroll),function(simplifycfg)
@g_107 = internal global i8 0
@g_213 = internal global i8 0
@in = global i1 false

define i32 @main() !prof !0 {
entry:
  %tobool.not = load i1, ptr @in
  br label %for.cond.preheader

for.cond.preheader:
  %p_.addr = phi i8 [ 3, %entry ], [ %p_.addr.lcssa, %for.end ]
  %storemerge = phi i16 [ 0, %entry ], [ %inc, %for.end ]
  br i1 %tobool.not, label %for.end, label %land.rhs, !prof !1

land.rhs:
  store i8 1, ptr @g_107
  br label %for.end

for.end:
  %p_.addr.lcssa = phi i8 [ 1, %land.rhs ], [ %p_.addr, %for.cond.preheader ]
  %inc = add i16 %storemerge, 1
  %cmp.not = icmp eq i16 %inc, 28
  br i1 %cmp.not, label %bb, label %for.cond.preheader, !prof !2

bb:
  %cmp = icmp ult i8 %p_.addr.lcssa, 2
  %conv = zext i1 %cmp to i8
  store i8 %conv, ptr @g_213
  ret i32 0
}

!0 = !{!"function_entry_count", i64 1}
!1 = !{!"branch_weights", i32 0, i32 28}
!2 = !{!"branch_weights", i32 1, i32 27}
