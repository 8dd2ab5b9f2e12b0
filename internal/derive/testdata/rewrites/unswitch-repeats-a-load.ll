; passes: loop-mssa(simple-loop-unswitch<nontrivial>)
; wide: 0
; The load is made once more ahead of the loop, which is no sign that a trip has passed.
@width = global i32 3
@sink = global i32 0
define void @note(i32 %x) noinline {
entry:
  store volatile i32 %x, ptr @sink
  ret void
}
define void @f(i32 %k) {
entry:
  br label %row
row:
  %y = phi i32 [ 0, %entry ], [ %y.next, %latch ]
  %w = load i32, ptr @width
  %any = icmp slt i32 0, %w
  br i1 %any, label %work, label %latch
work:
  br label %column
column:
  %x = phi i32 [ 0, %work ], [ %x.next, %cell ]
  %inside = icmp slt i32 %x, %y
  br i1 %inside, label %cell, label %latch
cell:
  call void @note(i32 %x)
  %x.next = add i32 %x, 1
  br label %column
latch:
  %y.next = add i32 %y, 1
  %more = icmp slt i32 %y.next, %k
  br i1 %more, label %row, label %exit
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
