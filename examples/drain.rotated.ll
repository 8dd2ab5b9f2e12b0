; ModuleID = '<stdin>'
source_filename = "<stdin>"

@backlog = global i32 4
@started = global i32 0
@done = global i32 0

define i32 @main() !prof !0 {
entry:
  %backlog = load i32, ptr @backlog, align 4
  br label %round

round:                                            ; preds = %rest, %entry
  %rounds = phi i32 [ 0, %entry ], [ %rounds.next, %rest ]
  %pending = phi i32 [ %backlog, %entry ], [ 0, %rest ]
  %any1 = icmp ult i32 0, %pending
  br i1 %any1, label %work.lr.ph, label %rest, !prof !1

work.lr.ph:                                       ; preds = %round
  br label %work

work:                                             ; preds = %work.lr.ph, %next
  %job2 = phi i32 [ 0, %work.lr.ph ], [ %job.next, %next ]
  store volatile i32 %job2, ptr @started, align 4
  %full = icmp eq i32 %job2, 3
  br i1 %full, label %work.rest_crit_edge, label %next, !prof !2

next:                                             ; preds = %work
  store volatile i32 %job2, ptr @done, align 4
  %job.next = add i32 %job2, 1
  %any = icmp ult i32 %job.next, %pending
  br i1 %any, label %work, label %poll.rest_crit_edge, !prof !3

work.rest_crit_edge:                              ; preds = %work
  br label %rest

poll.rest_crit_edge:                              ; preds = %next
  br label %rest

rest:                                             ; preds = %poll.rest_crit_edge, %work.rest_crit_edge, %round
  %rounds.next = add i32 %rounds, 1
  %again = icmp ult i32 %rounds.next, 10
  br i1 %again, label %round, label %exit, !prof !4

exit:                                             ; preds = %rest
  ret i32 0
}

!0 = !{!"function_entry_count", i64 1}
!1 = !{!"branch_weights", i32 4, i32 5}
!2 = !{!"branch_weights", i32 1, i32 3}
!3 = !{!"branch_weights", i32 0, i32 4}
!4 = !{!"branch_weights", i32 9, i32 1}
