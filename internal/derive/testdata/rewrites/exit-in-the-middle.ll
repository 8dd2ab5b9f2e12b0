; passes: loop-rotate
; wide: 0
@sink = global i32 0
declare void @exit(i32) noreturn
define void @leave(i32 %k) {
entry:
  %last = icmp eq i32 %k, 90
  br i1 %last, label %out, label %back
out:
  call void @exit(i32 0)
  unreachable
back:
  ret void
}
define void @f(i32 %k) {
entry:
  br label %header
header:
  %i = phi i32 [ 0, %entry ], [ %i.next, %latch ]
  %more = icmp slt i32 %i, 3
  br i1 %more, label %body, label %exit
body:
  call void @leave(i32 %k)
  %hit = icmp ult i32 %k, 70
  br i1 %hit, label %exit, label %latch
latch:
  store volatile i32 1, ptr @sink
  %i.next = add i32 %i, 1
  br label %header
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
