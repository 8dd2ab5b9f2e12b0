; passes: jump-threading
; wide: 0
@sink = global i32 0
define void @f(i32 %k) {
entry:
  %low = urem i32 %k, 4
  %small = icmp ult i32 %k, 40
  br i1 %small, label %left, label %join
left:
  store volatile i32 1, ptr @sink
  br label %join
join:
  %v = phi i32 [ 1, %left ], [ %low, %entry ]
  switch i32 %v, label %other [
    i32 1, label %one
    i32 2, label %two
  ]
one:
  store volatile i32 2, ptr @sink
  ret void
two:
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
