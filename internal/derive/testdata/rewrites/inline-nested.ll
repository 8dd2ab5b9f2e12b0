; passes: inline
; wide: 0
@sink = global i32 0
define internal void @leaf(i32 %x) {
entry:
  %zero = icmp eq i32 %x, 0
  br i1 %zero, label %then, label %exit
then:
  store volatile i32 %x, ptr @sink
  br label %exit
exit:
  ret void
}

define void @middle(i32 %x) {
entry:
  call void @leaf(i32 0)
  call void @leaf(i32 %x)
  ret void
}
define void @f(i32 %k) noinline {
entry:
  %low = urem i32 %k, 10
  call void @middle(i32 %low)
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
