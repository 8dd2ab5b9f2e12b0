; passes: simplifycfg
@in = global i1 false

define i32 @main() !prof !0 {
entry:
  %cmp = load i1, ptr @in
  br i1 %cmp, label %bb, label %lor.lhs.false, !prof !1

lor.lhs.false:
  %cmp1 = icmp samesign ult i32 0, 3
  br i1 %cmp1, label %bb, label %cond.false, !prof !2

cond.false:
  br label %bb

bb:
  ret i32 0
}

!0 = !{!"function_entry_count", i64 1}
!1 = !{!"branch_weights", i32 0, i32 1}
!2 = !{!"branch_weights", i32 1, i32 0}
