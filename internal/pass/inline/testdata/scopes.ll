; Each call of @move says that its own two pointers differ. That is not so between the calls.

define internal void @move(ptr %to, ptr %from) {
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %v = load i32, ptr %from, !alias.scope !0
  %w = add i32 %v, 10
  store i32 %w, ptr %to, !noalias !0
  ret void
}

define void @chain(ptr %p, ptr %q) {
  call void @move(ptr %p, ptr %q)
  call void @move(ptr %q, ptr %p)
  ret void
}

declare void @llvm.experimental.noalias.scope.decl(metadata)

!0 = !{!1}
!1 = distinct !{!1, !2, !"from"}
!2 = distinct !{!2, !"move"}
