; passes: loop-mssa(simple-loop-unswitch<nontrivial>)
; wide: 4
@sink = global i32 0
@flag = global i32 0
define void @reset(i32 %k) noinline {
entry:
  %low = and i32 %k, 1
  store i32 %low, ptr @flag
  ret void
}
define void @f(i32 %k) {
entry:
  %start = urem i32 %k, 3
  store i32 %start, ptr @flag
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %latch ]
  %v = load i32, ptr @flag
  %clear = icmp eq i32 %v, 0
  br i1 %clear, label %latch, label %then
then:
  call void @reset(i32 %k)
  br label %latch
latch:
  %i.next = add i32 %i, 1
  %more = icmp slt i32 %i.next, %k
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
