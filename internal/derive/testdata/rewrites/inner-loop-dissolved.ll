; passes: sccp
; wide: 0
; The test in %once is now in the outer loop alone, which must not be taken for a rotation.
@limit = global i8 0
define i32 @f(i32 %k) {
entry:
  br label %outer
outer:
  %round = phi i32 [ 0, %entry ], [ %round.next, %again ]
  %more = icmp ult i32 %round, 2
  br i1 %more, label %enter, label %exit
enter:
  br label %once
once:
  %byte = load i8, ptr @limit
  %low = and i8 %byte, 127
  %wide = sext i8 %low to i32
  %go = icmp sle i32 %wide, 0
  br i1 %go, label %inner, label %leave
inner:
  %i = phi i32 [ 0, %once ], [ %i.next, %work ]
  %stay = icmp ult i32 %i, %k
  br i1 %stay, label %work, label %tail
work:
  %i.next = add i32 %i, 1
  br label %inner
tail:
  %never = icmp eq i32 1, 0
  br i1 %never, label %back, label %leave
back:
  store i8 1, ptr @limit
  br label %once
leave:
  %why = phi i32 [ 1, %tail ], [ 0, %once ]
  %skipped = icmp eq i32 %why, 0
  br i1 %skipped, label %again, label %exit
again:
  %round.next = add i32 %round, 1
  br label %outer
exit:
  ret i32 %round
}

define i32 @main() {
entry:
  br label %drive
drive:
  %k = phi i32 [ 0, %entry ], [ %k.next, %drive ]
  call i32 @f(i32 %k)
  %k.next = add i32 %k, 1
  %again = icmp ult i32 %k.next, 100
  br i1 %again, label %drive, label %done
done:
  ret i32 0
}
