; @note runs 300 times, and its argument is 0 in 160 of them. The call with a constant accounts
; for 100 of those, and comes last. One call must stay, so @note stays too.
@sink = global i32 0

define void @note(i32 %x) !prof !0 {
entry:
  %zero = icmp eq i32 %x, 0
  br i1 %zero, label %then, label %exit, !prof !1
then:
  store volatile i32 %x, ptr @sink
  call void @far(), !prof !2
  br label %exit
exit:
  ret void
}

define void @far() noinline !prof !3 {
  ret void
}

define i32 @main() !prof !4 {
entry:
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %next, %loop ]
  %digit = urem i32 %k, 10
  %mostly = udiv i32 %digit, 3
  call void @note(i32 %mostly)
  call void @note(i32 %mostly) noinline
  call void @note(i32 0)
  %next = add i32 %k, 1
  %again = icmp ult i32 %next, 100
  br i1 %again, label %loop, label %done, !prof !5
done:
  ret i32 0
}

!0 = !{!"function_entry_count", i64 300}
!1 = !{!"branch_weights", i32 160, i32 140}
!2 = !{!"branch_weights", i32 160}
!3 = !{!"function_entry_count", i64 160}
!4 = !{!"function_entry_count", i64 1}
!5 = !{!"branch_weights", i32 99, i32 1}
