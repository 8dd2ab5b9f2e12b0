// The types, attribute groups, comdats and metadata that printed text relies
// on. Each is written once, under a name or number that lasts for the whole run.
#pragma once

#include "fingerprint.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/raw_ostream.h"

namespace weighbridge {
using namespace llvm;

// Uses is what one entity's text refers to.
struct Uses {
  SmallSetVector<GlobalValue *, 16> Symbols;
  size_t Direct = 0;               // the other symbols are reached through metadata nodes
  SmallVector<unsigned, 16> Groups; // attribute groups, in the order of the text
  SmallVector<const MDNode *, 16> NewNodes;
  Function *Labelled = nullptr; // one whose blocks it takes the address of
};

class Scope {
public:
  explicit Scope(Module &M) : M(M), Slots(&M) {
    Slots.setProcessHook([this](AbstractSlotTrackerStorage *S, const Module *, auto...) { Storage = S; });
    // The tracker numbers the module, and calls the hook, when it is first asked for a slot.
    std::string Ignored;
    raw_string_ostream Out(Ignored);
    MDTuple::get(M.getContext(), {})->printAsOperand(Out, Slots, &M);
  }

  ModuleSlotTracker &slots() { return Slots; }

  // take returns the definitions written since it was last called.
  std::string take() { return std::exchange(Text, {}); }

  Uses collect(GlobalValue &GV) {
    addType(GV.getValueType());
    for (Use &Operand : GV.operands())
      addValue(Operand);
    if (auto *Object = dyn_cast<GlobalObject>(&GV)) {
      Attachments Attached;
      Object->getAllMetadata(Attached);
      addAttachments(Attached);
      if (const Comdat *C = Object->getComdat(); C && Comdats.insert(C->getName()).second)
        C->print(Out);
    }
    if (auto *Variable = dyn_cast<GlobalVariable>(&GV))
      addGroup(Variable->getAttributes());
    if (auto *F = dyn_cast<Function>(&GV))
      addAttributes(F->getAttributes());
    return finish();
  }

  Uses collect(Instruction &I) {
    addInstruction(I);
    return finish();
  }

  Uses collect(NamedMDNode &Named) {
    for (MDNode *Node : Named.operands())
      addMetadata(Node);
    return finish();
  }

  // define writes the nodes that are new in U. Its symbols must have names by now.
  void define(const Uses &U) {
    for (const MDNode *Node : U.NewNodes) {
      size_t Begin = Text.size();
      Node->print(Out, Slots, &M);
      Out << '\n';
      if (Text[Begin] != '!' || !isDigit(Text[Begin + 1]))
        Text.resize(Begin); // it has no number, and is printed where it is used
    }
  }

  // Types without a name go by their place in the module, which shifts. They
  // bear a name of ours except while opt itself prints the module.
  void lendTypeNames(bool Lend) {
    for (auto &[Struct, Name] : LentNames)
      Struct->setName(Lend ? StringRef(Name) : StringRef());
  }

private:
  Uses finish() {
    Found.Direct = Found.Symbols.size();
    for (size_t I = 0; I < Found.NewNodes.size(); ++I) {
      const MDNode *Node = Found.NewNodes[I];
      if (Storage)
        Storage->createMetadataSlot(Node);
      for (const MDOperand &Operand : Node->operands())
        addMetadata(Operand);
    }
    Visited.clear();
    return std::exchange(Found, {});
  }

  void addInstruction(Instruction &I) {
    addType(I.getType());
    for (Use &Operand : I.operands())
      addValue(Operand);
    if (auto *Call = dyn_cast<CallBase>(&I)) {
      addType(Call->getFunctionType());
      addAttributes(Call->getAttributes());
    } else if (auto *Address = dyn_cast<GetElementPtrInst>(&I)) {
      addType(Address->getSourceElementType());
    } else if (auto *Alloca = dyn_cast<AllocaInst>(&I)) {
      addType(Alloca->getAllocatedType());
    }
    if (I.hasMetadata()) {
      Attachments Attached;
      I.getAllMetadata(Attached);
      addAttachments(Attached);
    }
    forEachDebugRecord(I, [&](Metadata *Part) { addMetadata(Part); });
  }

  void addValue(Value *V) {
    if (!V || isa<Instruction>(V) || isa<BasicBlock>(V) || isa<Argument>(V) || isa<ConstantInt>(V))
      return;
    if (auto *GV = dyn_cast<GlobalValue>(V)) {
      Found.Symbols.insert(GV);
      return;
    }
    if (auto *Wrapped = dyn_cast<MetadataAsValue>(V))
      return addMetadata(Wrapped->getMetadata());
    addType(V->getType());
    auto *C = dyn_cast<Constant>(V);
    if (!C || !Visited.insert(C).second)
      return;
    if (auto *Address = dyn_cast<GEPOperator>(C))
      addType(Address->getSourceElementType());
    if (auto *Label = dyn_cast<BlockAddress>(C))
      addValue(Found.Labelled = Label->getFunction());
    for (Use &Operand : C->operands())
      addValue(Operand);
  }

  void addAttachments(const Attachments &Attached) {
    for (const auto &Attachment : Attached)
      addMetadata(Attachment.second);
  }

  void addMetadata(Metadata *MD) {
    if (!MD)
      return;
    if (auto *Wrapped = dyn_cast<ValueAsMetadata>(MD)) {
      addValue(Wrapped->getValue());
    } else if (auto *List = dyn_cast<DIArgList>(MD)) {
      for (ValueAsMetadata *Argument : List->getArgs())
        addMetadata(Argument);
    } else if (auto *Node = dyn_cast<MDNode>(MD); Node && Nodes.insert(Node).second) {
      Found.NewNodes.push_back(Node);
    }
  }

  void addType(Type *T) {
    if ((!T->isStructTy() && T->getNumContainedTypes() == 0) || !Types.insert(T).second)
      return;
    auto *Struct = dyn_cast<StructType>(T);
    bool Identified = Struct && !Struct->isLiteral();
    if (Identified && !Struct->hasName()) {
      Struct->setName("unnamed.type." + std::to_string(LentNames.size()));
      LentNames.emplace_back(Struct, Struct->getName().str());
    }
    for (Type *Part : T->subtypes())
      addType(Part);
    if (Identified)
      Out << *T << '\n';
  }

  void addAttributes(AttributeList List) {
    addGroup(List.getFnAttrs());
    if (List.isEmpty() || !Lists.insert(List.getRawPointer()).second)
      return;
    for (AttributeSet Set : List)
      for (Attribute A : Set)
        if (A.isTypeAttribute() && A.getValueAsType())
          addType(A.getValueAsType());
  }

  void addGroup(AttributeSet Set) {
    if (!Set.hasAttributes())
      return;
    auto [Entry, IsNew] = Groups.try_emplace(Set, Groups.size());
    if (IsNew)
      Out << "attributes #" << Entry->second << " = { " << Set.getAsString(/*InAttrGrp=*/true) << " }\n";
    Found.Groups.push_back(Entry->second);
  }

  Module &M;
  ModuleSlotTracker Slots;
  AbstractSlotTrackerStorage *Storage = nullptr;
  std::string Text;
  raw_string_ostream Out{Text};

  DenseSet<const MDNode *> Nodes;
  DenseSet<Type *> Types;
  DenseSet<void *> Lists;
  DenseMap<AttributeSet, unsigned> Groups;
  StringSet<> Comdats;
  std::vector<std::pair<StructType *, std::string>> LentNames;

  Uses Found;
  SmallPtrSet<Constant *, 16> Visited;
};

} // namespace weighbridge
