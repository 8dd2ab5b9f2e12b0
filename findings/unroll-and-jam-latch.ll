; passes: loop-unroll-and-jam
; opt-flags: -allow-unroll-and-jam -unroll-and-jam-count=2
define void @f(ptr %in) !prof !0 {
entry:
  br label %outer

outer:
  %i = phi i64 [ 0, %entry ], [ %i3, %latch ]
  br label %inner

inner:
  %j = phi i64 [ 0, %outer ], [ %j2, %inner ]
  %sum = phi i32 [ 0, %outer ], [ %sum1, %inner ]
  %v = load i32, ptr %in
  %sum1 = add i32 %sum, %v
  %j2 = add i64 %j, 1
  %c = icmp ult i64 %j2, 3
  br i1 %c, label %inner, label %latch, !prof !1

latch:
  %i3 = add i64 %i, 1
  %d = icmp ult i64 %i3, 4
  br i1 %d, label %outer, label %done, !prof !2

done:
  ret void
}

!0 = !{!"function_entry_count", i64 7}
!1 = !{!"branch_weights", i32 56, i32 28}
!2 = !{!"branch_weights", i32 21, i32 7}
