// Follows instructions through a pass, to say where each one came from.
#pragma once

#include "body.h"
#include "tags.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ValueHandle.h"

#include <deque>
#include <memory>

namespace weighbridge {
using namespace llvm;

class Lineage;
struct Record;

// Version is a function as weighbridge last saw it.
struct Version {
  std::string Name;
  WeakVH Func, Entry;
  std::vector<Record *> Records;
  bool Current = false; // its indexes are those of the text that weighbridge holds
  bool Touched = false;
};

// Place is an instruction of the module before the step.
struct Place {
  const Version *In = nullptr;
  unsigned Index = 0;

  bool known() const { return In && In->Current; }
};

// Path lists the calls through which an instruction was inlined, outermost first.
using Path = std::vector<Place>;

struct Origin {
  Place From;
  const Path *Via = nullptr;
  bool Same = false;
};

// Record watches one instruction. It outlives it until the step's end, for the sake of its copies.
struct Record final : CallbackVH {
  Lineage *Owner = nullptr;
  unsigned Id = 0;
  MDNode *Annotation = nullptr;
  DILocation *OwnLocation = nullptr;

  Version *Home = nullptr;
  Origin Source;
  bool Traced = false;             // Source is final; before that it is a guess from a replacement
  const Function *Callee = nullptr; // may dangle, as may the next two: they are only compared
  const BasicBlock *Ends = nullptr;
  const Value *Condition = nullptr;
  const DILocation *Location = nullptr;

  Line Printed;

  Instruction *instruction() const { return cast_or_null<Instruction>(getValPtr()); }
  void watch(Instruction *I) { setValPtr(I); }
  void deleted() override;
  void allUsesReplacedWith(Value *New) override;
};

class Lineage {
public:
  explicit Lineage(Module &M) : Marks(M) {}

  ~Lineage() {
    for (auto &Entry : Versions)
      delete Entry.second;
  }

  // While Inlining is set, code that appears when a call is deleted was inlined through it.
  void setInlining(bool On) { Inlining = On, ScanBudget = 50'000'000; }

  // watchCalls follows the calls of a function whose body is not reported, since inlining them changes their callees.
  void watchCalls(Function &F) {
    Version *Hidden = open(F, "");
    Retired.push_back(Hidden);
    for (Instruction &I : instructions(F))
      if (isa<CallBase>(I))
        describe(recordOf(I, Hidden), I).Traced = true;
  }

  // The functions that lost an instruction, and the callees of inlined calls, since the last step.
  std::vector<WeakVH> takeTouched() { return std::exchange(Touched, {}); }
  std::vector<const Function *> takeInlined() { return std::exchange(Inlined, {}); }

  // trace returns a record for each instruction of F, with its origin.
  std::vector<Record *> trace(Function &F) {
    std::vector<Record *> Body;
    const Version *Before = Versions.lookup(&F);
    std::unique_ptr<Choices> Old;
    ArrayRef<Record *> Ahead; // most instructions follow the one that they followed before
    for (Instruction &I : instructions(F)) {
      Record *R = !Ahead.empty() && Ahead.front()->instruction() == &I ? Ahead.front() : &recordOf(I, nullptr);
      Body.push_back(R);
      if (Ahead.size() > 12) {
        __builtin_prefetch(&Ahead[12]->Source);
        __builtin_prefetch(Ahead[12]);
        __builtin_prefetch(Ahead[6]->instruction());
      }
      if (R->Source.Same && R->Home == Before)
        Ahead = ArrayRef<Record *>(Before->Records).drop_front(R->Source.From.Index + 1);
      if (R->Traced)
        continue;
      Origin O = copyOf(I);
      if (!O.From.known() && isChoice(I)) {
        if (!Old)
          Old = std::make_unique<Choices>(Before);
        O = Old->predecessorOf(I);
      }
      if (O.From.known())
        R->Source = O;
    }
    return Body;
  }

  Line *lineOf(const Value *V) const {
    Record *R = Records.lookup(V);
    return R ? &R->Printed : nullptr;
  }

