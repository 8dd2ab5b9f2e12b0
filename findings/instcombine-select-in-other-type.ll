; passes: instcombine
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@sink.i16 = global i16 0
@in = global i8 1

define i32 @main() !prof !0 {
entry:
  %x = load i8, ptr @in
  %conv = sext i8 %x to i32
  %cmp = icmp ugt i32 %conv, 7
  %cond = select i1 %cmp, i8 1, i8 2, !prof !1
  %zext = zext i8 %cond to i16
  store volatile i16 %zext, ptr @sink.i16
  ret i32 0
}

!0 = !{!"function_entry_count", i64 1}
!1 = !{!"branch_weights", i32 0, i32 1}
