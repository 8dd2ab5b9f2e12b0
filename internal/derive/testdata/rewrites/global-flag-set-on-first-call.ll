; passes: globalopt
; wide: 0
@sink = global i32 0
@mode = internal global i32 0
define internal void @f(i32 %k) {
entry:
  %v = load i32, ptr @mode
  store volatile i32 %v, ptr @sink
  store i32 42, ptr @mode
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
