; passes: globalopt
; wide: 0
@sink = global i32 0
@mode = internal global i32 0
define void @f(i32 %k) {
entry:
  store i32 0, ptr @mode
  %small = icmp ult i32 %k, 30
  br i1 %small, label %set, label %join
set:
  store i32 42, ptr @mode
  br label %join
join:
  %v = load i32, ptr @mode
  store volatile i32 %v, ptr @sink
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
