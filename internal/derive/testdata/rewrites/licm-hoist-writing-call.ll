; passes: loop-mssa(licm),instsimplify
; wide: 0
; The callee is entered less often after the first step, although the text has as many calls of it.
@last = global i32 0
@sink = global i32 0
define void @remember(i32 %x) nounwind willreturn memory(write, argmem: none, inaccessiblemem: none) {
entry:
  store i32 %x, ptr @last
  ret void
}
define void @f(i32 %k) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  call void @remember(i32 %k)
  %i.next = add i32 %i, 1
  %more = icmp slt i32 %i.next, 6
  br i1 %more, label %loop, label %exit
exit:
  %same = add i32 %k, 0
  store volatile i32 %same, ptr @sink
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
