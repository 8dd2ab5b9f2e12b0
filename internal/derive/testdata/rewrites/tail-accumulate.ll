; passes: tailcallelim
; wide: 0
@sink = global i32 0
define i32 @sum(i32 %n) {
entry:
  %stop = icmp eq i32 %n, 0
  br i1 %stop, label %exit, label %step
step:
  %less = sub i32 %n, 1
  %rest = call i32 @sum(i32 %less)
  %all = add i32 %rest, %n
  ret i32 %all
exit:
  ret i32 0
}
define void @f(i32 %k) {
entry:
  %r = call i32 @sum(i32 %k)
  store volatile i32 %r, ptr @sink
  ret void
}

define i32 @main() {
entry:
  br label %drive
drive:
  %k = phi i32 [ 0, %entry ], [ %k.next, %drive ]
  call void @f(i32 %k)
  %k.next = add i32 %k, 1
  %again = icmp ult i32 %k.next, 100
  br i1 %again, label %drive, label %done
done:
  ret i32 0
}
