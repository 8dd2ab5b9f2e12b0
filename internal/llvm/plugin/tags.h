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
      : Context(M.getContext()), Mark(MDString::get(Context, "weighbridge")) {
    if (M.getNamedMetadata("llvm.dbg.cu"))
      return;
    DIBuilder Builder(*new Module("weighbridge", Context)); // the context owns the module
    DIFile *File = Builder.createFile("weighbridge", "");
    Builder.createCompileUnit(dwarf::DW_LANG_C, File, "weighbridge", true, "", 0);
    Subprogram = Builder.createFunction(File, "weighbridge", "", File, 1,
                                        Builder.createSubroutineType(Builder.getOrCreateTypeArray({})), 1,
                                        DINode::FlagZero, DISubprogram::SPFlagDefinition);
    Builder.finalize();
  }

  MDNode *annotation(unsigned Id) { return MDTuple::get(Context, {Mark, MDString::get(Context, std::to_string(Id))}); }

  // location returns our location for Id, or null if the module has the user's.
  DILocation *location(unsigned Id) { return Subprogram ? DILocation::get(Context, Id + 1, 0, Subprogram) : nullptr; }

  void put(Instruction &I, MDNode *Annotation, DILocation *Location) {
    if (!I.getMetadata(LLVMContext::MD_annotation))
      I.setMetadata(LLVMContext::MD_annotation, Annotation);
    if (Location && !I.getDebugLoc())
      I.setDebugLoc(Location);
  }

  // annotationOf returns our annotation on I, or null.
  MDNode *annotationOf(const Instruction &I) const {
    MDNode *Node = I.getMetadata(LLVMContext::MD_annotation);
    return Node && Node->getNumOperands() && Node->getOperand(0) == Mark ? Node : nullptr;
  }

  void strip(Instruction &I) const {
    if (annotationOf(I))
      I.setMetadata(LLVMContext::MD_annotation, nullptr);
    if (const DILocation *Location = I.getDebugLoc().get(); Location && Location->getRawScope() == Subprogram)
      I.setDebugLoc(DebugLoc());
  }

  void strip(Function &F) const {
    for (BasicBlock &Block : F)
      for (Instruction &I : Block)
        strip(I);
  }

private:
  LLVMContext &Context;
  MDString *Mark;
  DISubprogram *Subprogram = nullptr;
};

} // namespace weighbridge
