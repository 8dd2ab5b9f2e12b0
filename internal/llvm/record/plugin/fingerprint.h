// Cheap hashes that tell whether something has to be printed again. They mix
// addresses, since types, constants, attributes and metadata are uniqued.
#pragma once

#include "tags.h"

#include "llvm/ADT/Hashing.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"

namespace weighbridge {
using namespace llvm;

using Attachments = SmallVector<std::pair<unsigned, MDNode *>, 4>;

// forEachDebugRecord visits the metadata in the #dbg_ lines before I. Some of it may be null.
template <typename Visit> void forEachDebugRecord(const Instruction &I, Visit Part) {
#if LLVM_VERSION_MAJOR >= 19
  for (DbgRecord &Record : I.getDbgRecordRange()) {
    Part(Record.getDebugLoc().get());
    if (auto *Label = dyn_cast<DbgLabelRecord>(&Record)) {
      Part(Label->getRawLabel());
    } else if (auto *Variable = dyn_cast<DbgVariableRecord>(&Record)) {
      Part(Variable->getRawVariable()), Part(Variable->getRawExpression()), Part(Variable->getRawLocation());
      if (Variable->isDbgAssign())
        Part(Variable->getRawAssignID()), Part(Variable->getRawAddress()), Part(Variable->getRawAddressExpression());
    }
  }
#endif
}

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
      for (auto [Kind, Node] : Attached)
        P.mix(Kind, Node);
      P.mix(Object->getSection().data(), Object->getComdat());
    }
    if (auto *F = dyn_cast<Function>(&GV))
      P.mix(F->getAttributes().getRawPointer(), F->getAlign().valueOrOne().value());
    if (auto *Variable = dyn_cast<GlobalVariable>(&GV))
      P.mix(Variable->isConstant(), Variable->getAlign() ? Variable->getAlign()->value() : 0);
    return P.State;
  }

  // Everything in an instruction's text but the names of instructions, and its
  // annotation, which is usually a tag and is given to the caller instead.
  static uint64_t of(const Instruction &I, const MDNode *&Annotation) {
    Annotation = nullptr;
    Fingerprint P;
    P.mixInstruction(I);
    if (const DILocation *Location = I.getDebugLoc().get(); Location && !Tags::isOwn(*Location))
      P.mix(Location);
    if (I.hasMetadataOtherThanDebugLoc()) {
      Attachments Attached;
      I.getAllMetadataOtherThanDebugLoc(Attached);
      for (auto [Kind, Node] : Attached)
        if (Kind == LLVMContext::MD_annotation)
          Annotation = Node;
        else
          P.mix(Kind, Node);
    }
    forEachDebugRecord(I, [&](const Metadata *Part) { P.mixMetadata(Part); });
    return P.State;
  }

  static uint64_t ofName(const Value &V) { return V.hasName() ? size_t(hash_value(V.getName())) : 1; }

  static uint64_t ofBody(const Function &F) {
    Fingerprint P;
    const MDNode *Annotation;
    for (const BasicBlock &Block : F) {
      P.mixLocal(&Block);
      for (const Instruction &I : Block)
        P.mix(of(I, Annotation), ofName(I));
    }
    return P.State;
  }

  // The weights and the shape of the graph: enough to notice a pass that edits
  // a profile and reports that it changed nothing.
  static uint64_t ofProfile(const Function &F) {
    Fingerprint P;
    for (const BasicBlock &Block : F)
      for (const Instruction &I : Block)
        P.mixProfile(I);
    return P.State;
  }

  static uint64_t ofNamed(const NamedMDNode &Named) {
    Fingerprint P;
    for (const MDNode *Node : Named.operands())
      P.mix(Node);
    return P.State;
  }

  template <typename... Words> void mix(Words... All) {
    ((State = (State ^ (uint64_t)All) * 0x9e3779b97f4a7c15, State ^= State >> 32), ...);
  }

  void mixLocal(const Value *V) { mix(V, ofName(*V)); }

  void mixProfile(const Instruction &I) {
    mix(uint64_t(&I) + I.getRawSubclassOptionalData(), ownBits(I));
    if (I.isTerminator() || isa<SelectInst>(I)) {
      mix(I.getMetadata(LLVMContext::MD_prof));
      for (const Use &Operand : I.operands())
        mix(Operand.get());
    }
  }

  uint64_t value() const { return State; }

private:
  // The bits in which a value keeps its predicate, alignment, calling convention and the like.
  static unsigned ownBits(const Value &V) {
    struct Access : Value {
      using Value::getSubclassDataFromValue;
    };
    return (V.*&Access::getSubclassDataFromValue)();
  }

  void mixValue(const Value *V) {
    mix(V);
    if (V && !isa<Instruction>(V) && !isa<ConstantData>(V) && !isa<GlobalValue>(V))
      mixParts(V);
  }

  void mixParts(const Value *V) {
    if (auto *Wrapped = dyn_cast<MetadataAsValue>(V)) {
      mixMetadata(Wrapped->getMetadata());
    } else if (auto *C = dyn_cast<Constant>(V)) {
      // It is edited in place when a global in it is replaced.
      mix(C->getType(), C->getRawSubclassOptionalData(), ownBits(*C));
      if (auto *Address = dyn_cast<GEPOperator>(C))
        mix(Address->getSourceElementType());
      for (const Use &Operand : C->operands())
        mixValue(Operand);
    } else {
      mixLocal(V);
    }
  }

  void mixMetadata(const Metadata *MD) {
    mix(MD);
    if (auto *Wrapped = dyn_cast_or_null<ValueAsMetadata>(MD)) {
      mixLocal(Wrapped->getValue());
      mixValue(Wrapped->getValue());
    } else if (auto *List = dyn_cast_or_null<DIArgList>(MD)) {
      for (const ValueAsMetadata *Argument : List->getArgs())
        mixMetadata(Argument);
    }
  }

  void mixInstruction(const Instruction &I) {
    mix(&I, I.getType(), I.getOpcode(), I.getRawSubclassOptionalData(), ownBits(I));
#if LLVM_VERSION_MAJOR > 22
    if (isa<FPMathOperator>(I)) // trunk may keep these elsewhere
      mix(I.hasAllowReassoc(), I.hasNoNaNs(), I.hasNoInfs(), I.hasNoSignedZeros(), I.hasAllowReciprocal(),
          I.hasAllowContract(), I.hasApproxFunc());
#endif
    for (const Use &Operand : I.operands()) {
      mixValue(Operand);
      if (Operand.get()) // type-promotion changes a value's type in place
        mix(Operand->getType());
    }
    if (auto *Call = dyn_cast<CallBase>(&I)) {
      mix(Call->getAttributes().getRawPointer(), Call->getFunctionType());
    } else if (auto *Phi = dyn_cast<PHINode>(&I)) {
      for (const BasicBlock *From : Phi->blocks())
        mixLocal(From);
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
