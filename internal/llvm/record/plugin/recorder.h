// Follows the pass managers, and sends a step whenever a pass changed something.
#pragma once

#include "counters.h"
#include "feed.h"

#include "llvm/Analysis/LazyCallGraph.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Passes/PassBuilder.h"

namespace weighbridge {
using namespace llvm;

// Callbacks are given an llvm::Any, or else a reference that dyn_cast understands.
template <typename Unit, typename = void> constexpr bool IsAny = false;
template <typename Unit> constexpr bool IsAny<Unit, std::void_t<decltype(&Unit::has_value)>> = true;

// unitAs returns the unit that a pass runs on if it is a T, or null.
template <typename T, typename Unit> T *unitAs(Unit &IR) {
#if LLVM_VERSION_MAJOR < 16
  return any_isa<const T *>(IR) ? const_cast<T *>(any_cast<const T *>(IR)) : nullptr;
#else
  if constexpr (IsAny<Unit>) {
    const T *const *Held = any_cast<const T *>(&IR);
    return Held ? const_cast<T *>(*Held) : nullptr;
  } else {
    return const_cast<T *>(dyn_cast<T>(IR));
  }
#endif
}

class Recorder {
public:
  // Wrapper is the socket of `weighbridge wrap`, or -1 in an opt that weighbridge runs itself.
  Recorder(PassBuilder &Builder, int Wrapper)
      : Builder(Builder), Callbacks(*Builder.getPassInstrumentationCallbacks()), Wrapper(Wrapper) {
    if (Wrapper < 0) {
      Wire.usePipes();
      readGreeting();
    }

    Builder.registerAnalysisRegistrationCallback([this](FunctionAnalysisManager &FAM) { Fed.Analyses = &FAM; });
    Callbacks.registerBeforeSkippedPassCallback([this](StringRef Class, auto IR) { announce(Class, IR); });
    Callbacks.registerBeforeNonSkippedPassCallback([this](StringRef Class, auto IR) { enter(Class, IR); });
    Callbacks.registerAfterPassCallback(
        [this](StringRef, auto IR, const PreservedAnalyses &Kept) { leave(Kept, unitAs<LazyCallGraph::SCC>(IR)); });
    Callbacks.registerAfterPassInvalidatedCallback(
        [this](StringRef, const PreservedAnalyses &) { leave(PreservedAnalyses::none(), nullptr); });
    Callbacks.registerAfterAnalysisCallback([this](StringRef Class, auto IR) { noteAnalysis(Class, IR, true); });
    Callbacks.registerAnalysisInvalidatedCallback([this](StringRef Class, auto IR) { noteAnalysis(Class, IR, false); });
  }

  ~Recorder() { finish(); }

private:
  enum class Level { Module, SCC, Function, Loop };

  struct PassClass {
    unsigned Id;
    bool Inlines;
    bool ReadOnly; // changes nothing, so nothing need be compared
    bool SeesTags; // would print, verify or compare our tags
    bool Combines;
  };

  struct Running {
    const PassClass *Class;
    Level On;
    SmallVector<WeakVH, 1> Functions;
    bool HasChildren = false;
  };

  void readGreeting() {
    Pipeline = Wire.text();
    Feeding = Wire.number();
    for (uint64_t Count = Wire.number(); Count; --Count)
      Skip.insert(Wire.text());
  }

  static bool writesOutput(StringRef Class) {
    return Class == "PrintModulePass" || Class == "EmbedBitcodePass" || Class.contains("BitcodeWriterPass");
  }

  // A wrapped tool is recorded from when its module has a profile, which -fprofile-use reads in mid-pipeline.
  void startOrFinish(StringRef Class, Module &M) {
    if (Wrapper >= 0 && writesOutput(Class))
      return finish();
    if (Subject || Finished || (Wrapper >= 0 && !M.getProfileSummary(/*IsCS=*/false)))
      return;
    std::string Early = Wire.unsent();
    if (Wrapper >= 0)
      greetWrapper(M);
    start(M, Early);
  }

