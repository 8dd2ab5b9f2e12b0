package rule

// The rules. The table says what each means.
const (
	Flow Set = 1 << iota
	ConstantCondition
	ImpliedCondition
	Unreachable
	ConstantTripCount
	InvariantLoop
	InvariantExit
	CountedReturn

	LibraryReturns
	CalleeReturns
	CallsReturn
	DispensableCall

	GuessedOrigins
	UnchangedFlow
	SameCondition
	SameSuccessors
	SamePredicate
	SameCases
	SameOperands
	SameValue
	EffectOrder
	StoreOrder
	ReshapedLoop

	HoistedTest
	MergedTest
	RepeatedTest
	WidenedCondition
	ChangedExit
	InterchangedLoops

	SameCalls
	InlinedCall
	VanishedCall
	TailCall
	MergedCalls
	CallBalance
	RedirectedCall
	MergedFunction
	SplitCoroutine
	SameValues
	ProfiledValue

	GlobalStores
	GlobalFlow

	CopiesAddUp
)

const proved, assumed = true, false

var table = []Rule{
	{Flow, "flow", proved, "What enters a block or a loop leaves it, unless one of its calls does not return, or returns twice as `setjmp`, `fork` and a suspension do.", `
  br i1 %c, label %a, label %b      ; 30:70
a:
  br i1 %d, label %x, label %y      ; runs 30 times`},
	{ConstantCondition, "constant-condition", proved, "A site whose condition is a constant takes one arm.", `
  br i1 true, label %a, label %b    ; never goes to %b`},
	{ImpliedCondition, "implied-condition", proved, "The phis, arguments and decisions on a path can settle a later condition.", `
  %small = icmp ult i32 %x, 5
  br i1 %small, label %a, label %b
a:
  %fits = icmp ult i32 %x, 9        ; true`},
	{Unreachable, "unreachable", proved, "No run takes a path that must reach `unreachable`.", `
  br i1 %c, label %a, label %b      ; never goes to %b
b:
  unreachable`},
	{ConstantTripCount, "constant-trip-count", proved, "A test of a counter that runs from a constant to a constant ends its loop on a known trip.", `
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 4
  br i1 %more, label %loop, label %exit    ; 3:1`},
	{InvariantLoop, "invariant-loop", proved, "In a run that ends, a loop whose conditions never change makes one trip.", `
loop:
  br i1 %argument, label %loop, label %exit    ; never goes to %loop`},
	{InvariantExit, "invariant-exit", proved, "A test that every trip makes, and whose condition never changes, ends a counted loop on the first trip or never.", `
  br i1 %more, label %latch, label %exit       ; 3:1 for the entries that %flag lets go on,
latch:
  br i1 %flag, label %loop, label %exit        ; and 1:0 for the others`},
	{CountedReturn, "counted-return", proved, "A call returned if the site after it ran as often as its block was entered.", `
a:                                  ; entered 30 times
  call void @unknown()
  br i1 %d, label %x, label %y      ; 10:20`},

	{LibraryReturns, "library-returns", assumed, "An intrinsic, or a well-known function of the C library, returns unless it is `noreturn`.", `
  call i32 @puts(ptr %s)            ; returns, although not marked willreturn`},
	{CalleeReturns, "callee-returns", assumed, "A definition that always returned in the pipeline's input still does.", `
  call void @helper()               ; no call that @helper made could fail`},
	{CallsReturn, "calls-return", assumed, "In a profile that shows no call failing, a call returns unless it is `noreturn` or an `invoke`.", `
  call void @unknown()              ; returns`},
	{DispensableCall, "dispensable-call", assumed, "A call that only reads, only writes, or writes only to its arguments or `errno` returns, and may be moved or dropped.", `
  %n = call i32 @length(ptr %s) memory(read)`},

	{GuessedOrigins, "guessed-origins", assumed, "Where the optimiser gives no origins, names and structure do, if they describe a single rewrite.", `
- %c = icmp slt i32 %x, %n
+ %c = icmp sgt i32 %n, %x          ; taken for the old %c`},
	{UnchangedFlow, "unchanged-flow", assumed, "A function that keeps its blocks, edges, decisions and calls keeps its counts.", `
- %y = mul i32 %x, 2
+ %y = shl i32 %x, 1
  br i1 %c, label %a, label %b      ; as before`},
	{SameCondition, "same-condition", assumed, "A site decides as its origin did if their conditions are written alike, or as opposites.", `
- %c = icmp ult i32 %x, 5
- br i1 %c, label %a, label %b      ; 30:70
+ %c = icmp uge i32 %x, 5
+ br i1 %c, label %b, label %a      ; 70:30`},
	{SameSuccessors, "same-successors", assumed, "A branch whose arms lead where its origin's did goes where that went.", `
- br i1 %old, label %a, label %b    ; 30:70
+ br i1 %new, label %a, label %b    ; 30:70`},
	{SamePredicate, "same-predicate", assumed, "A comparison that keeps its predicate gives what it gave, although its operands were replaced.", `
- %c = icmp ult i32 %x, 5
+ %c = icmp ult i32 %y, 5
  %v = select i1 %c, i32 1, i32 2   ; as before`},
	{SameCases, "same-cases", assumed, "A switch or indirect branch that keeps its cases or targets takes the arm that it took.", `
- switch i32 %x, label %d [ i32 1, label %a ]
+ switch i32 %y, label %d [ i32 1, label %a ]`},
	{SameOperands, "same-operands", assumed, "A select that keeps its two values picks the one that it picked, although it tests something else, unless that can tell when the values are equal.", `
- %v = select i1 %old, i32 %x, i32 %y    ; 30:70
+ %v = select i1 %new, i32 %y, i32 %x    ; 70:30`},
	{SameValue, "same-value", assumed, "A load, call or phi gives what the like run of its origin gave.", `
  %c = load i1, ptr %p
- br i1 %c, label %a, label %b           ; 30:70
+ %v = select i1 %c, i32 1, i32 2        ; 30:70`},
	{EffectOrder, "effect-order", assumed, "Volatile accesses and calls with side effects match their origins one for one, in order.", `
- br i1 %old, label %a, label %b    ; 30:70
+ switch i32 %new, label %b [ i32 0, label %a ]    ; 70:30
a:
  store volatile i32 1, ptr %p`},
	{StoreOrder, "store-order", assumed, "So do other stores, and inlined dispensable calls, unless the step made, deleted or moved one of their kind.", `
- br i1 %old, label %a, label %b    ; 30:70
+ switch i32 %new, label %b [ i32 0, label %a ]    ; 70:30
a:
  store i32 1, ptr %p`},
	{ReshapedLoop, "reshaped-loop", assumed, "In a loop that was copied, rotated or given another start or stride, a site and its origin are on one trip if they test the same values or nothing ran twice since the sides met.", `
header:
- br i1 %more, label %body, label %exit    ; 90:10
+ br i1 %more0, label %body, label %exit   ; the guard, and
body:
+ br i1 %more1, label %body, label %exit   ; the latch: 90:10 together`},

	{HoistedTest, "hoisted-test", assumed, "An invariant test that left its loop does not run in step with its origin.", `
+ br i1 %flag, label %loop.a, label %loop.b    ; once for each entry
loop:
- br i1 %flag, label %a, label %b              ; once for each trip`},
	{MergedTest, "merged-test", assumed, "A terminator may do the work of a deleted one too, if both led to the same blocks or hung from one deleted decision.", `
- br i1 %c, label %next, label %no
next:
- br i1 %d, label %yes, label %no
+ br i1 %c.and.d, label %yes, label %no    ; not matched with the one on %d alone`},
	{RepeatedTest, "repeated-test", assumed, "A copy may be a new test if it tests the very value that its origin still tests, or runs ahead of another decision.", `
+ br i1 %c, label %x, label %y      ; a copy by its origin, but tied only by %c
x:
  br i1 %c, label %a, label %b`},
	{WidenedCondition, "widened-condition", assumed, "A branch that tests all that it did and more does not decide as it did.", `
- br i1 %c, label %a, label %b
+ %both = and i1 %c, %d
+ br i1 %both, label %a, label %b`},
	{ChangedExit, "changed-exit", assumed, "A loop's exit with another limit may end the loop on another trip.", `
- %more = icmp ult i32 %next, %n
+ %more = icmp ult i32 %next, %half
  br i1 %more, label %loop, label %exit`},
	{InterchangedLoops, "interchanged-loops", assumed, "Where a loop is now inside one that it enclosed, only flow bounds the function.", `
- br i1 %more.j, label %inner, label %latch
+ br i1 %more.j, label %outer, label %exit`},

	{SameCalls, "same-calls", assumed, "A function is called as often as before, and with the same arguments, but for the calls that the step is seen to change.", `
define void @f(i32 %x) {            ; entered 100 times before the step, and after it`},
	{InlinedCall, "inlined-call", assumed, "The runs of an inlined body are taken from the callee's.", `
- call void @g(i1 true)             ; 30 of @g's 100 calls
+ store volatile i32 1, ptr %p      ; from @g, which keeps 70`},
	{VanishedCall, "vanished-call", assumed, "A call that left no trace was dead or was folded away, and its runs are taken from the callee's.", `
- call i32 @g(i1 true)              ; 30 of @g's 100 calls; @g keeps 70`},
	{TailCall, "tail-call", assumed, "A vanished tail call of a function that now starts with a new loop became a jump to that loop.", `
- call void @f(i32 %less)           ; 90 of @f's 100 calls
- ret void
+ br label %start                   ; @f keeps 10`},
	{MergedCalls, "merged-calls", assumed, "A call with side effects that moved, while others of its callee vanished, runs as often as they all did.", `
a:
- call void @g()                    ; 30 times
b:
- call void @g()                    ; 70 times
join:
+ call void @g()                    ; 100 times`},
	{CallBalance, "call-balance", assumed, "A function's runs change only by the calls that may have been lost or gained, through pointers and constructor lists too.", `
+ %n = call i32 @g()                ; 100 times: @g gains 100 entries`},
	{RedirectedCall, "redirected-call", assumed, "A call that now goes to another definition takes its runs along, and one that is now direct went there already.", `
- call void @g(i32 7)
+ call void @g.specialized(i32 7)`},
	{MergedFunction, "merged-function", assumed, "A function that was deleted or became a thunk hands its runs to one that has its code.", `
define void @g(i1 %c) {
- br i1 %c, label %a, label %b      ; as in @f
+ tail call void @f(i1 %c)`},
	{SplitCoroutine, "split-coroutine", assumed, "The parts of a coroutine make its calls, and are entered as often as its suspensions were resumed or destroyed.", `
- switch i8 %suspend, label %leave [ i8 0, label %a  i8 1, label %b ]    ; 10:9:1
+ define void @f.resume(ptr %frame) {                                    ; entered 9 times`},
	{SameValues, "same-values", assumed, "Each run of a call is one of its origin, or of a like call that vanished, with the same target, size or edge.", `
- call void %p()                    ; @f 30 times
- call void %q()                    ; @g 70 times
+ call void %either()               ; @f 30 times and @g 70`},
	{ProfiledValue, "profiled-value", assumed, "A new test of a call's target or length that leads to a copy for that value takes the runs which the call had with it.", `
+ %is = icmp eq ptr %p, @f
+ br i1 %is, label %direct, label %rest    ; 30 times to %direct
rest:
  call void %p()                           ; @f 30 times before the step`},

	{GlobalStores, "global-stores", assumed, "A load of an internal global that the step changed sees only what the stores on the edges that ran can leave there.", `
  store i1 true, ptr @g
  %c = load i1, ptr @g
  %v = select i1 %c, i32 4, i32 0   ; always 4`},
	{GlobalFlow, "global-flow", assumed, "Runs keep the value of such a global from store to store, so flow holds for each value apart.", `
  %seen = load i1, ptr @g           ; false on the first of 100 calls
  %v = select i1 %seen, i32 4, i32 0    ; 99:1
  store i1 true, ptr @g`},

	{CopiesAddUp, "copies-add-up", assumed, "The copies of a block together run as often as it did. It bounds only their total, and only where executions bear it out.", `
loop:
  store i32 %v, ptr %p              ; 1000 times before the step
+ store i32 %v.1, ptr %p.1          ; and both together after it`},
}
