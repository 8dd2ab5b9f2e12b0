; passes: simple-loop-unswitch
; wide: 0
@sink = global i32 0
define void @f(i32 %k) {
entry:
  %low = urem i32 %k, 5
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %latch ]
  switch i32 %low, label %latch [
    i32 0, label %early
    i32 1, label %other
  ]
other:
  store volatile i32 9, ptr @sink
  br label %latch
latch:
  store volatile i32 %i, ptr @sink
  %i.next = add i32 %i, 1
  %more = icmp slt i32 %i.next, 10
  br i1 %more, label %loop, label %exit
early:
  store volatile i32 -1, ptr @sink
  ret void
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
