; passes: hotcoldsplit
; opt-flags: -hotcoldsplit-threshold=0
declare void @fail() cold

define void @f(i1 %bad) !prof !0 {
entry:
  br i1 %bad, label %rare, label %done, !prof !1

rare:
  call void @fail()
  ret void

done:
  ret void
}

!0 = !{!"function_entry_count", i64 10}
!1 = !{!"branch_weights", i32 7, i32 3}
