; passes: loop-mssa(simple-loop-unswitch)
define void @g(i1 %skip, i32 %seed) noinline !prof !0 {
entry:
  br label %loop
loop:
  %j = phi i32 [0, %entry], [%j1, %body]
  %hit = icmp eq i32 %j, %seed
  %stop = or i1 %skip, %hit
  br i1 %stop, label %out, label %body, !prof !1
body:
  store volatile i32 %j, ptr @sink
  %j1 = add i32 %j, 1
  br label %loop
out:
  ret void
}
define void @f(i32 %i) noinline !prof !2 {
entry:
  %s = icmp ult i32 %i, 800
  call void @g(i1 %s, i32 5)
  ret void
}
@sink = global i32 0
define i32 @main() !prof !3 {
entry:
  br label %l
l:
  %i = phi i32 [0, %entry], [%n, %l]
  call void @f(i32 %i)
  %n = add i32 %i, 1
  %c = icmp ult i32 %n, 1000
  br i1 %c, label %l, label %x, !prof !4
x:
  ret i32 0
}
!0 = !{!"function_entry_count", i64 1000}
!1 = !{!"branch_weights", i32 1000, i32 1000}
!2 = !{!"function_entry_count", i64 1000}
!3 = !{!"function_entry_count", i64 1}
!4 = !{!"branch_weights", i32 999, i32 1}
