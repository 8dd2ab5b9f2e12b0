// Writes the claims that weighbridge sends into the running pipeline.
#pragma once

#include "mirror.h"

#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/IR/PassManager.h"

namespace weighbridge {
using namespace llvm;

class Feed {
public:
  FunctionAnalysisManager *Analyses = nullptr;

  // receive reads the reply to a step and applies it.
  void receive(Channel &Wire, Mirror &Copy) {
    for (uint64_t Functions = Wire.number(); Functions; --Functions) {
      Function *F = Copy.functionNamed(Wire.text());
      setClaims(Wire, Copy.context(), F, /*Shown=*/F && !Copy.isHidden(*F));
      if (F) {
        Copy.look(*F, Look::Text);
        Stale.emplace_back(F);
      }
    }
  }

  // receiveLast does so for the end of the pipeline, and reports whether there was any claim.
  static bool receiveLast(Channel &Wire, Module &M) {
    uint64_t Functions = Wire.number();
    for (uint64_t I = 0; I < Functions; ++I) {
      Function *F = M.getFunction(Wire.text());
      setClaims(Wire, M.getContext(), F, /*Shown=*/F);
    }
    return Functions;
  }

  // forgetFrequencies drops what was computed from the old weights. Loop passes
  // hold on to those results, so it must wait until their adaptor has ended.
  void forgetFrequencies() {
    if (Stale.empty())
      return;
    PreservedAnalyses Rest = PreservedAnalyses::all();
    Rest.abandon<BranchProbabilityAnalysis>();
    Rest.abandon<BlockFrequencyAnalysis>();
    for (WeakVH &F : std::exchange(Stale, {}))
      if (F)
        Analyses->invalidate(*cast<Function>(F), Rest);
  }

private:
  // A function's part of a reply holds places (0 is the entry, then the instructions) with their new !prof.
  static void setClaims(Channel &Wire, LLVMContext &Context, Function *F, bool Shown) {
    std::vector<Instruction *> Body;
    if (Shown)
      for (Instruction &I : instructions(*F))
        Body.push_back(&I);
    for (uint64_t Sites = Wire.number(); Sites; --Sites) {
      uint64_t Place = Wire.number();
      MDNode *Claim = readClaim(Wire, Context);
      if (F && Place == 0)
        F->setMetadata(LLVMContext::MD_prof, Claim);
      else if (Shown && Place <= Body.size())
        Body[Place - 1]->setMetadata(LLVMContext::MD_prof, Claim);
    }
  }

  // A claim is a list of operands, each a width and a number, or 0 and a string. An empty list is no claim.
  static MDNode *readClaim(Channel &Wire, LLVMContext &Context) {
    SmallVector<Metadata *, 4> Operands;
    for (uint64_t Count = Wire.number(); Count; --Count) {
      if (uint64_t Bits = Wire.number())
        Operands.push_back(ConstantAsMetadata::get(ConstantInt::get(IntegerType::get(Context, Bits), Wire.number())));
      else
        Operands.push_back(MDString::get(Context, Wire.text()));
    }
    return Operands.empty() ? nullptr : MDTuple::get(Context, Operands);
  }

  std::vector<WeakVH> Stale;
};

} // namespace weighbridge