  void greetWrapper(Module &M) {
    Wire.call(Wrapper);
    Wire.begin(Frame::Hello);
    Wire.put(M.getModuleIdentifier()), Wire.put(M.getSourceFileName());
    Wire.put(Classes.empty()); // it came with its profile
    Wire.flush();
    readGreeting();
    for (Function &F : M)
      if (F.hasName() && neverRan(F))
        Skip.insert(F.getName());
    Wire.begin(Frame::Idle);
    Wire.put(Skip.size());
    for (Function &F : M)
      if (Skip.count(F.getName()))
        Wire.put(F.getName());
  }

  static bool neverRan(const Function &F) {
    auto Count = F.getEntryCount();
    auto HasWeights = [](const Instruction &I) { return isChoice(I) && I.getMetadata(LLVMContext::MD_prof) && !isHint(I); };
    return !F.isDeclaration() && Count && Count->getCount() == 0 && none_of(instructions(F), HasWeights);
  }

  static bool isHint(const Instruction &I) {
    MDNode *Claim = I.getMetadata(LLVMContext::MD_prof);
    return Claim->getNumOperands() > 1 && isa_and_nonnull<MDString>(Claim->getOperand(1).get());
  }

  // finish takes our marks out of a wrapped tool's module, which is then what code generation or the output gets.
  void finish() {
    if (std::exchange(Finished, true) || !Copy)
      return;
    Copy->conceal(true);
    delete std::exchange(Copy, nullptr);
    sendWhole();
    if (Feed::receiveLast(Wire, *Subject))
      sendWhole();
    Counters::receive(Wire, *Subject);
    Wire.hangUp();
  }

  void sendWhole() {
    std::string Text;
    {
      raw_string_ostream Out(Text);
      Out.SetBufferSize(1 << 16);
      Out << *Subject;
    }
    Wire.begin(Frame::End);
    Wire.put(Text);
    Wire.flush();
  }

  template <typename Unit> const PassClass &announce(StringRef Name, Unit &IR) {
    if (Module *M = unitAs<Module>(IR); M && Stack.empty())
      startOrFinish(Name, *M);
    auto [Entry, IsNew] = Classes.try_emplace(Name);
    PassClass &Class = Entry->second;
    Wire.begin(Frame::Enter);
    Wire.put(Stack.size());
    Wire.put(IsNew ? Classes.size() - 1 : Class.Id);
    if (IsNew) {
      bool Shows = Name == "VerifierPass" || Name == "PrintModulePass" || Name == "PrintFunctionPass";
      bool Manages = Name.contains("RequireAnalysisPass") || Name.contains("InvalidateAnalysisPass");
      Class = {Classes.size() - 1, !Manages && Name.contains("Inliner"), Shows || Manages,
               Shows || Name == "MergeFunctionsPass" || Name == "IROutlinerPass", Name == "InstCombinePass"};
      Wire.put(Name);
      Wire.put(Callbacks.getPassNameForClassName(Name));
    }
    if (!Stack.empty())
      Stack.back().HasChildren = true;
    return Class;
  }

  // Early holds the frames of the passes that have run already.
  void start(Module &Input, const std::string &Early) {
    Subject = &Input;
    ModulePassManager Passes;
    consumeError(Builder.parsePassPipeline(Passes, Pipeline)); // opt has accepted it already
    std::string Expanded;
    raw_string_ostream Out(Expanded);
    Passes.printPipeline(Out, [&](StringRef Class) {
      StringRef Name = Callbacks.getPassNameForClassName(Class);
      return Name.empty() ? Class : Name;
    });
    Wire.begin(Frame::Pipeline);
    Wire.put(Expanded);
    Wire.resend(Early);

    Copy = new Mirror(Input, std::move(Skip));
    Copy->lookAtAll();
    Wire.begin(Frame::Start);
    Copy->commit().sendTo(Wire);
  }

