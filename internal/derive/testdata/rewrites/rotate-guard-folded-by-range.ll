; passes: loop-rotate
; wide: 1
@sink = global i32 0
define void @f(i32 %k) {
entry:
  %low = urem i32 %k, 4
  %n = or i32 %low, 1
  br label %header
header:
  %i = phi i32 [ 0, %entry ], [ %i.next, %body ]
  %sum = phi i32 [ 0, %entry ], [ %sum.next, %body ]
  %more = icmp ne i32 %i, %n
  br i1 %more, label %body, label %exit
body:
  %sum.next = xor i32 %sum, %i
  %i.next = add i32 %i, 1
  br label %header
exit:
  store volatile i32 %sum, ptr @sink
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
