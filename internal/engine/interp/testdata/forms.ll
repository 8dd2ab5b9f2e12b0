; Forms that clang rarely emits for C. Each result is printed.

%pair = type { i8, { i128, <2 x float> }, [2 x i16] }

@format = constant [5 x i8] c"%ld\0A\00"
@table = global [3 x i32] [i32 5, i32 6, i32 7]
@distance = global i32 trunc (i64 sub (i64 ptrtoint (ptr getelementptr (i32, ptr @table, i64 2) to i64), i64 ptrtoint (ptr @table to i64)) to i32)
@middle = alias i32, getelementptr (i32, ptr @table, i64 1)
@print = alias void (i64), ptr @show
@pair = global %pair { i8 1, { i128, <2 x float> } { i128 -2, <2 x float> splat (float 3.0) }, [2 x i16] [i16 4, i16 5] }

declare i32 @printf(ptr, ...)

define void @show(i64 %x) {
  %n = call i32 (ptr, ...) @printf(ptr @format, i64 %x)
  ret void
}

define %pair @changed(%pair %p) {
  %wide = extractvalue %pair %p, 1, 0
  %low = trunc i128 %wide to i16
  %q = insertvalue %pair %p, i16 %low, 2, 1
  ret %pair %q
}

define i64 @countDown(i64 %n, i64 %sum) {
entry:
  %done = icmp eq i64 %n, 0
  br i1 %done, label %end, label %again
again:
  %less = sub i64 %n, 1
  %more = add i64 %sum, %n
  %r = musttail call i64 @countDown(i64 %less, i64 %more)
  ret i64 %r
end:
  ret i64 %sum
}

define i64 @second(i32 %n, ...) {
  %list = alloca [32 x i8], align 16
  call void @llvm.va_start.p0(ptr %list)
  %a = va_arg ptr %list, double
  %b = va_arg ptr %list, i64
  call void @llvm.va_end.p0(ptr %list)
  %c = fptosi double %a to i64
  %r = add i64 %b, %c
  ret i64 %r
}

; The phis trade values, and one is read after the edge that overwrites it.
define i64 @rotate() {
entry:
  br label %loop
loop:
  %a = phi i64 [ 1, %entry ], [ %b, %loop ]
  %b = phi i64 [ 20, %entry ], [ %c, %loop ]
  %c = phi i64 [ 300, %entry ], [ %a, %loop ]
  %i = phi i128 [ 0, %entry ], [ %next, %loop ]
  %next = add i128 %i, 18446744073709551616
  switch i128 %next, label %loop [
    i128 0, label %end
    i128 92233720368547758080, label %end
  ]
end:
  %scaled = mul i64 %a, 1000
  %r = add i64 %scaled, %b
  ret i64 %r
}

; The variable is in a register, and is stored to while an earlier load is still wanted.
define i64 @overwritten() {
  %v = alloca i32
  store i32 1, ptr %v
  %old = load i32, ptr %v
  %index = sext i32 %old to i64
  %at = getelementptr i32, ptr @table, i64 %index
  %new = add i32 %old, 1
  store i32 %new, ptr %v
  %x = load i32, ptr %at
  %y = load i32, ptr %v
  %z = mul i32 %x, %y
  %r = zext i32 %z to i64
  ret i64 %r
}

define i32 @main() {
  %d = load i32, ptr @distance
  %old = atomicrmw umax ptr @middle, i32 %d seq_cst
  %swap = cmpxchg ptr @middle, i32 8, i32 %old monotonic monotonic
  %seen = extractvalue { i32, i1 } %swap, 0
  %seen64 = zext i32 %seen to i64
  call void @print(i64 %seen64)
  %p = load %pair, ptr @pair
  %q = call %pair @changed(%pair %p)
  %chosen = select i1 false, %pair %p, %pair %q
  store %pair %chosen, ptr @pair
  %last = load i16, ptr getelementptr (%pair, ptr @pair, i32 0, i32 2, i32 1)
  %last64 = sext i16 %last to i64
  call void @show(i64 %last64)
  %sum = call i64 @countDown(i64 500000, i64 0)
  call void @show(i64 %sum)
  %arg = call i64 (i32, ...) @second(i32 2, double 4.0, i64 30)
  call void @show(i64 %arg)
  %rotated = call i64 @rotate()
  call void @show(i64 %rotated)
  %product = call i64 @overwritten()
  call void @show(i64 %product)
  ret i32 0
}
