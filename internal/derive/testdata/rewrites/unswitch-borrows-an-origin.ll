; passes: loop-mssa(simple-loop-unswitch)
; wide: 0
; The new test of %on ahead of the loop is no run of the old one in %entry.
@sink = global i32 0
define void @f(i32 %k) {
entry:
  %on = icmp ult i32 %k, 30
  br i1 %on, label %ahead, label %exit
ahead:
  br label %loop
loop:
  %i = phi i32 [ 0, %ahead ], [ %i.next, %loop ]
  %i.next = add i32 %i, 1
  %more = icmp ult i32 %i.next, %k
  %again = and i1 %more, %on
  br i1 %again, label %loop, label %exit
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
