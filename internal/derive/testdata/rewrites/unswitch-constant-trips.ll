; passes: simple-loop-unswitch<nontrivial>
; wide: 0
@sink = global i32 0
define void @f(i32 %k) {
entry:
  %flag = icmp ult i32 %k, 30
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %latch ]
  br i1 %flag, label %then, label %latch
then:
  store volatile i32 1, ptr @sink
  br label %latch
latch:
  store volatile i32 %i, ptr @sink
  %i.next = add i32 %i, 1
  %more = icmp slt i32 %i.next, 10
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
