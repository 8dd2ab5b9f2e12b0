; passes: mergefunc
define void @one(i1 %c) !prof !0 {
entry:
  br i1 %c, label %y, label %n, !prof !1

y:
  ret void

n:
  ret void
}

define void @two(i1 %c) !prof !0 {
entry:
  br i1 %c, label %y, label %n, !prof !2

y:
  ret void

n:
  ret void
}

define i32 @main() !prof !0 {
entry:
  call void @one(i1 true)
  call void @two(i1 false)
  ret i32 0
}

!0 = !{!"function_entry_count", i64 1}
!1 = !{!"branch_weights", i32 1, i32 0}
!2 = !{!"branch_weights", i32 0, i32 1}
