; passes: simplifycfg
; wide: 0
@sink = global i32 0
define void @f(i32 %k) {
entry:
  %low = urem i32 %k, 10
  switch i32 %low, label %join [
    i32 1, label %one
    i32 5, label %five
  ]
one:
  br label %join
five:
  br label %join
join:
  %r = phi i32 [ 7, %one ], [ 30, %five ], [ 2, %entry ]
  store volatile i32 %r, ptr @sink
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
