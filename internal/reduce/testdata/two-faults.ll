; instcombine loses the weights of both selects, in two ways. The second takes fewer instructions to show.
target datalayout = "n8:16:32:64"
@sink = global i16 0
@a = global i32 0
@b = global i32 0
@c = global i8 1
define i32 @main() {
  %a = load i32, ptr @a
  %b = load i32, ptr @b
  %hasA = icmp ne i32 %a, 0
  %hasB = icmp ne i32 %b, 0
  %both = select i1 %hasA, i1 %hasB, i1 false
  %neither = xor i1 %both, true
  %flag = zext i1 %neither to i16
  store volatile i16 %flag, ptr @sink
  %c = load i8, ptr @c
  %large = icmp ugt i8 %c, 7
  %narrow = select i1 %large, i8 1, i8 2
  %wide = zext i8 %narrow to i16
  store volatile i16 %wide, ptr @sink
  ret i32 0
}
