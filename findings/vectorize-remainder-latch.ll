; passes: loop-vectorize
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@sink.i8 = global i8 0
@in = global i16 1
@in1 = global i1 false

define i32 @main() !prof !0 {
entry:
  %cmp = load i1, ptr @in1
  %pre = load i16, ptr @in
  br label %for.body

for.body:
  %storemerge = phi i32 [ 3, %entry ], [ %dec, %if.end ]
  br i1 %cmp, label %if.end, label %lor.lhs.false, !prof !1

lor.lhs.false:
  %div = sdiv i16 1, %pre
  %trunc = trunc i16 %div to i8
  %not = icmp eq i8 %trunc, 1
  %select = select i1 %not, i1 true, i1 false, !prof !2
  %zext = zext i1 %select to i8
  br label %if.end

if.end:
  %cond = phi i8 [ %zext, %lor.lhs.false ], [ 0, %for.body ]
  %dec = add i32 %storemerge, -1
  %cmp1 = icmp sgt i32 %storemerge, -15
  br i1 %cmp1, label %for.body, label %for.end, !prof !3

for.end:
  store volatile i8 %cond, ptr @sink.i8
  ret i32 0
}

!0 = !{!"function_entry_count", i64 1}
!1 = !{!"branch_weights", i32 0, i32 19}
!2 = !{!"branch_weights", i32 19, i32 0}
!3 = !{!"branch_weights", i32 18, i32 1}
