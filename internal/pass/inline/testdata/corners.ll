; Shapes that compilers rarely write, each with a call that must be inlined.
declare i32 @personality(...)
declare i32 @far(i32)
@label = global ptr blockaddress(@addressed, %2)

define internal i32 @forwards(i32 %x) {
  %r = musttail call i32 @far(i32 %x)
  ret i32 %r
}
define internal i32 @repeats(i32 %x, i32 %y) {
entry:
  %slot = alloca i32, i32 %x
  switch i32 %x, label %other [ i32 1, label %join i32 2, label %join ]
dead:
  %self = add i32 %self, 1
  br label %join
other:
  br label %join
join:
  %r = phi i32 [ %y, %entry ], [ %y, %entry ], [ %self, %dead ], [ %n, %join ], [ 7, %other ]
  %n = call i32 @far(i32 %r)
  %again = icmp eq i32 %n, 3
  br i1 %again, label %join, label %done
done:
  ret i32 %n
}
define internal i32 @spins() {
  br label %1
1:
  br label %1
}
define internal i32 @unwinds(i32 %x) personality ptr @personality {
  %r = invoke i32 @far(i32 %x) to label %fine unwind label %pad
fine:
  ret i32 %r
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}
define internal i32 @same(i32 %x) {
  ret i32 %x
}

define i32 @plain(i32 %x) {
  %1 = call i32 @repeats(i32 2, i32 %x)
  %2 = call i32 @unwinds(i32 %1)
  %3 = call i32 @spins()
  %4 = add i32 %2, %3
  ret i32 %4
}
define i32 @tail(i32 %x) {
  %r = musttail call i32 @unwinds(i32 %x)
  ret i32 %r
}
define i32 @addressed(i32 %x) {
  %1 = call i32 @repeats(i32 5, i32 %x)
  br label %2
2:
  ret i32 %1
}
; The handler retries, so its phi is the argument of the call that unwinds to it.
define i32 @retries(i32 %x) personality ptr @personality {
entry:
  %a = invoke i32 @forwards(i32 %x) to label %done unwind label %pad
pad:
  %try = phi i32 [ %x, %entry ], [ %next, %pad ], [ %try, %last ]
  %e = landingpad { ptr, i32 } catch ptr null
  %next = add i32 %try, 1
  %b = invoke i32 @unwinds(i32 %try) to label %last unwind label %pad
last:
  %c = invoke i32 @same(i32 %b) to label %done unwind label %pad
done:
  %r = phi i32 [ %a, %entry ], [ %c, %last ]
  ret i32 %r
}
