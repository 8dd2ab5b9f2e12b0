; passes: simplifycfg<hoist-common-insts;sink-common-insts>
; wide: 0
; The switch that is left stands for two, which led to different blocks that were merged first.
@sink = global i32 0
define void @f(i32 %k) {
entry:
  %kind = urem i32 %k, 5
  %small = icmp ult i32 %k, 30
  br i1 %small, label %left, label %right
left:
  switch i32 %kind, label %left.other [ i32 2, label %exit
                                        i32 0, label %exit ]
left.other:
  store i32 %k, ptr @sink
  br label %exit
right:
  switch i32 %kind, label %right.other [ i32 2, label %exit
                                         i32 0, label %exit ]
right.other:
  store i32 %k, ptr @sink
  br label %exit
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
