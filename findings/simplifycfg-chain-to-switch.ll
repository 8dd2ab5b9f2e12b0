; passes: simplifycfg
declare void @go()

define void @f(i32 %x) !prof !0 {
entry:
  %a = icmp eq i32 %x, 2
  %b = icmp eq i32 %x, 9
  %c = select i1 %a, i1 true, i1 %b, !prof !1
  br i1 %c, label %yes, label %no, !prof !2

yes:
  call void @go()
  ret void

no:
  ret void
}

!0 = !{!"function_entry_count", i64 12}
!1 = !{!"branch_weights", i32 3, i32 9}
!2 = !{!"branch_weights", i32 5, i32 7}
