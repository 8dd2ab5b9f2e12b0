; LLVM 14's typed pointers and constant expressions. It exits with 42, as under lli-14.

%struct.s = type { i64, i64, i64 }

@s = global %struct.s { i64 1, i64 2, i64 30 }
@same = global i32 select (i1 icmp eq (i64* bitcast (%struct.s* @s to i64*), i64* getelementptr (%struct.s, %struct.s* @s, i32 0, i32 0)), i32 4, i32 0)

define i64 @last(%struct.s* byval(%struct.s) %p) {
  %at = getelementptr %struct.s, %struct.s* %p, i32 0, i32 2
  %x = load i64, i64* %at
  store i64 0, i64* %at
  ret i64 %x
}

define i32 @eight(i8* %unused) {
  ret i32 udiv (i32 ptrtoint (i64* getelementptr (i64, i64* null, i32 3) to i32), i32 3)
}

define i32 @main() {
  %ignored = call i64 @last(%struct.s* byval(%struct.s) @s)
  %a = call i64 @last(%struct.s* byval(%struct.s) @s)
  %b = call i32 bitcast (i32 (i8*)* @eight to i32 ()*)()
  %c = load i32, i32* @same
  %narrow = trunc i64 %a to i32
  %sum = add i32 %narrow, %b
  %r = add i32 %sum, %c
  ret i32 %r
}
