; Only the first round has a limit above 0, so all other rounds skip the inner loop.
; That loop tests the limit, which never changes in it, and also ends on its fourth trip.
@first = global i32 5
@rounds = global i32 9
@sink = global i32 0

define i32 @main() {
entry:
  %first = load i32, ptr @first
  %rounds = load i32, ptr @rounds
  br label %round

round:
  %limit = phi i32 [ %first, %entry ], [ 0, %rest ]
  %done = phi i32 [ 0, %entry ], [ %done.next, %rest ]
  br label %header

header:
  %level = phi i32 [ 0, %round ], [ 1, %body ]
  %fresh = phi i32 [ 1, %round ], [ 0, %body ]
  %i = phi i32 [ 0, %round ], [ %i.next, %body ]
  %open = icmp ugt i32 %limit, %level
  br i1 %open, label %body, label %skip

body:
  store volatile i32 %i, ptr @sink
  %i.next = add i32 %i, 1
  %more = icmp ult i32 %i, 3
  br i1 %more, label %header, label %full

skip:
  %last = phi i32 [ %fresh, %header ]
  br label %rest

full:
  br label %rest

rest:
  %result = phi i32 [ %last, %skip ], [ 7, %full ]
  store volatile i32 %result, ptr @sink
  %done.next = add i32 %done, 1
  %again = icmp ult i32 %done.next, %rounds
  br i1 %again, label %round, label %exit

exit:
  ret i32 0
}
