; passes: simplifycfg
; wide: 0
@sink = global i32 0
define void @f(i32 %k) {
entry:
  %small = icmp ult i32 %k, 30
  %v = select i1 %small, i32 1, i32 2
  switch i32 %v, label %other [
    i32 1, label %one
    i32 2, label %two
  ]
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
