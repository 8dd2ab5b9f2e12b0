; passes: loop-mssa(licm)
; wide: 1
@sink = global i32 0
declare double @fmod(double, double) nounwind willreturn memory(errnomem: write)
define void @f(i32 %k) {
entry:
  %x = sitofp i32 %k to double
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %rest = call double @fmod(double %x, double 7.0)
  %small = fcmp olt double %rest, 3.0
  %step = select i1 %small, i32 1, i32 2
  %i.next = add i32 %i, %step
  %more = icmp slt i32 %i.next, 6
  br i1 %more, label %loop, label %exit
exit:
  store volatile i32 %i, ptr @sink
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
