; The store does not dominate the second load, but the edge round it never ran.
@level = internal global i32 4
@sink = global i32 0

define void @f(i1 %set) !prof !0 {
entry:
  %early = load i32, ptr @level
  store volatile i32 %early, ptr @sink
  br i1 %set, label %raise, label %use, !prof !1
raise:
  store i32 9, ptr @level
  br label %use
use:
  %late = load i32, ptr @level
  store volatile i32 %late, ptr @sink
  ret void
}

define i32 @main() !prof !0 {
  call void @f(i1 true)
  ret i32 0
}

!0 = !{!"function_entry_count", i64 1}
!1 = !{!"branch_weights", i32 1, i32 0}
