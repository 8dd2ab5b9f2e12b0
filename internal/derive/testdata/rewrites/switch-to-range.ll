; passes: simplifycfg<switch-range-to-icmp>
; wide: 0
@sink = global i32 0
define void @f(i32 %k) {
entry:
  %low = urem i32 %k, 10
  switch i32 %low, label %no [
    i32 3, label %yes
    i32 4, label %yes
    i32 5, label %yes
  ]
yes:
  store volatile i32 3, ptr @sink
  ret void
no:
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
