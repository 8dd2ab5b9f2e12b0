; passes: loop-rotate
@keys = global [8 x i32] [i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 1, i32 9]

define void @f(i32 %k) !prof !0 {
entry:
  %slot = and i32 %k, 7
  %p = getelementptr i32, ptr @keys, i32 %slot
  %key = load i32, ptr %p
  br label %header

header:
  %i = phi i32 [ 0, %entry ], [ 3, %latch ]
  %more = icmp slt i32 %i, 3
  br i1 %more, label %body, label %exit, !prof !1

body:
  %hit = icmp eq i32 %i, %key
  br i1 %hit, label %found, label %latch, !prof !2

latch:
  br label %header

found:
  ret void

exit:
  ret void
}

define i32 @main() !prof !3 {
entry:
  br label %drive

drive:
  %k = phi i32 [ 0, %entry ], [ %k.next, %drive ]
  call void @f(i32 %k)
  %k.next = add i32 %k, 1
  %again = icmp ult i32 %k.next, 80
  br i1 %again, label %drive, label %done, !prof !4

done:
  ret i32 0
}

!0 = !{!"function_entry_count", i64 80}
!1 = !{!"branch_weights", i32 80, i32 20}
!2 = !{!"branch_weights", i32 60, i32 20}
!3 = !{!"function_entry_count", i64 1}
!4 = !{!"branch_weights", i32 79, i32 1}
