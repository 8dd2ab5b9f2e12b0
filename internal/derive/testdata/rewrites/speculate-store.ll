; passes: simplifycfg
; wide: 0
@sink = global i32 0
@cell = global i32 0
define void @f(i32 %k) {
entry:
  store i32 1, ptr @cell
  %a = icmp ult i32 %k, 20
  br i1 %a, label %then, label %exit
then:
  store i32 %k, ptr @cell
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
