; Forms that a pass must either handle or leave alone.
@table = internal constant [2 x ptr] [ptr blockaddress(@computed, %5), ptr blockaddress(@computed, %7)]
@sink = global i32 0
@escapes = internal global i32 0
@holder = global ptr @escapes
@watched = internal global i32 0
@three = internal global i32 0
@punned = internal global i32 0
@local = internal thread_local global i64 7, align 8
@listed = internal global i32 0
@bit = internal global i32 0

declare void @mayThrow()
declare i32 @personality(...)
declare void @barrier() convergent
declare void @once() noduplicate

; Numbered blocks whose address is taken follow a loop that rotation renumbers.
define i32 @computed(i32 %n, i32 %k) {
  br label %1
1:
  %i = phi i32 [ 0, %0 ], [ %next, %2 ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %2, label %3
2:
  store volatile i32 %i, ptr @sink
  %next = add i32 %i, 1
  br label %1
3:
  %4 = getelementptr ptr, ptr @table, i32 %k
  %to = load ptr, ptr %4
  indirectbr ptr %to, [label %5, label %7]
5:
  %6 = add i32 %i, 1
  br label %7
7:
  %result = phi i32 [ %i, %3 ], [ %6, %5 ]
  ret i32 %result
}

; The loop shares its landing pad with a call outside it.
define i32 @sharedPad(i32 %n) personality ptr @personality {
entry:
  invoke void @mayThrow() to label %head unwind label %pad
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %next = add i32 %i, 1
  invoke void @mayThrow() to label %latch unwind label %pad
latch:
  store volatile i32 %i, ptr @sink
  br label %head
pad:
  %at = phi i32 [ -1, %entry ], [ %i, %body ]
  %caught = landingpad { ptr, i32 } cleanup
  store volatile i32 %at, ptr @sink
  resume { ptr, i32 } %caught
done:
  ret i32 %i
}

; A value leaves its loop through a catchswitch.
define i32 @funclets(i32 %n) personality ptr @personality {
entry:
  invoke void @mayThrow() to label %head unwind label %dispatch
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %next = add i32 %i, 1
  invoke void @mayThrow() to label %latch unwind label %dispatch
latch:
  store volatile i32 %i, ptr @sink
  br label %head
dispatch:
  %at = phi i32 [ -1, %entry ], [ %i, %body ]
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %pad = catchpad within %switch []
  catchret from %pad to label %done
done:
  %result = phi i32 [ %i, %head ], [ %at, %handler ]
  ret i32 %result
}

define void @keepConvergent(i32 %n, i1 %c) convergent {
entry:
  br i1 %c, label %side, label %join
side:
  store volatile i32 0, ptr @sink
  br label %join
join:
  call void @barrier()
  br i1 %c, label %head, label %done
head:
  %i = phi i32 [ 0, %join ], [ %next, %body ]
  call void @once()
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  store volatile i32 %i, ptr @sink
  %next = add i32 %i, 1
  br label %head
done:
  ret void
}

define void @keepOptnone(i32 %n) noinline optnone {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  store volatile i32 %i, ptr @sink
  %next = add i32 %i, 1
  br label %head
done:
  ret void
}

; Unreachable code may use its own result, and may enter a loop at its side.
define i32 @unreachableCycle(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  store volatile i32 %i, ptr @sink
  %next = add i32 %i, 1
  br label %head
nowhere:
  %self = add i32 %self, 0
  %again = icmp eq i32 %self, %i
  br i1 %again, label %nowhere, label %body
done:
  ret i32 %i
}

define i64 @globals(i1 %c) {
  store i32 5, ptr @escapes
  store volatile i32 5, ptr @watched
  store i32 1, ptr @three
  store i32 2, ptr @three
  store i32 5, ptr @punned
  store i32 1, ptr @bit
  store i32 5, ptr @listed
  %l = load i32, ptr @listed
  %saved = load i64, ptr @local, align 8, !range !0
  store i64 9, ptr @local, align 8
  store i64 %saved, ptr @local, align 8
  %a = load i32, ptr @escapes
  %b = load i32, ptr @watched
  %d = load i32, ptr @three
  %e = load i8, ptr @punned
  %f = load i32, ptr @bit
  ret i64 %saved
}

!notes = !{!1}
!1 = !{ptr @listed}
!0 = !{i64 7, i64 10}
