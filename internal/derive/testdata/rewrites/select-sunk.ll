; passes: instcombine
; wide: 0
@sink = global i32 0
define void @f(i32 %k) {
entry:
  %small = icmp ult i32 %k, 30
  %less = icmp ult i32 %k, 60
  %pick = select i1 %small, i32 %k, i32 77
  store volatile i32 1, ptr @sink
  br i1 %less, label %yes, label %no
yes:
  store volatile i32 %pick, ptr @sink
  ret void
no:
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
