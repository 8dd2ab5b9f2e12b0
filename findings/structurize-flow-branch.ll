; passes: structurizecfg
define void @f(i1 %c) !prof !0 {
entry:
  br i1 %c, label %a, label %b, !prof !1

a:
  br label %done

b:
  br label %done

done:
  ret void
}

!0 = !{!"function_entry_count", i64 10}
!1 = !{!"branch_weights", i32 7, i32 3}
