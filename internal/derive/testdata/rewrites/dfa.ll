; passes: dfa-jump-threading
; wide: 0
@sink = global i32 0
define void @f(i32 %k) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %latch ]
  %state = phi i32 [ 0, %entry ], [ %next, %latch ]
  switch i32 %state, label %latch [
    i32 0, label %zero
    i32 1, label %one
  ]
zero:
  store volatile i32 0, ptr @sink
  br label %latch
one:
  store volatile i32 1, ptr @sink
  br label %latch
latch:
  %next = phi i32 [ 1, %zero ], [ 0, %one ], [ 0, %loop ]
  %i.next = add i32 %i, 1
  %more = icmp slt i32 %i.next, 7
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
