; passes: loop-idiom
@text = global [10 x i8] c"weighting\00"

define i32 @main() !prof !0 {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %p = getelementptr i8, ptr @text, i64 %i
  %ch = load i8, ptr %p
  %end = icmp eq i8 %ch, 0
  %i.next = add i64 %i, 1
  br i1 %end, label %exit, label %loop, !prof !1

exit:
  ret i32 0
}

!0 = !{!"function_entry_count", i64 1}
!1 = !{!"branch_weights", i32 1, i32 9}
