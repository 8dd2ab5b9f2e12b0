; passes: always-inline
; wide: 0
@sink = global i32 0
define void @leaf(i32 %x) {
entry:
  %zero = icmp eq i32 %x, 0
  br i1 %zero, label %then, label %exit
then:
  store volatile i32 %x, ptr @sink
  br label %exit
exit:
  ret void
}

define void @f(i32 %k) {
entry:
  %low = urem i32 %k, 10
  call void @leaf(i32 %low)
  %zero = icmp eq i32 %low, 0
  br i1 %zero, label %exit, label %then
then:
  store volatile i32 5, ptr @sink
  call void @leaf(i32 %low) alwaysinline
  br label %exit
exit:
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
