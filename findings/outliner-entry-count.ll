; passes: iroutliner
; opt-flags: -ir-outlining-no-cost
define void @f(ptr %p, i32 %x, i32 %a) !prof !0 {
entry:
  %b = xor i32 %a, %x
  store i32 %b, ptr %p
  ret void
}

define void @g(ptr %p, i32 %x, i32 %a) !prof !1 {
entry:
  %b = xor i32 %a, %x
  store i32 %b, ptr %p
  ret void
}

!0 = !{!"function_entry_count", i64 7}
!1 = !{!"function_entry_count", i64 3}
