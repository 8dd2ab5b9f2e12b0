; passes: jump-threading
; wide: 0
@sink = global i32 0
define void @f(i32 %k) {
entry:
  %small = icmp ult i32 %k, 20
  br i1 %small, label %left, label %right
left:
  store volatile i32 1, ptr @sink
  br label %join
right:
  store volatile i32 2, ptr @sink
  br label %join
join:
  %less = icmp ult i32 %k, 70
  br i1 %less, label %yes, label %no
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
