; passes: jump-threading
; wide: 0
@sink = global i32 0
@cell = global i32 0
define void @f(i32 %k) {
entry:
  %low = urem i32 %k, 4
  %small = icmp ult i32 %k, 40
  br i1 %small, label %left, label %right
left:
  store i32 0, ptr @cell
  br label %join
right:
  store i32 %low, ptr @cell
  br label %join
join:
  %v = load i32, ptr @cell
  %zero = icmp eq i32 %v, 0
  br i1 %zero, label %yes, label %no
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
