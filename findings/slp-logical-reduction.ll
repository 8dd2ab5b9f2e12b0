; passes: slp-vectorizer
target triple = "x86_64-unknown-linux-gnu"
define i1 @f(<4 x i32> %v, i1 %ok) !prof !0 {
  %x0 = extractelement <4 x i32> %v, i32 0
  %x1 = extractelement <4 x i32> %v, i32 1
  %x2 = extractelement <4 x i32> %v, i32 2
  %x3 = extractelement <4 x i32> %v, i32 3
  %c0 = icmp sgt i32 %x0, 0
  %c1 = icmp sgt i32 %x1, 0
  %c2 = icmp sgt i32 %x2, 0
  %c3 = icmp sgt i32 %x3, 0
  %s0 = select i1 %ok, i1 %c0, i1 false, !prof !1
  %s1 = select i1 %s0, i1 %c1, i1 false, !prof !2
  %s2 = select i1 %s1, i1 %c2, i1 false, !prof !3
  %s3 = select i1 %s2, i1 %c3, i1 false, !prof !4
  ret i1 %s3
}

!0 = !{!"function_entry_count", i64 10}
!1 = !{!"branch_weights", i32 9, i32 1}
!2 = !{!"branch_weights", i32 8, i32 2}
!3 = !{!"branch_weights", i32 7, i32 3}
!4 = !{!"branch_weights", i32 6, i32 4}
