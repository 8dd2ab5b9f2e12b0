; passes: loop-fusion
; wide: 0
@left = global [64 x i32] zeroinitializer
@right = global [64 x i32] zeroinitializer
define i32 @main() {
entry:
  br label %first
first:
  %i = phi i64 [ 0, %entry ], [ %i.next, %first ]
  %p = getelementptr inbounds i32, ptr @left, i64 %i
  store i32 1, ptr %p
  %i.next = add nuw nsw i64 %i, 1
  %more.i = icmp ne i64 %i.next, 50
  br i1 %more.i, label %first, label %between
between:
  br label %second
second:
  %j = phi i64 [ 0, %between ], [ %j.next, %second ]
  %q = getelementptr inbounds i32, ptr @right, i64 %j
  store i32 2, ptr %q
  %j.next = add nuw nsw i64 %j, 1
  %more.j = icmp ne i64 %j.next, 50
  br i1 %more.j, label %second, label %exit
exit:
  ret i32 0
}
