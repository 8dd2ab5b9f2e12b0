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

  // receive reads one reply and applies it. For each function it holds the
  // places (0 is the entry, then the instructions) with their new !prof.
  void receive(Channel &Wire, Mirror &Copy) {
    for (uint64_t Functions = Wire.number(); Functions; --Functions) {
      Function *F = Copy.functionNamed(Wire.text());
      bool Shown = F && !Copy.isHidden(*F);
      std::vector<Instruction *> Body;
      if (Shown)
        for (Instruction &I : instructions(*F))
          Body.push_back(&I);
      for (uint64_t Sites = Wire.number(); Sites; --Sites) {
        uint64_t Place = Wire.number();
        MDNode *Claim = readClaim(Wire, Copy.context());
        if (F && Place == 0)
          F->setMetadata(LLVMContext::MD_prof, Claim);
        else if (Shown && Place <= Body.size())
          Body[Place - 1]->setMetadata(LLVMContext::MD_prof, Claim);
      }
      if (F) {
        Copy.look(*F, Look::Text);
        Stale.emplace_back(F);
      }
    }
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
