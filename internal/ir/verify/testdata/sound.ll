; A little of everything that the verifier checks. The tests break it in many ways.
%pair = type { i32, [2 x i64] }
@table = global [2 x i32] [i32 1, i32 2]
@handler = global ptr @shapes
@text = constant [3 x i8] c"%d\00"
declare i32 @personality(...)
declare i32 @printf(ptr, ...)
declare i32 @risky(i32)

define i32 @loops(i32 %n, ptr %p, i1 %flag) !prof !0 {
entry:
  %slot = alloca %pair, align 8
  %start = load i32, ptr @table, align 4
  br i1 %flag, label %head, label %done, !prof !1
head:
  %i = phi i32 [ %start, %entry ], [ %next, %latch ]
  %sum = phi i64 [ 0, %entry ], [ %total, %latch ]
  %wide = sext i32 %i to i64
  switch i32 %i, label %other [ i32 1, label %latch i32 2, label %latch i32 3, label %done ], !prof !2
other:
  %field = getelementptr inbounds %pair, ptr %slot, i64 0, i32 1, i64 %wide
  store i64 %sum, ptr %field, align 8
  %printed = call i32 (ptr, ...) @printf(ptr @text, i32 %i)
  %more = zext i32 %printed to i64
  br label %latch
latch:
  %step = phi i64 [ %wide, %head ], [ %wide, %head ], [ %more, %other ]
  %total = add i64 %sum, %step
  %next = add nsw i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %head, label %done, !prof !1
dead:
  %self = add i32 %self, %next
  br label %done
done:
  %result = phi i32 [ 0, %entry ], [ %i, %head ], [ %next, %latch ], [ %self, %dead ]
  %picked = select i1 %flag, i32 %result, i32 %n, !prof !1
  ret i32 %picked
}

define i32 @throws(i32 %n) personality ptr @personality {
entry:
  %first = invoke i32 @risky(i32 %n) to label %next unwind label %pad, !prof !1
next:
  %second = invoke i32 @risky(i32 %first) to label %done unwind label %pad
pad:
  %seen = phi i32 [ %n, %entry ], [ %first, %next ]
  %caught = landingpad { ptr, i32 } cleanup
  %kind = extractvalue { ptr, i32 } %caught, 1
  %mine = icmp eq i32 %kind, %seen
  br i1 %mine, label %done, label %rethrow
rethrow:
  %changed = insertvalue { ptr, i32 } %caught, i32 %n, 1
  resume { ptr, i32 } %changed
done:
  %result = phi i32 [ %second, %next ], [ %kind, %pad ]
  ret i32 %result
}

define double @shapes(<2 x i32> %v, double %d, ptr %p) {
entry:
  %lane = extractelement <2 x i32> %v, i32 0
  %put = insertelement <2 x i32> %v, i32 %lane, i64 1
  %bits = bitcast <2 x i32> %put to i64
  %low = trunc i64 %bits to i8
  %real = sitofp i8 %low to double
  %old = atomicrmw add ptr %p, i32 %lane seq_cst, align 4
  %less = fcmp olt double %real, %d
  %sum = fadd double %real, %d
  %best = select i1 %less, double %sum, double %d
  ret double %best
}

!0 = !{!"function_entry_count", i64 7}
!1 = !{!"branch_weights", i32 3, i32 4}
!2 = !{!"branch_weights", i32 1, i32 2, i32 3, i32 4}