  template <typename Unit> void enter(StringRef Name, Unit &IR) {
    Running Pass{&announce(Name, IR), Level::Module, {}};
    if (!Copy)
      return Stack.push_back(std::move(Pass));
    if (auto *F = unitAs<Function>(IR)) {
      Pass.On = Level::Function, Pass.Functions.emplace_back(F);
    } else if (auto *L = unitAs<Loop>(IR)) {
      Pass.On = Level::Loop, Pass.Functions.emplace_back(L->getHeader()->getParent());
    } else if (auto *SCC = unitAs<LazyCallGraph::SCC>(IR)) {
      Pass.On = Level::SCC;
      for (LazyCallGraph::Node &Member : *SCC)
        Pass.Functions.emplace_back(&Member.getFunction());
    }
    if (Pass.On == Level::Module)
      Copy->conceal(Pass.Class->SeesTags);
    Copy->lineage().setInlining(Pass.Class->Inlines);
    if (Pass.Class->Inlines)
      for (WeakVH &F : Pass.Functions)
        if (Copy->isHidden(*cast<Function>(F)))
          Copy->lineage().watchCalls(*cast<Function>(F));
    if (Pass.Class->Combines)
      Copy->lineage().concealUnlocated(*cast<Function>(Pass.Functions[0]), true);
    Stack.push_back(std::move(Pass));
  }

  void leave(const PreservedAnalyses &Kept, LazyCallGraph::SCC *Survivors) {
    Running Pass = Stack.pop_back_val();
    if (!Copy)
      return;
    Copy->lineage().setInlining(false);
    if (!Pass.Class->ReadOnly && (Pass.On == Level::Module || !Pass.HasChildren)) {
      if (Survivors)
        for (LazyCallGraph::Node &Member : *Survivors)
          Pass.Functions.emplace_back(&Member.getFunction());
      lookAfter(Pass, Kept.areAllPreserved());
      if (Delta &Changes = Copy->commit(); Changes.Visible)
        sendStep(Pass, Changes);
    }
    if (Pass.Class->Combines)
      Copy->lineage().concealUnlocated(*cast<Function>(Pass.Functions[0]), false);
    if (Pass.On != Level::Loop)
      Fed.forgetFrequencies();
  }

  void lookAfter(const Running &Pass, bool ClaimsNoChange) {
    if (Pass.On == Level::Module) {
      Copy->conceal(false);
      return Copy->lookAtAll();
    }
    if (ClaimsNoChange && Pass.On == Level::Loop)
      return; // a look for each loop would be quadratic
    Look How = ClaimsNoChange ? Look::Profile : Pass.On == Level::SCC ? Look::Body : Look::Text;
    for (const WeakVH &F : Pass.Functions)
      if (F)
        Copy->look(*cast<Function>(F), How);
  }

  void sendStep(const Running &Pass, Delta &Changes) {
    auto Named = find_if(Pass.Functions, [](const WeakVH &F) { return F && F->hasName(); });
    if (Named == Pass.Functions.end())
      Named = find_if(Pass.Functions, [](const WeakVH &F) { return F; });
    Wire.begin(Frame::Step);
    Wire.put(Stack.size());
    Wire.put(Named == Pass.Functions.end() ? "" : Copy->nameOf(*cast<Function>(*Named)));
    Changes.sendTo(Wire);
    if (!Feeding)
      return;
    Fed.receive(Wire, *Copy);
    if (Delta &Amended = Copy->commit(); Amended.Visible) {
      Wire.begin(Frame::Amend);
      Amended.sendTo(Wire);
    }
  }

  template <typename Unit> void noteAnalysis(StringRef Class, Unit &IR, bool Cached) {
    if (!unitAs<Module>(IR))
      return;
    Wire.begin(Frame::Analysis);
    Wire.put(Class);
    Wire.put(Cached);
  }

  PassBuilder &Builder;
  PassInstrumentationCallbacks &Callbacks;
  int Wrapper;
  Channel Wire;
  std::string Pipeline;
  StringSet<> Skip;
  bool Feeding = false;

  Module *Subject = nullptr;
  bool Finished = false;
  Mirror *Copy = nullptr; // only while the pipeline is recorded
  Feed Fed;
  StringMap<PassClass> Classes;
  SmallVector<Running, 8> Stack;
};

} // namespace weighbridge
