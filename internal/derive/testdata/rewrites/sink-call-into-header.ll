; passes: simplifycfg<sink-common-insts>
; wide: 0
; The call before the loop and the one in it become one, although the first dominates the second.
@cursor = global i32 0
define i32 @next() {
entry:
  %at = load volatile i32, ptr @cursor
  %then = add i32 %at, 1
  store volatile i32 %then, ptr @cursor
  %low = and i32 %at, 3
  ret i32 %low
}
define void @f(i32 %k) {
entry:
  %small = icmp ult i32 %k, 30
  br i1 %small, label %first, label %exit
first:
  %one = call i32 @next()
  br label %header
header:
  %got = phi i32 [ %one, %first ], [ %other, %body ]
  %skip = icmp ne i32 %got, 3
  br i1 %skip, label %body, label %exit
body:
  %other = call i32 @next()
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
