; passes: loop-unroll<partial>
; wide: 0
@sink = global i32 0
define void @f(i32 %k) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %i.next = add nuw nsw i32 %i, 1
  %more = icmp ult i32 %i.next, 12
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  store volatile i32 %i, ptr @sink
  ret void
}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.count", i32 4}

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
