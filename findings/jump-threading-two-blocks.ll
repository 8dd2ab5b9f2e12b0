; passes: jump-threading
@g = global i32 0

define void @f(i1 %first, i1 %second) !prof !0 {
entry:
  br i1 %first, label %set, label %mid, !prof !1

set:
  br label %mid

mid:
  %p = phi ptr [ @g, %set ], [ null, %entry ]
  br i1 %second, label %test, label %done, !prof !2

test:
  %null = icmp eq ptr %p, null
  br i1 %null, label %l, label %r, !prof !3

l:
  ret void

r:
  call void @effect()
  ret void

done:
  ret void
}

declare void @effect()

!0 = !{!"function_entry_count", i64 12}
!1 = !{!"branch_weights", i32 7, i32 5}
!2 = !{!"branch_weights", i32 2, i32 10}
!3 = !{!"branch_weights", i32 2, i32 0}
