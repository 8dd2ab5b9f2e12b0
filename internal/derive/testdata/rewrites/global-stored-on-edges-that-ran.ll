; passes: globalopt
; wide: 0
@sink = global i32 0
@level = internal global i32 5
define void @f(i32 %k) {
entry:
  %never = icmp ugt i32 %k, 1000
  br i1 %never, label %join, label %set
set:
  store i32 9, ptr @level
  br label %join
join:
  %v = load i32, ptr @level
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
