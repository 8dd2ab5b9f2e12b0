; passes: require<globals-aa>,require<profile-summary>,function(chr)
@in = global i1 true

define i32 @main() !prof !0 {
entry:
  %go = load i1, ptr @in
  %cond = select i1 %go, i16 -2, i16 -1, !prof !1
  br i1 %go, label %bb, label %lor.lhs.false, !prof !1

lor.lhs.false:
  store volatile i16 %cond, ptr null
  br label %bb

bb:
  ret i32 0
}

!llvm.module.flags = !{!2}

!0 = !{!"function_entry_count", i64 1}
!1 = !{!"branch_weights", i32 1, i32 0}
!2 = !{i32 1, !"ProfileSummary", !3}
!3 = !{!4, !5, !6, !7, !8, !9, !10, !11}
!4 = !{!"ProfileFormat", !"InstrProf"}
!5 = !{!"TotalCount", i64 3}
!6 = !{!"MaxCount", i64 1}
!7 = !{!"MaxInternalCount", i64 1}
!8 = !{!"MaxFunctionCount", i64 1}
!9 = !{!"NumCounts", i64 5}
!10 = !{!"NumFunctions", i64 1}
!11 = !{!"DetailedSummary", !12}
!12 = !{!13, !14, !15, !16, !17, !18, !19, !20, !21, !22, !23, !24, !25, !26, !27, !28}
!13 = !{i32 10000, i64 1, i32 3}
!14 = !{i32 100000, i64 1, i32 3}
!15 = !{i32 200000, i64 1, i32 3}
!16 = !{i32 300000, i64 1, i32 3}
!17 = !{i32 400000, i64 1, i32 3}
!18 = !{i32 500000, i64 1, i32 3}
!19 = !{i32 600000, i64 1, i32 3}
!20 = !{i32 700000, i64 1, i32 3}
!21 = !{i32 800000, i64 1, i32 3}
!22 = !{i32 900000, i64 1, i32 3}
!23 = !{i32 950000, i64 1, i32 3}
!24 = !{i32 990000, i64 1, i32 3}
!25 = !{i32 999000, i64 1, i32 3}
!26 = !{i32 999900, i64 1, i32 3}
!27 = !{i32 999990, i64 1, i32 3}
!28 = !{i32 999999, i64 1, i32 3}
