; passes: simplifycfg
; wide: 0
@sink = global i32 0
define void @f(i32 %k) {
entry:
  %low = urem i32 %k, 10
  %is1 = icmp eq i32 %low, 1
  br i1 %is1, label %one, label %next
next:
  %is2 = icmp eq i32 %low, 2
  br i1 %is2, label %two, label %other
one:
  store volatile i32 1, ptr @sink
  ret void
two:
  store volatile i32 2, ptr @sink
  ret void
other:
  store volatile i32 4, ptr @sink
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
