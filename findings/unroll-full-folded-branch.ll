; passes: loop-unroll-full
define i32 @main() !prof !0 {
entry:
  br label %for.body

for.body:
  %storemerge = phi i32 [ 0, %entry ], [ 1, %if.else ]
  %exitcond = icmp ne i32 %storemerge, 1
  br i1 %exitcond, label %if.else, label %if.then, !prof !1

if.then:
  ret i32 0

if.else:
  br label %for.body
}

!0 = !{!"function_entry_count", i64 1}
!1 = !{!"branch_weights", i32 1, i32 1}
