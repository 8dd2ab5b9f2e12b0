; passes: simplifycfg<switch-to-lookup>
; wide: 0
@sink = global i32 0
define void @f(i32 %k) {
entry:
  %low = urem i32 %k, 10
  %value = mul i32 %low, 4
  switch i32 %value, label %other [
    i32 4, label %one
    i32 8, label %two
    i32 12, label %two
    i32 16, label %one
    i32 36, label %three
  ]
one:
  store volatile i32 1, ptr @sink
  ret void
two:
  store volatile i32 2, ptr @sink
  ret void
three:
  store volatile i32 3, ptr @sink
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
