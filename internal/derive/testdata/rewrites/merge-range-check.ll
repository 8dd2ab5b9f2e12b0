; passes: simplifycfg,instcombine
; wide: 0
@sink = global i32 0
define void @f(i32 %k) {
entry:
  %a = icmp sgt i32 %k, 19
  br i1 %a, label %second, label %exit
second:
  %b = icmp slt i32 %k, 50
  br i1 %b, label %then, label %exit
then:
  store volatile i32 1, ptr @sink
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
