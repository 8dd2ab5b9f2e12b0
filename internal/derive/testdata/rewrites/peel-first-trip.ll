; passes: loop-unroll
; wide: 0
@sink = global i32 0
define void @f(i32 %k) {
entry:
  %low = urem i32 %k, 4
  %n = add i32 %low, 3
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %latch ]
  %first = icmp eq i32 %i, 0
  br i1 %first, label %then, label %latch
then:
  store volatile i32 1, ptr @sink
  br label %latch
latch:
  store volatile i32 %i, ptr @sink
  %i.next = add nuw nsw i32 %i, 1
  %more = icmp slt i32 %i.next, %n
  br i1 %more, label %loop, label %exit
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
