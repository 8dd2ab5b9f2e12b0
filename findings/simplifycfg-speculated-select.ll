; passes: simplifycfg
define void @f(i32 %x) !prof !0 {
entry:
  %big = icmp sgt i32 %x, 9
  br i1 %big, label %done, label %small, !prof !1

small:
  %zero = icmp eq i32 %x, 0
  %s = select i1 %zero, i32 7, i32 0, !prof !2
  br label %done

done:
  %r = phi i32 [ 1, %entry ], [ %s, %small ]
  ret void
}

!0 = !{!"function_entry_count", i64 12}
!1 = !{!"branch_weights", i32 7, i32 5}
!2 = !{!"branch_weights", i32 2, i32 3}
