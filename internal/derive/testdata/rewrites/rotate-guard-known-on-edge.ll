; passes: loop-rotate
; wide: 0
@sink = global i32 0
@rows = global i32 3
define void @f(i32 %k) {
entry:
  %first = load i32, ptr @rows
  br label %round
round:
  %n = phi i32 [ %first, %entry ], [ 0, %next ]
  %r = phi i32 [ 0, %entry ], [ %r.next, %next ]
  br label %header
header:
  %i = phi i32 [ 0, %round ], [ %i.next, %latch ]
  %more = icmp ult i32 %i, %n
  br i1 %more, label %body, label %next
body:
  store volatile i32 %i, ptr @sink
  %i.next = add i32 %i, 1
  %enough = icmp eq i32 %i.next, 2
  br i1 %enough, label %next, label %latch
latch:
  store volatile i32 -1, ptr @sink
  br label %header
next:
  %r.next = add i32 %r, 1
  %repeat = icmp ult i32 %r.next, 8
  br i1 %repeat, label %round, label %exit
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
