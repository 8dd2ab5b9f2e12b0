// Cheap hashes that tell whether something has to be printed again. They mix
// addresses, since types, constants, attributes and metadata are uniqued.
#pragma once

#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

namespace weighbridge {
using namespace llvm;

using Attachments = SmallVector<std::pair<unsigned, MDNode *>, 4>;

class Fingerprint {
public:
  // Everything about a symbol but a function's body.
  static uint64_t ofHeader(const GlobalValue &GV) {
    Fingerprint P;
    P.mix(GV.getValueType(), GV.getLinkage(), GV.getVisibility(), GV.getUnnamedAddr(), GV.isDSOLocal(),
          GV.getThreadLocalMode(), GV.getDLLStorageClass(), GV.isDeclaration(), ownBits(GV));
    for (const Use &Operand : GV.operands())
      P.mixValue(Operand);
    if (auto *Object = dyn_cast<GlobalObject>(&GV)) {
      Attachments Attached;
      Object->getAllMetadata(Attached);
      P.mixAttachments(Attached);
      P.mix(Object->getSection().data(), Object->getComdat());
    }
    if (auto *F = dyn_cast<Function>(&GV))
      P.mix(F->getAttributes().getRawPointer(), F->getAlign().valueOrOne().value());
    if (auto *Variable = dyn_cast<GlobalVariable>(&GV))
      P.mix(Variable->isConstant(), Variable->getAlign() ? Variable->getAlign()->value() : 0);
    return P.State;
  }

  static uint64_t ofBody(const Function &F) {
    Fingerprint P;
    Attachments Attached;
    for (const BasicBlock &Block : F) {
      P.mix(&Block, Block.hasName());
      for (const Instruction &I : Block) {
        P.mixInstruction(I);
        I.getAllMetadata(Attached);
        P.mixAttachments(Attached);
      }
    }
    return P.State;
  }

  // The weights and the shape of the graph: enough to notice a pass that edits
  // a profile and reports that it changed nothing.
  static uint64_t ofProfile(const Function &F) {
    Fingerprint P;
    P.mix(F.getMetadata(LLVMContext::MD_prof));
    for (const BasicBlock &Block : F)
      for (const Instruction &I : Block) {
        P.mix(&I, I.getRawSubclassOptionalData(), ownBits(I));
        if (I.isTerminator() || isa<SelectInst>(I)) {
          P.mix(I.getMetadata(LLVMContext::MD_prof));
          for (const Use &Operand : I.operands())
            P.mix(Operand.get());
        }
      }
    return P.State;
  }

  static uint64_t ofNamed(const NamedMDNode &Named) {
    Fingerprint P;
    for (const MDNode *Node : Named.operands())
      P.mix(Node);
    return P.State;
  }

private:
  // The bits in which a value keeps its predicate, alignment, calling convention and the like.
  static unsigned ownBits(const Value &V) {
    struct Access : Value {
      using Value::getSubclassDataFromValue;
    };
    return (V.*&Access::getSubclassDataFromValue)();
  }

  template <typename... Words> void mix(Words... All) {
    ((State = (State ^ (uint64_t)All) * 0x9e3779b97f4a7c15, State ^= State >> 32), ...);
  }

  // A constant with operands is edited in place when a global in it is replaced.
  void mixValue(const Value *V) {
    mix(V);
    if (V && (isa<ConstantExpr>(V) || isa<ConstantAggregate>(V)))
      for (const Use &Operand : cast<User>(V)->operands())
        mixValue(Operand);
  }

  void mixAttachments(const Attachments &Attached) {
    for (auto [Kind, Node] : Attached)
      if (Kind != LLVMContext::MD_annotation) // lineage tags come and go
        mix(Kind, Node);
  }

  void mixInstruction(const Instruction &I) {
    mix(&I, I.getType(), I.getOpcode(), I.getRawSubclassOptionalData(), ownBits(I), I.hasName());
    for (const Use &Operand : I.operands())
      mixValue(Operand);
    if (auto *Call = dyn_cast<CallBase>(&I)) {
      mix(Call->getAttributes().getRawPointer(), Call->getFunctionType());
    } else if (auto *Phi = dyn_cast<PHINode>(&I)) {
      for (const BasicBlock *From : Phi->blocks())
        mix(From);
    } else if (auto *Switch = dyn_cast<SwitchInst>(&I)) {
      for (auto Case : Switch->cases())
        mix(Case.getCaseValue());
    } else if (auto *Address = dyn_cast<GetElementPtrInst>(&I)) {
      mix(Address->getSourceElementType());
    } else if (auto *Alloca = dyn_cast<AllocaInst>(&I)) {
      mix(Alloca->getAllocatedType());
    } else if (auto *Shuffle = dyn_cast<ShuffleVectorInst>(&I)) {
      mix(Shuffle->getShuffleMaskForBitcode());
    }
  }

  uint64_t State = 1;
};

} // namespace weighbridge
