; passes: globalopt
; wide: 0
@sink = global i32 0
@mode = internal global i32 0
define void @f(i32 %k) {
entry:
  %v = load i32, ptr @mode
  %unset = icmp eq i32 %v, 0
  br i1 %unset, label %set, label %exit
set:
  store i32 42, ptr @mode
  br label %exit
exit:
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
