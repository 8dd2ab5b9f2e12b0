; passes: early-cse
define void @square() nounwind willreturn memory(none) !prof !0 {
entry:
  ret void
}

define void @f() !prof !1 {
entry:
  call void @square()
  ret void
}

!0 = !{!"function_entry_count", i64 10}
!1 = !{!"function_entry_count", i64 3}
