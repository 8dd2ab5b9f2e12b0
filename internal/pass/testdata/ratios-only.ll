; No entry count, and only some branches have weights. The guard folds away.
@sink = global i32 0

define void @f(i1 %run, i1 %log) {
entry:
  br i1 %run, label %head, label %after
head:
  %i = phi i32 [ 0, %entry ], [ %i.next, %body ]
  %more = icmp ult i32 %i, 9
  br i1 %more, label %body, label %after, !prof !0
body:
  store volatile i32 %i, ptr @sink
  %i.next = add i32 %i, 1
  br label %head
after:
  br i1 %log, label %note, label %done, !prof !1
note:
  store volatile i32 0, ptr @sink
  br label %done
done:
  ret void
}

!0 = !{!"branch_weights", i32 9, i32 1}
!1 = !{!"branch_weights", i32 1, i32 1}
