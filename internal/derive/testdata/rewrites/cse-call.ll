; passes: early-cse
; wide: 1
@sink = global i32 0
define i32 @pure(i32 %x) nounwind willreturn memory(none) noinline {
entry:
  %small = icmp ult i32 %x, 30
  br i1 %small, label %yes, label %no
yes:
  ret i32 3
no:
  ret i32 4
}

define void @f(i32 %k) {
entry:
  %v = call i32 @pure(i32 %k)
  store volatile i32 %v, ptr @sink
  %w = call i32 @pure(i32 %k)
  store volatile i32 %w, ptr @sink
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
