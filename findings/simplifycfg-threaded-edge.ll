; passes: simplifycfg
@sink = global i32 0

define void @f(i32 %k, i1 %last) !prof !0 {
entry:
  %first = icmp ult i32 %k, 6
  br i1 %first, label %join, label %right, !prof !1

right:
  store volatile i32 2, ptr @sink
  br label %join

join:
  %c = phi i1 [ %last, %right ], [ true, %entry ]
  br i1 %c, label %yes, label %no, !prof !1

yes:
  ret void

no:
  store volatile i32 4, ptr @sink
  ret void
}

define i32 @main() !prof !2 {
entry:
  br label %drive

drive:
  %k = phi i32 [ 0, %entry ], [ %k.next, %drive ]
  call void @f(i32 %k, i1 false)
  %k.next = add i32 %k, 1
  %again = icmp ult i32 %k.next, 100
  br i1 %again, label %drive, label %done, !prof !3

done:
  ret i32 0
}

!0 = !{!"function_entry_count", i64 100}
!1 = !{!"branch_weights", i32 6, i32 94}
!2 = !{!"function_entry_count", i64 1}
!3 = !{!"branch_weights", i32 99, i32 1}
