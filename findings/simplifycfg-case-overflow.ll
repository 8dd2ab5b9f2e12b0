; passes: simplifycfg
define void @f(i32 %r) !prof !0 {
entry:
  switch i32 %r, label %rest [
    i32 0, label %a
    i32 1, label %b
    i32 2, label %rest
  ], !prof !1

a:
  ret void

b:
  ret void

rest:
  call void @effect()
  ret void
}

declare void @effect()

!0 = !{!"function_entry_count", i64 6000000000}
!1 = !{!"branch_weights", i32 -94967296, i32 600000000, i32 600000000, i32 600000000}
