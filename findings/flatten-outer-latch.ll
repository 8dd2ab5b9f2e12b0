; passes: loop-flatten
define i32 @main() !prof !0 {
entry:
  br label %outer

outer:
  %i = phi i32 [ 0, %entry ], [ %i.next, %outer.latch ]
  br label %inner

inner:
  %j = phi i32 [ 0, %outer ], [ %j.next, %inner ]
  %j.next = add i32 %j, 1
  %more.j = icmp ult i32 %j.next, 5
  br i1 %more.j, label %inner, label %outer.latch, !prof !1

outer.latch:
  %i.next = add i32 %i, 1
  %more = icmp ult i32 %i.next, 4
  br i1 %more, label %outer, label %exit, !prof !2

exit:
  ret i32 0
}

!0 = !{!"function_entry_count", i64 1}
!1 = !{!"branch_weights", i32 16, i32 4}
!2 = !{!"branch_weights", i32 3, i32 1}
