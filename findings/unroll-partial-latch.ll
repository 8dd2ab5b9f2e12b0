; passes: loop-unroll
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@g_15 = internal global i16 0
@g_23 = internal global i64 0

define dso_local noundef i32 @main() local_unnamed_addr #0 !prof !0 {
entry:
  br label %for.cond.preheader

for.cond.preheader:
  %l_ = phi i8 [ %inc, %for.cond.preheader ], [ -25, %entry ]
  %load = load volatile i16, ptr @g_15
  %load1 = load volatile ptr, ptr @g_23
  %inc = add i8 %l_, 1
  %cmp.not = icmp eq i8 %inc, 47
  br i1 %cmp.not, label %for.end, label %for.cond.preheader, !prof !1

for.end:
  ret i32 0
}

attributes #0 = { nofree nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!0 = !{!"function_entry_count", i64 1}
!1 = !{!"branch_weights", i32 1, i32 71}
