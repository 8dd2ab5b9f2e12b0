source_language = "invented"
module asm(target_features: "+a", target_cpu: "b")
    "first"
    "second"

@nans = global [4 x float] [float +inf, float +qnan, float -nan(0x1), float f0x3F800000]
@exact = global double 0x1.fp13
@nulls = global <2 x ptr> splat (ptr null)
@signed = global ptr sealed (ptr @exact, i32 2)

define newcc b8 @f(ptr novel(1, 2) %p, f8e4m3 %small) denormal_fpenv(ieee|preservesign) {
entry:
  %byte = load b8, ptr %p, align 1, !unheard !0
  %sum = add saturating i32 1, 2
  %old = atomicrmw elementwise fadd ptr %p, <2 x float> zeroinitializer monotonic, align 8
  %new = reverse bitwise i32 %sum, !unheard !0
  %twice = fadd f8e4m3 %small, %small
  %c = icmp eq i32 %new, 0
  fork i1 %c, label %left, label %right

left:
    #dbg_novel(i32 %sum, !0)
  ret b8 %byte

right:
  ret b8 0
}

!0 = !DINovel(flags: A | B, size: 3)
