; A phi without a location, of two adds that have one.
define i32 @f(i1 %c, i32 %x, i32 %y) !dbg !3 {
entry:
  br i1 %c, label %left, label %right, !dbg !5

left:
  %a = add i32 %x, 1, !dbg !5
  br label %join, !dbg !5

right:
  %b = add i32 %y, 1, !dbg !5
  br label %join, !dbg !5

join:
  %r = phi i32 [ %a, %left ], [ %b, %right ]
  ret i32 %r, !dbg !5
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 2, scope: !3)
