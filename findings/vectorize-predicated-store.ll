; passes: loop-vectorize
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@g_88.0 = internal global i32 0
@in = global i1 false

define i32 @main() !prof !0 {
entry:
  %cmp = load i1, ptr @in
  br label %for.body

for.body:
  %p_.addr = phi i8 [ 3, %entry ], [ %dec, %bb ]
  %phi = phi i32 [ 0, %entry ], [ %xor, %bb ]
  br i1 %cmp, label %land.rhs, label %bb, !prof !1

land.rhs:
  store ptr null, ptr null
  br label %bb

bb:
  %xor = xor i32 %phi, 1
  %dec = add i8 %p_.addr, -1
  %cmp1 = icmp sgt i8 %p_.addr, -26
  br i1 %cmp1, label %for.body, label %func_.exit, !prof !2

func_.exit:
  store i32 %xor, ptr @g_88.0
  ret i32 0
}

!0 = !{!"function_entry_count", i64 1}
!1 = !{!"branch_weights", i32 0, i32 30}
!2 = !{!"branch_weights", i32 29, i32 1}
