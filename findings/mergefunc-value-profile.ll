; passes: mergefunc
declare void @ta()

declare void @tb()

define internal void @one(ptr %p) !prof !0 {
entry:
  call void %p(), !prof !1
  ret void
}

define internal void @two(ptr %q) !prof !0 {
entry:
  call void %q(), !prof !2
  ret void
}

define void @f() !prof !0 {
entry:
  call void @one(ptr @ta)
  call void @two(ptr @tb)
  ret void
}

!0 = !{!"function_entry_count", i64 7}
!1 = !{!"VP", i32 0, i64 7, i64 -3744486961328240386, i64 7}
!2 = !{!"VP", i32 0, i64 7, i64 -701283640929792540, i64 7}
