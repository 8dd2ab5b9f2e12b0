; passes: simplifycfg<sink-common-insts>
; wide: 0
@sink = global i32 0
define void @note(i32 %x) {
entry:
  store volatile i32 %x, ptr @sink
  ret void
}
define void @f(i32 %k) {
entry:
  %small = icmp ult i32 %k, 30
  br i1 %small, label %left, label %right
left:
  call void @note(i32 1)
  br label %join
right:
  call void @note(i32 2)
  br label %join
join:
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
