; passes: sroa<modify-cfg>
; wide: 0
@sink = global i32 0
define void @f(i32 %k) {
entry:
  %slot = alloca i32
  store i32 1, ptr %slot
  %small = icmp ult i32 %k, 30
  %p = select i1 %small, ptr %slot, ptr @sink
  store i32 %k, ptr %p
  %v = load i32, ptr %slot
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
