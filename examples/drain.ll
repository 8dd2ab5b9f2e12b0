; Ten rounds of "work off what is pending". Only the first finds anything, and stops
; at the fourth job. The profile is exact. drain.rotated.ll is what LLVM 22's
; loop-rotate makes of this file.
@backlog = global i32 4
@started = global i32 0
@done = global i32 0

define i32 @main() !prof !0 {
entry:
  %backlog = load i32, ptr @backlog
  br label %round

round:
  %rounds = phi i32 [ 0, %entry ], [ %rounds.next, %rest ]
  %pending = phi i32 [ %backlog, %entry ], [ 0, %rest ]
  br label %poll

poll:
  %job = phi i32 [ 0, %round ], [ %job.next, %next ]
  %any = icmp ult i32 %job, %pending
  br i1 %any, label %work, label %rest, !prof !1

work:
  store volatile i32 %job, ptr @started
  %full = icmp eq i32 %job, 3
  br i1 %full, label %rest, label %next, !prof !2

next:
  store volatile i32 %job, ptr @done
  %job.next = add i32 %job, 1
  br label %poll

rest:
  %rounds.next = add i32 %rounds, 1
  %again = icmp ult i32 %rounds.next, 10
  br i1 %again, label %round, label %exit, !prof !3

exit:
  ret i32 0
}

!0 = !{!"function_entry_count", i64 1}
!1 = !{!"branch_weights", i32 4, i32 9}
!2 = !{!"branch_weights", i32 1, i32 3}
!3 = !{!"branch_weights", i32 9, i32 1}