  // settle makes F's instructions the ones that later origins refer to. It follows every trace of the step.
  void settle(Function &F, StringRef Name, std::vector<Record *> Body) {
    retire(&F);
    Version *New = Versions[&F] = open(F, Name);
    New->Current = true;
    New->Records = std::move(Body);
    unsigned Index = 0;
    for (Record *R : New->Records) {
      R->Home = New, R->Traced = true, R->Source = {{New, Index++}, nullptr, true};
      if (Index + 12 < New->Records.size()) {
        __builtin_prefetch(&New->Records[Index + 12]->Source);
        __builtin_prefetch(New->Records[Index + 6]->instruction());
      }
      tag(describe(*R, *R->instruction()), /*Annotated=*/R->Printed.Annotation == R->Annotation);
    }
  }

  void retire(const Value *F) {
    if (Version *Old = Versions.lookup(F)) {
      Versions.erase(F);
      Retired.push_back(Old);
    }
  }

  // endStep frees the records that no current version took over.
  void endStep() {
    for (Version *Old : Retired) {
      for (Record *R : Old->Records)
        if (R->Home == Old)
          release(*R);
      delete Old;
    }
    Retired.clear();
    for (Record *R : Newcomers)
      if (R->Home && !R->Source.Same)
        release(*R);
    Newcomers.clear();
    Paths.clear();
  }

  // InstCombine gives a replacement the location of the old instruction, even
  // none, but only if that has any metadata at all. A tag must not tip that.
  void concealUnlocated(Function &F, bool On) {
    const Version *Now = Marks.hasUsersLocations() ? Versions.lookup(&F) : nullptr;
    if (!Now)
      return;
    for (Record *R : Now->Records)
      if (Instruction *I = R->instruction(); I && !I->getDebugLoc())
        Tags::put(*I, On ? nullptr : R->Annotation, nullptr);
  }

  void retagAll() {
    for (auto &Entry : Records)
      tag(*Entry.second);
  }

private:
  friend struct Record;

  // Choices indexes a function's terminators and selects before the step.
  class Choices {
  public:
    explicit Choices(const Version *Old) {
      if (!Old)
        return;
      for (const Record *R : Old->Records)
        for (const void *Key : {(const void *)R->Location, (const void *)R->Ends, (const void *)R->Condition})
          if (Key)
            ByKey[Key].push_back(R);
    }

    // predecessorOf finds the choice that I was built in the stead of.
    Origin predecessorOf(const Instruction &I) const {
      const void *Block = I.isTerminator() ? I.getParent() : nullptr;
      const Record *Found = best(I.getDebugLoc().get(), I);
      if (const Record *Ended = Found ? nullptr : best(Block, I); Ended && !Ended->instruction())
        Found = Ended;
      if (!Found)
        Found = best(conditionOf(I), I);
      return Found ? Origin{Found->Source.From} : Origin{};
    }

  private:
    // The user's locations are not unique, so prefer the choice that has more in common with I.
    const Record *best(const void *Key, const Instruction &I) const {
      auto Entry = ByKey.find(Key);
      if (Entry == ByKey.end())
        return nullptr;
      auto Score = [&](const Record *R) {
        bool Gone = !R->instruction();
        return 8 * (R->Condition && R->Condition == conditionOf(I)) + 4 * (Gone && R->Ends == I.getParent()) +
               2 * Gone + (R->Condition != nullptr);
      };
      ArrayRef<const Record *> Some = ArrayRef<const Record *>(Entry->second).take_front(64);
      return *std::max_element(Some.begin(), Some.end(), [&](auto *A, auto *B) { return Score(A) < Score(B); });
    }

    DenseMap<const void *, SmallVector<const Record *, 1>> ByKey;
  };

  static const Value *conditionOf(const Instruction &I) {
    if (!isa<SelectInst>(I) && (!isChoice(I) || I.getNumSuccessors() < 2))
      return nullptr;
    return isa<Constant>(I.getOperand(0)) ? nullptr : I.getOperand(0);
  }

  Version *open(Function &F, StringRef Name) { return new Version{Name.str(), &F, &F.getEntryBlock(), {}}; }

  // recordOf returns I's record. A new one that is given a Home lasts until the step's end.
  Record &recordOf(Instruction &I, Version *Home) {
    Record *&R = Records[&I];
    if (R)
      return *R;
    if (Free.empty()) {
      Record &Fresh = Pool.emplace_back();
      Fresh.Owner = this, Fresh.Id = Pool.size(), Fresh.Annotation = Marks.annotation(Fresh.Id);
      ByAnnotation[Fresh.Annotation] = &Fresh;
      Free.push_back(&Fresh);
    }
    R = Free.back();
    Free.pop_back();
    R->watch(&I), R->Printed.Of = &I;
    if ((R->Home = Home))
      Newcomers.push_back(R);
    return *R;
  }

