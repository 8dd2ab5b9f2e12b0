// Marks that passes carry from an instruction to its copies and replacements.
//
// Every instruction gets an !annotation, which clones inherit and which has no
// meaning to the optimiser. Terminators and selects also need a debug location,
// because a pass that builds one in the stead of another passes on only that.
// The user's locations are never touched; a module without any gets ours.
// Calls get none: the inliner would then rewrite the callee's loop metadata.
#pragma once

#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

namespace weighbridge {
using namespace llvm;

// isChoice reports whether I is a site, or what a site may be folded to.
inline bool isChoice(const Instruction &I) { return isa<SelectInst>(I) || (I.isTerminator() && !isa<CallBase>(I)); }

class Tags {
public:
  explicit Tags(Module &M)
      : Context(M.getContext()) {
    if (M.getNamedMetadata("llvm.dbg.cu"))
      return;
    DIBuilder Builder(*new Module("weighbridge", Context)); // the context owns the module
    DIFile *File = Builder.createFile("weighbridge", "");
    Builder.createCompileUnit(dwarf::DW_LANG_C, File, "weighbridge", true, "", 0);
    Subprogram = Builder.createFunction(File, "weighbridge", "", File, Line,
                                        Builder.createSubroutineType(Builder.getOrCreateTypeArray({})), 1,
                                        DINode::FlagZero, DISubprogram::SPFlagDefinition);
    Builder.finalize();
  }

  MDNode *annotation(unsigned Id) {
    return MDTuple::get(Context, {MDString::get(Context, Mark), MDString::get(Context, std::to_string(Id))});
  }

  // location returns our location for Id, or null if the module has the user's.
  DILocation *location(unsigned Id) { return Subprogram ? DILocation::get(Context, Id + 1, 0, Subprogram) : nullptr; }

  bool hasUsersLocations() const { return !Subprogram; }

  static bool isOwn(const MDNode &Annotation) {
    auto *First = Annotation.getNumOperands() == 2 ? dyn_cast_or_null<MDString>(Annotation.getOperand(0)) : nullptr;
    return First && First->getString() == Mark;
  }

  static bool isOwn(const DILocation &Location) {
    auto *Scope = dyn_cast<DISubprogram>(Location.getRawScope());
    return Scope && Scope->getLine() == Line;
  }

  // put replaces I's tags. What the user put there stays, and a null tag is none.
  static void put(Instruction &I, MDNode *Annotation, DILocation *Location) {
    if (MDNode *Old = I.getMetadata(LLVMContext::MD_annotation); Old != Annotation && (!Old || isOwn(*Old)))
      I.setMetadata(LLVMContext::MD_annotation, Annotation);
    put(I, Location);
  }

  static void put(Instruction &I, DILocation *Location) {
    if (DILocation *Old = I.getDebugLoc().get(); Old != Location && (!Old || isOwn(*Old)))
      I.setDebugLoc(Location);
  }

  static void strip(Instruction &I) { put(I, nullptr, nullptr); }

  static void strip(Function &F) {
    for (BasicBlock &Block : F)
      for (Instruction &I : Block)
        strip(I);
  }

private:
  LLVMContext &Context;
  static constexpr StringLiteral Mark = "weighbridge";
  static constexpr unsigned Line = 0x7ffffff0; // of our subprogram, and of none in a real file

  DISubprogram *Subprogram = nullptr;
};

} // namespace weighbridge
