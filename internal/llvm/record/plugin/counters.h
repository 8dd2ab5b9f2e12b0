// Puts counters on the sites that weighbridge names, in a module that is about to become machine code.
// counters.c, which comes with the request, gives each thread the memory for them.
#pragma once

#include "channel.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace weighbridge {
using namespace llvm;

class Counters {
public:
  // receive reads a request: the runtime's bitcode, which is empty if nothing is to be counted, the directory
  // for the counts, their number, and the functions. Counters go to each entry and then to its sites' arms, in order.
  static void receive(Channel &Wire, Module &M) {
    std::string Runtime = Wire.text();
    if (Runtime.empty())
      return;
    std::string Directory = Wire.text();
    Counters C(M, Wire.number());
    if (!C.link(Runtime, Directory))
      return;
    for (uint64_t Functions = Wire.number(); Functions; --Functions) {
      Function *F = M.getFunction(Wire.text());
      if (!F)
        return;
      std::vector<Instruction *> Body, Sites;
      for (Instruction &I : instructions(*F))
        Body.push_back(&I);
      for (uint64_t Count = Wire.number(); Count; --Count)
        Sites.push_back(Body[Wire.number()]);
      C.instrument(*F, Sites);
    }
  }

private:
  Counters(Module &M, uint64_t Slots) : M(M), Word(Type::getInt64Ty(M.getContext())), Slots(Slots) {}

  bool link(StringRef Bitcode, StringRef Directory) {
    auto Parsed = parseBitcodeFile(MemoryBufferRef(Bitcode, "counters"), M.getContext());
    if (!Parsed)
      return consumeError(Parsed.takeError()), false;
    Module &Runtime = **Parsed;
    while (!Runtime.named_metadata_empty()) // its flags would fight the module's
      Runtime.eraseNamedMetadata(&*Runtime.named_metadata_begin());
    Runtime.setTargetTriple(M.getTargetTriple());
    Runtime.setDataLayout(M.getDataLayout());
    // One more counter takes the runs that are not to be counted.
    GlobalValue *Given[] = {
        define("__weighbridge_directory", ConstantDataArray::getString(M.getContext(), Directory), true),
        define("__weighbridge_slots", ConstantInt::get(Word, Slots + 1), true),
        define("__weighbridge_spare", Constant::getNullValue(ArrayType::get(Word, Slots + 1)), false),
    };
    if (Linker::linkModules(M, std::move(*Parsed)))
      return false;
    Mine = M.getNamedGlobal("__weighbridge_counters");
    Claim = M.getFunction("__weighbridge_claim");
    for (GlobalValue *GV : {Given[0], Given[1], Given[2], static_cast<GlobalValue *>(Mine), static_cast<GlobalValue *>(Claim)})
      GV->setLinkage(GlobalValue::InternalLinkage);
    return true;
  }

  GlobalVariable *define(StringRef Name, Constant *Value, bool IsConstant) {
    return new GlobalVariable(M, Value->getType(), IsConstant, GlobalValue::ExternalLinkage, Value, Name);
  }

  void instrument(Function &F, ArrayRef<Instruction *> Sites) {
    count(findCounters(F), Next++);
    for (Instruction *Site : Sites) {
      if (auto *Select = dyn_cast<SelectInst>(Site))
        countSelect(*Select);
      else if (isa<IndirectBrInst>(Site))
        countArrivals(*Site);
      else
        countEdges(*Site);
    }
  }

  // findCounters sets Base, and returns the first instruction that may use it.
  //
  //   %mine = load ptr, ptr @counters            ; thread-local
  //   br (%mine == null), label %claim, label %rest
  Instruction *findCounters(Function &F) {
    BasicBlock &Entry = F.getEntryBlock();
    Instruction *Rest = &*find_if(Entry, [](Instruction &I) { return !isFixedAlloca(I); });
    for (Instruction &I : make_early_inc_range(make_range(Rest->getIterator(), Entry.end())))
      if (isFixedAlloca(I))
        I.moveBefore(Entry, Rest->getIterator()); // they must stay in the entry block
    IRBuilder<> B(Rest);
    Value *Known = B.CreateLoad(Mine->getValueType(), Mine);
    MDNode *Once = MDBuilder(M.getContext()).createBranchWeights(1, 1 << 20);
    Instruction *First = SplitBlockAndInsertIfThen(B.CreateIsNull(Known), Rest, /*Unreachable=*/false, Once);
    CallInst *Claimed = IRBuilder<>(First).CreateCall(Claim);
    Claimed->setCallingConv(Claim->getCallingConv());
    PHINode *Either = IRBuilder<>(Rest).CreatePHI(Known->getType(), 2);
    Either->addIncoming(Known, &Entry);
    Either->addIncoming(Claimed, First->getParent());
    Base = Either;
    return Rest;
  }

  static bool isFixedAlloca(const Instruction &I) { return isa<AllocaInst>(I) && isa<ConstantInt>(I.getOperand(0)); }

  void count(Instruction *Before, uint64_t Slot) { count(Before, ConstantInt::get(Word, Slot)); }

  void count(Instruction *Before, Value *Slot) {
    IRBuilder<> B(Before);
    Value *Counter = B.CreateGEP(Word, Base, Slot);
    B.CreateStore(B.CreateAdd(B.CreateLoad(Word, Counter), B.getInt64(1)), Counter);
  }

  void countSelect(SelectInst &Select) {
    IRBuilder<> B(&Select);
    count(&Select, B.CreateSub(B.getInt64(Next + 1), B.CreateZExt(B.CreateFreeze(Select.getCondition()), Word)));
    Next += 2;
  }

  void countEdges(Instruction &Site) {
    for (unsigned Arm = 0; Arm < Site.getNumSuccessors(); ++Arm) {
      BasicBlock *To = Site.getSuccessor(Arm);
      if (!To->getSinglePredecessor()) {
        BasicBlock *Edge = BasicBlock::Create(M.getContext(), "", To->getParent(), To);
        IRBuilder<>(Edge).CreateBr(To);
        for (PHINode &Phi : To->phis())
          Phi.setIncomingBlock(Phi.getBasicBlockIndex(Site.getParent()), Edge);
        Site.setSuccessor(Arm, To = Edge);
      }
      count(&*To->getFirstInsertionPt(), Next++);
    }
  }

  // The edges of an indirectbr cannot be split, so a phi in each target says which counter is meant.
  void countArrivals(Instruction &Site) {
    SmallPtrSet<BasicBlock *, 32> Seen;
    for (unsigned Arm = 0; Arm < Site.getNumSuccessors(); ++Arm, ++Next) {
      BasicBlock *To = Site.getSuccessor(Arm);
      if (!Seen.insert(To).second)
        continue;
      if (To->getUniquePredecessor()) {
        count(&*To->getFirstInsertionPt(), Next);
        continue;
      }
      PHINode *Slot = IRBuilder<>(&To->front()).CreatePHI(Word, 2);
      for (BasicBlock *From : predecessors(To))
        Slot->addIncoming(ConstantInt::get(Word, From == Site.getParent() ? Next : Slots), From);
      count(&*To->getFirstInsertionPt(), Slot);
    }
  }

  Module &M;
  Type *Word;
  uint64_t Slots, Next = 0;
  GlobalVariable *Mine = nullptr;
  Function *Claim = nullptr;
  Value *Base = nullptr; // of the function in hand
};

} // namespace weighbridge
