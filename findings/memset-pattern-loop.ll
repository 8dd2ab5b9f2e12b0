; passes: pre-isel-intrinsic-lowering
declare void @llvm.experimental.memset.pattern.p0.i32.i64(ptr, i32, i64, i1 immarg)

define void @f(ptr %p) !prof !0 {
entry:
  call void @llvm.experimental.memset.pattern.p0.i32.i64(ptr %p, i32 0, i64 12, i1 false)
  ret void
}

!0 = !{!"function_entry_count", i64 7}
