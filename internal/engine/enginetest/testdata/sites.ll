; Each kind of site, reached with 0 to 9.

define void @never() {
  ret void
}

define i32 @choose(i32 %i) {
  %low = icmp ult i32 %i, 3
  %x = select i1 %low, i32 1, i32 2
  %lanes = select <2 x i1> <i1 true, i1 false>, <2 x i32> zeroinitializer, <2 x i32> <i32 1, i32 2>
  ret i32 %x
}

define void @dispatch(i32 %i) {
entry:
  switch i32 %i, label %other [
    i32 4, label %shared
    i32 2, label %shared
    i32 -100000, label %other
    i32 9, label %other
  ]
shared:
  ret void
other:
  ret void
}

define void @jump(i32 %i) {
entry:
  %odd = trunc i32 %i to i1
  %to = select i1 %odd, ptr blockaddress(@jump, %a), ptr blockaddress(@jump, %b)
  indirectbr ptr %to, [label %a, label %b, label %a]
a:
  ret void
b:
  ret void
}

define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = call i32 @choose(i32 %i)
  call void @dispatch(i32 %i)
  call void @jump(i32 %i)
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, 10
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}
