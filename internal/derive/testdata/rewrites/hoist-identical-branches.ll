; passes: simplifycfg<hoist-common-insts>
; wide: 0
@sink = global i32 0
define void @f(i32 %k) {
entry:
  %low = urem i32 %k, 10
  %small = icmp ult i32 %k, 5
  br i1 %small, label %left, label %right
left:
  store volatile i32 1, ptr @sink
  %a = icmp ult i32 %low, 5
  br i1 %a, label %yes, label %no
right:
  store volatile i32 1, ptr @sink
  %b = icmp ult i32 %low, 5
  br i1 %b, label %yes, label %no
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
