; One of each form that LLVM 22 reads, some in spellings that it never writes.
target datalayout = "e-p1:32:32-i64:64-A0"
module asm "nop"

%0 = type { i8 }
%list = type { i32, ptr, %"odd name" }
%"odd name" = type <{ i8, [2 x <2 x half>] }>
%hidden = type opaque
$group = comdat largest
@0 = private constant %0 { i8 -1 }
@"\01quoted\22" = internal thread_local(initialexec) unnamed_addr addrspace(1) global %list zeroinitializer, section "a;b", align 16, !note !0
@text = constant [4 x i8] c"a\\\0A\00", comdat($group)
@outside = external global %hidden
@wide = global i128 -170141183460469231731687303715884105728
@hex = global [2 x i16] [i16 u0xFFFF, i16 s0x7]
@floats = global { half, bfloat, float, double, x86_fp80, fp128 } { half 0xH3C00, bfloat 1.0, float 1.5e+00, double -0.0, x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000003FFF000000000000 }
@sum = global i64 add (i64 ptrtoint (ptr getelementptr inbounds nuw inrange(-1, 2) (i8, ptr @text, i64 1) to i64), i64 1)
@empty = global { {}, <{}>, [0 x i8] } { {} {}, <{}> <{}>, [0 x i8] [] }
@other = alias i8, getelementptr (i8, ptr @text, i64 2)
@same = internal alias void (), ptr @bare
@picked = ifunc void (), ptr @resolve
!0 = distinct !{!0, null, !"a\22b", i32 -1, !{i1 true}}
!named = !{!0}

define ptr @resolve() { ret ptr dso_local_equivalent @bare }
define void @bare() prefix { i32 } { i32 1 } { call void @bare() ret void }

define internal fastcc noundef range(i32 0, 9) i32 @arithmetic(i32, i32 signext %"7", <2 x float> %v, ptr align 4 captures(none)) "key"="value" align 8 gc "shadow-stack" {
  add nuw nsw i32 %0, %"7" /* takes the number 3 */
  %9 = or disjoint i32 %3, 1
  %c = icmp samesign ult i32 %9, 4
  %f = fcmp nnan ninf une <2 x float> %v, splat (float 2.0)
  %s = select fast <2 x i1> %f, <2 x float> %v, <2 x float> <float poison, float 1.0>
  %n = fneg nsz <2 x float> %s
  %e = extractelement <2 x float> %n, i8 0
  %i = insertelement <2 x float> undef, float %e, i64 1
  %w = shufflevector <2 x float> %i, <2 x float> %v, <3 x i32> <i32 0, i32 3, i32 poison>
  %d = fpext contract <3 x float> %w to <3 x double>
  %a = insertvalue { i32, [2 x i1] } poison, i1 %c, 1, 1
  %x = extractvalue { i32, [2 x i1] } %a, 1, 1, !note !{}
  %z = zext nneg i1 %x to i32
  %p = ptrtoaddr ptr %1 to i64
  %fr = freeze i32 %z
  ret i32 %fr
}

define void @memory(ptr %p, i32 %n, <2 x i64> %at, ...) {
  %a = alloca i32, i32 %n, align 4
  %b = alloca [2 x i8], align 1, addrspace(0)
  %l = load atomic volatile i32, ptr %p syncscope("agent") acquire, align 4
  store atomic i32 %l, ptr %a release, align 4
  %c = cmpxchg weak ptr %p, i32 0, i32 %l acq_rel monotonic, align 4
  %r = atomicrmw volatile add ptr %p, i32 1 seq_cst
  fence syncscope("singlethread") seq_cst
  %g = getelementptr nusw { i8, [4 x i32] }, ptr %p, <2 x i64> %at, i32 1, i64 2
  %v = va_arg ptr %p, <vscale x 2 x i64>
  musttail call void (ptr, i32, <2 x i64>, ...) @memory(ptr %p, i32 %n, <2 x i64> %at, ...)
  ret void
}

declare i32 @personality(...)
define i32 @control(i8 %k, ptr %f) personality ptr @personality {
entry:
  switch i8 %k, label %"two words" [ i8 0, label %1
                                     i8 -1, label %1 ], !prof !{!"branch_weights", i32 1, i32 2, i32 3}
1:
  %r = invoke i32 %f(ptr byval({ i8, i8 }) align 2 null) cold [ "deopt"(i8 %k, i1 true), "empty"() ] to label %asm unwind label %pad
"two words":
  indirectbr ptr blockaddress(@control, %asm), [label %asm]
asm:
  %m = phi i32 [ %r, %1 ], [ 0, %"two words" ]
  callbr void asm sideeffect "jmp $0", "!i"() to label %end [label %end2]
pad:
  %e = landingpad { ptr, i32 } cleanup catch ptr null filter [1 x ptr] [ptr @control]
  resume { ptr, i32 } %e
end:
  %t = notail call i32 @llvm.smax.i32(i32 %m, i32 0)
  %q = call double @llvm.experimental.constrained.sitofp.f64.i32(i32 %t, metadata !"round.dynamic", metadata !"fpexcept.ignore")
  ret i32 %t
end2:
  unreachable
}
