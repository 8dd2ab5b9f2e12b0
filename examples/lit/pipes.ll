; RUN: llvm-as < %s | opt -passes=loop-simplify | opt -passes=simple-loop-unswitch -S | FileCheck %s
; RUN: opt -passes=loop-simplify %s -o %t.bc
; RUN: opt -passes=simple-loop-unswitch -S %t.bc | FileCheck %s
; RUN: opt -loop-reduce -S < %s | FileCheck %s --check-prefix=LEGACY
; RUN: not opt -passes=no-such-pass %s 2>&1 | FileCheck %s --check-prefix=ERROR
; RUN: not --crash opt -passes=trigger-crash-module -disable-symbolication -disable-output %s
; The other ways in which tests run opt: on bitcode, in a pipe, on %t, with a legacy pass, and to see it fail.

; LEGACY: define void @poll(
; ERROR: unknown pass name 'no-such-pass'

declare i1 @busy() nounwind willreturn

; CHECK-LABEL: entry:
; CHECK-NEXT: br i1 %cancelled
define void @poll(i1 %cancelled) {
entry:
  br label %wait

wait:
  br i1 %cancelled, label %done, label %ask

ask:
  %again = call i1 @busy()
  br i1 %again, label %wait, label %done

done:
  ret void
}
