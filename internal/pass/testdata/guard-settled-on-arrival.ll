; The inner loop runs only in the first of eight rounds: later ones arrive with a limit of 0.
; Those 70 arrivals are all the exits of the header, so the new latch never leaves.
@sink = global i32 0

define void @f(i32 %first) !prof !0 {
entry:
  br label %round
round:
  %limit = phi i32 [ %first, %entry ], [ 0, %next ]
  %r = phi i32 [ 0, %entry ], [ %r.next, %next ]
  br label %head
head:
  %i = phi i32 [ 0, %round ], [ %i.next, %latch ]
  %more = icmp ult i32 %i, %limit
  br i1 %more, label %body, label %next, !prof !1
body:
  store volatile i32 %i, ptr @sink
  %i.next = add i32 %i, 1
  %left = load volatile i32, ptr @sink
  %go = icmp ne i32 %left, 4
  br i1 %go, label %latch, label %next, !prof !2
latch:
  store volatile i32 0, ptr @sink
  br label %head
next:
  store volatile i32 %r, ptr @sink
  %r.next = add i32 %r, 1
  %again = icmp ult i32 %r.next, 8
  br i1 %again, label %round, label %done, !prof !3
done:
  ret void
}

!0 = !{!"function_entry_count", i64 10}
!1 = !{!"branch_weights", i32 50, i32 70}
!2 = !{!"branch_weights", i32 40, i32 10}
!3 = !{!"branch_weights", i32 70, i32 10}
