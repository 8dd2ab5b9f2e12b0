; passes: simplifycfg<switch-to-lookup>
target datalayout = "e-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"

declare void @fail()

define i32 @f(i32 %k) !prof !0 {
entry:
  switch i32 %k, label %other [
    i32 0, label %a
    i32 1, label %b
    i32 2, label %c
    i32 4, label %d
  ], !prof !1

a:
  ret i32 0

b:
  ret i32 0

c:
  ret i32 0

d:
  ret i32 0

other:
  call void @fail()
  ret i32 0
}

!0 = !{!"function_entry_count", i64 12}
!1 = !{!"branch_weights", i32 7, i32 0, i32 2, i32 3, i32 0}
