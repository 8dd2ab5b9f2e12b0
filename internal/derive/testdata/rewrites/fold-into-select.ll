; passes: instcombine
; wide: 0
@sink = global i32 0
define void @f(i32 %k) {
entry:
  %a = icmp ult i32 %k, 20
  %low = urem i32 %k, 10
  %sum = add i32 %k, %low
  %pick = select i1 %a, i32 %sum, i32 %k
  store volatile i32 %pick, ptr @sink
  %wide = sext i1 %a to i32
  %masked = and i32 %wide, %low
  store volatile i32 %masked, ptr @sink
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
