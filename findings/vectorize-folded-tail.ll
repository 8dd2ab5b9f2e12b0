; passes: loop-vectorize
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@sink.i32 = global i32 0

define i32 @main() !prof !0 {
entry:
  %cmp.not = icmp eq i16 4, 1
  br label %for.cond.preheader

for.cond.preheader:
  %storemerge = phi i16 [ 0, %entry ], [ %dec, %for.cond.preheader ]
  %and.lcssa = phi i32 [ 1, %entry ], [ %and, %for.cond.preheader ]
  %and = select i1 %cmp.not, i32 0, i32 %and.lcssa, !prof !1
  %dec = add i16 %storemerge, -1
  %cmp.not1 = icmp eq i16 %dec, -15
  br i1 %cmp.not1, label %for.end, label %for.cond.preheader, !prof !2

for.end:
  store volatile i32 %and, ptr @sink.i32
  ret i32 0
}

!0 = !{!"function_entry_count", i64 1}
!1 = !{!"branch_weights", i32 0, i32 15}
!2 = !{!"branch_weights", i32 1, i32 14}