  Record &describe(Record &R, Instruction &I) {
    auto *Call = dyn_cast<CallBase>(&I);
    R.Callee = Call && !isa<IntrinsicInst>(Call) ? dyn_cast<Function>(Call->getCalledOperand()->stripPointerCasts()) : nullptr;
    R.Ends = isChoice(I) && I.isTerminator() ? I.getParent() : nullptr;
    R.Condition = conditionOf(I);
    return R;
  }

  void tag(Record &R, bool Annotated = false) {
    Instruction &I = *R.instruction();
    bool Choice = isChoice(I);
    if (Choice && !R.OwnLocation)
      R.OwnLocation = Marks.location(R.Id);
    if (Annotated)
      Tags::put(I, Choice ? R.OwnLocation : nullptr);
    else
      Tags::put(I, R.Annotation, Choice ? R.OwnLocation : nullptr);
    R.Location = Choice ? I.getDebugLoc().get() : nullptr;
  }

  void release(Record &R) {
    if (Instruction *I = R.instruction())
      Records.erase(I);
    R.watch(nullptr);
    R.Home = nullptr, R.Source = {}, R.Traced = false, R.Callee = nullptr;
    R.Printed.Print = R.Printed.Name = 0;
    Free.push_back(&R);
  }

  Origin copyOf(const Instruction &I) const {
    const Record *Original = ByAnnotation.lookup(I.getMetadata(LLVMContext::MD_annotation));
    return Original ? Origin{Original->Source.From, Original->Source.Via} : Origin{};
  }

  void onDeleted(Record &R) {
    Records.erase(static_cast<Value *>(R));
    R.watch(nullptr);
    if (!std::exchange(R.Home->Touched, true))
      Touched.push_back(R.Home->Func);
    if (!Inlining || !R.Callee)
      return;
    Inlined.push_back(R.Callee);
    // A body that is being deleted loses its entry block first.
    if (auto *Entry = cast_or_null<BasicBlock>(R.Home->Entry); Entry && Entry->getParent())
      adoptInlined(R, *Entry->getParent());
  }

  // adoptInlined records the instructions that took the place of Call.
  void adoptInlined(const Record &Call, Function &Caller) {
    SmallDenseMap<const Path *, const Path *, 4> Extended;
    for (Instruction &I : instructions(Caller)) {
      if (--ScanBudget < 0)
        return;
      if (Record *Known = Records.lookup(&I); Known && Known->Traced)
        continue;
      Origin Copied = copyOf(I);
      const Path *&Via = Extended[Copied.Via];
      if (!Via) {
        Path &Calls = Paths.emplace_back(Call.Source.Via ? *Call.Source.Via : Path());
        Calls.push_back(Call.Source.From);
        if (Copied.Via)
          Calls.insert(Calls.end(), Copied.Via->begin(), Copied.Via->end());
        Via = &Calls;
      }
      Record &R = describe(recordOf(I, Call.Home), I);
      R.Source = {Copied.From, Via}, R.Traced = true;
      Tags::put(I, R.Annotation, nullptr); // in case the caller is inlined in its turn
    }
  }

  void onReplaced(const Record &Old, Value *New) {
    auto *I = dyn_cast<Instruction>(New);
    if (I && !Records.count(I))
      recordOf(*I, Old.Home).Source = {Old.Source.From, Old.Source.Via};
  }

  Tags Marks;
  std::deque<Record> Pool;
  std::vector<Record *> Free, Newcomers;
  DenseMap<const Value *, Record *> Records;
  DenseMap<const MDNode *, Record *> ByAnnotation;
  DenseMap<const Value *, Version *> Versions;
  std::vector<Version *> Retired;
  std::deque<Path> Paths;
  std::vector<WeakVH> Touched;
  std::vector<const Function *> Inlined;
  bool Inlining = false;
  int64_t ScanBudget = 0; // bounds the work in a caller with thousands of inlined calls
};

inline void Record::deleted() { Owner->onDeleted(*this); }
inline void Record::allUsesReplacedWith(Value *New) { Owner->onReplaced(*this, New); }

} // namespace weighbridge
