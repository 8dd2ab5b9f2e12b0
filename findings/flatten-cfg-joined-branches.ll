; passes: flatten-cfg
define void @f(i32 %y, i1 %a) !prof !0 {
entry:
  br i1 %a, label %second, label %done, !prof !1

second:
  %b = icmp eq i32 %y, 5
  br i1 %b, label %both, label %done, !prof !2

both:
  br label %done

done:
  ret void
}

!0 = !{!"function_entry_count", i64 12}
!1 = !{!"branch_weights", i32 5, i32 7}
!2 = !{!"branch_weights", i32 3, i32 2}
