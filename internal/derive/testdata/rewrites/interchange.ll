; passes: loop(loop-interchange)
; wide: 0
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"
@grid = global [100 x [100 x i32]] zeroinitializer
define i32 @main() {
entry:
  br label %outer
outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %outer.latch ]
  br label %inner
inner:
  %j = phi i64 [ 0, %outer ], [ %j.next, %inner ]
  %p = getelementptr inbounds [100 x [100 x i32]], ptr @grid, i64 0, i64 %j, i64 %i
  store i32 1, ptr %p
  %j.next = add nuw nsw i64 %j, 1
  %last.j = icmp eq i64 %j.next, 4
  br i1 %last.j, label %outer.latch, label %inner
outer.latch:
  %i.next = add nuw nsw i64 %i, 1
  %last.i = icmp eq i64 %i.next, 50
  br i1 %last.i, label %exit, label %outer
exit:
  ret i32 0
}
