; What happens around main: constructors, arguments, standard input, exit.

@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @late, ptr null }, { i32, ptr, ptr } { i32 200, ptr @early, ptr null }]
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @destructor, ptr null }]
@early.text = constant [6 x i8] c"early\00"
@late.text = constant [5 x i8] c"late\00"
@handler.text = constant [7 x i8] c"atexit\00"
@destructor.text = constant [11 x i8] c"destructor\00"

declare i32 @puts(ptr)
declare i32 @getchar()
declare i32 @putchar(i32)
declare i32 @atexit(ptr)
declare void @exit(i32)

define void @early() {
  call i32 @puts(ptr @early.text)
  ret void
}

define void @late() {
  call i32 @puts(ptr @late.text)
  ret void
}

define void @handler() {
  call i32 @puts(ptr @handler.text)
  ret void
}

define void @destructor() {
  call i32 @puts(ptr @destructor.text)
  ret void
}

define void @leave(i32 %argc) {
  %status = add i32 %argc, 256
  call void @exit(i32 %status)
  unreachable
}

define i32 @main(i32 %argc, ptr %argv) {
entry:
  %registered = call i32 @atexit(ptr @handler)
  %slot = getelementptr ptr, ptr %argv, i64 2
  %second = load ptr, ptr %slot
  %printed = call i32 @puts(ptr %second)
  br label %read
read:
  %c = call i32 @getchar()
  %end = icmp eq i32 %c, -1
  br i1 %end, label %done, label %echo
echo:
  %echoed = call i32 @putchar(i32 %c)
  br label %read
done:
  call void @leave(i32 %argc)
  ret i32 0
}
