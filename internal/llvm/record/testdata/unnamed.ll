; Types, globals and a function without names, whose numbers shift as the first of each dies.
%0 = type { i8, i8 }
%1 = type { i32, i64 }

@0 = private constant %0 zeroinitializer
@1 = internal global %1 { i32 7, i64 9 }
@2 = private constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)

define internal i32 @3(i32 %0) noinline {
  %2 = getelementptr %1, ptr @1, i32 0, i32 0
  %3 = load volatile i32, ptr %2
  %4 = add i32 %0, 0
  %5 = add i32 %3, %4
  br label %"odd; #1 \22name"

"odd; #1 \22name":
  ret i32 %5
}

define i32 @twin.a(i32 %x) unnamed_addr {
  %y = mul i32 %x, %x
  %z = add i32 %y, 3, !annotation !0
  ret i32 %z
}

define i32 @twin.b(i32 %x) unnamed_addr {
  %y = mul i32 %x, %x
  %z = add i32 %y, 3, !annotation !0
  ret i32 %z
}

define i32 @main(i32 %0) {
  %2 = call i32 @3(i32 %0)
  %3 = call i32 (ptr, ...) @printf(ptr @2, i32 %2)
  ret i32 0
}

!0 = !{!"the user's own"}
