; passes: gvn
declare void @use(i32, i32) memory(inaccessiblemem: readwrite)

define i32 @f(i1 %c, ptr %a, ptr %b) !prof !0 {
entry:
  %x = load i32, ptr %a
  %y = load i32, ptr %b
  call void @use(i32 %x, i32 %y)
  %p = select i1 %c, ptr %a, ptr %b, !prof !1
  %v = load i32, ptr %p
  ret i32 %v
}

!0 = !{!"function_entry_count", i64 10}
!1 = !{!"branch_weights", i32 7, i32 3}
