// Keeps track of the module that weighbridge holds, and works out what to send
// so that it equals opt's again.
#pragma once

#include "delta.h"
#include "printer.h"

#include "llvm/ADT/Hashing.h"

namespace weighbridge {
using namespace llvm;

// Look is how closely a symbol is compared with what was sent.
enum class Look { Header, Profile, Body, Text };

class Mirror {
public:
  Mirror(Module &M, StringSet<> Skip) : M(M), Skip(std::move(Skip)), Print(M), Family(M) {
    Pending.Shared = Print.heading();
  }

  Lineage &lineage() { return Family; }
  LLVMContext &context() { return M.getContext(); }

  // isHidden reports whether F is sent as a stub. A blockaddress needs the real blocks.
  bool isHidden(const Function &F) const {
    return Skip.count(F.getName()) && none_of(F, [](const BasicBlock &Block) { return Block.hasAddressTaken(); });
  }

  Function *functionNamed(StringRef Name) const {
    Symbol *S = Sent.lookup(Name).Owner;
    return S ? dyn_cast_or_null<Function>(S->value()) : nullptr;
  }

  std::string nameOf(GlobalValue &GV) { return nameOf(symbolOf(GV)).str(); }

  void look(GlobalValue &GV, Look How) { Queue.push_back({&GV, How}); }

  void lookAtAll() {
    for (GlobalVariable &Variable : M.globals())
      look(Variable, Look::Header);
    for (GlobalValue &GV : M.global_values())
      look(GV, Look::Body);
    for (NamedMDNode &Named : M.named_metadata())
      review(Named);
  }

  // commit compares what look was given, and whatever else is known to have changed.
  Delta &commit() {
    for (WeakVH &F : Family.takeTouched())
      if (F)
        look(*cast<Function>(F), Look::Text);
    for (const Function *Callee : Family.takeInlined())
      if (Symbol *S = Symbols.lookup(Callee))
        look(*S->value(), Look::Body);
    if (Queue.empty() && Vacated.empty()) {
      Pending.Shared.insert(0, Print.scope().take()); // named metadata may have needed nodes
      return Pending;
    }
    ++Commit;
    // New names come first, since they spoil the lines that hold the old ones.
    for (size_t I = 0; I < Queue.size(); ++I)
      noteName(*Queue[I].first);
    for (size_t I = 0; I < Queue.size(); ++I)
      review(*Queue[I].first, Queue[I].second);
    Queue.clear();
    removeVacated();
    Pending.Shared.insert(0, Print.scope().take());
    Pending.forgetVersions();
    for (auto &[S, Body] : std::exchange(Traced, {}))
      Family.settle(*cast<Function>(S->value()), S->Name, std::move(Body));
    Family.endStep();
    return Pending;
  }

  // conceal takes all of our marks out of the module, or puts them back.
  void conceal(bool On) {
    if (std::exchange(Concealed, On) == On)
      return;
    Print.scope().lendTypeNames(!On);
    if (!On)
      return Family.retagAll();
    for (Function &F : M)
      Tags::strip(F);
  }

private:
  struct Symbol final : CallbackVH {
    Symbol(Mirror &Owner, GlobalValue &GV) : CallbackVH(&GV), Owner(Owner) {}
    GlobalValue *value() const { return cast_or_null<GlobalValue>(getValPtr()); }
    void deleted() override {
      Owner.vacate(*this, getValPtr());
      Owner.Symbols.erase(getValPtr());
      setValPtr(nullptr);
    }

    Mirror &Owner;
    std::string Name;     // under which it was sent; empty if it was not
    std::string LentName; // stands for a number, which would shift
    uint64_t Header = 0, Profile = 0, Body = 0;
    uint64_t ReviewedIn = 0, PrintedIn = 0;
  };

  struct Entry {
    Symbol *Owner = nullptr;
    size_t Text = 0;
  };

  Symbol &symbolOf(GlobalValue &GV) {
    Symbol *&S = Symbols[&GV];
    return S ? *S : *(S = &Pool.emplace_back(*this, GV));
  }

  StringRef nameOf(Symbol &S) {
    if (S.value()->hasName())
      return S.value()->getName();
    while (S.LentName.empty() || M.getNamedValue(S.LentName))
      S.LentName = "unnamed." + std::to_string(LentNames++);
    return S.LentName;
  }

  // The call graph's passes empty a dead function, and erase it much later.
  static bool isHusk(const GlobalValue &GV) {
    return GV.isDeclaration() && !GV.hasExternalLinkage() && !GV.hasExternalWeakLinkage();
  }

  void noteName(GlobalValue &GV) {
    Symbol &S = symbolOf(GV);
    if (isHusk(GV) || S.Name == nameOf(S))
      return;
    if (!S.Name.empty())
      Vacated.push_back({S.Name, &S});
    S.Name = nameOf(S).str(), S.Header = 0;
    if (Commit > 1)
      lookAtUsers(GV);
  }

  void review(GlobalValue &GV, Look How) {
    Symbol &S = symbolOf(GV);
    if (S.PrintedIn == Commit || (How == Look::Header && S.ReviewedIn == Commit))
      return;
    S.ReviewedIn = Commit;
    if (isHusk(GV))
      return vacate(S, &GV);
    noteName(GV);
    auto *F = dyn_cast<Function>(&GV);
    bool HasBody = F && !F->isDeclaration(), Shown = HasBody && How != Look::Header && !isHidden(*F);
    if (HasBody && !Shown && How >= Look::Body)
      Tags::strip(*F); // inlining brings tags in
    if (S.Header != Fingerprint::ofHeader(GV) || (Shown && bodyDiffers(S, *F, How)))
      send(S, GV);
  }

  static bool bodyDiffers(const Symbol &S, const Function &F, Look How) {
    return How == Look::Text ||
           (How == Look::Profile ? S.Profile != Fingerprint::ofProfile(F) : S.Body != Fingerprint::ofBody(F));
  }

  void review(NamedMDNode &Named) {
    uint64_t Now = Fingerprint::ofNamed(Named);
    if (std::exchange(SentNamed[Named.getName()], Now) == Now)
      return;
    Pending.Shared += textOf(Named);
    Pending.Visible = true;
  }

  // lookAtUsers is for a change that shows in the text of whatever refers to V.
  void lookAtUsers(Value &V) {
    SmallVector<User *, 16> Users(V.users());
    SmallPtrSet<User *, 16> Seen;
    while (!Users.empty()) {
      User *U = Users.pop_back_val();
      if (auto *I = dyn_cast<Instruction>(U)) {
        if (Line *L = Family.lineOf(I))
          L->Print = 0;
        U = I->getParent() ? I->getFunction() : nullptr;
      }
      if (!U || !Seen.insert(U).second)
        continue;
      if (auto *GV = dyn_cast<GlobalValue>(U)) {
        if (Symbol *S = Symbols.lookup(GV); S && S->PrintedIn != Commit)
          S->Header = 0, look(*GV, Look::Text);
      } else {
        Users.append(U->user_begin(), U->user_end());
      }
    }
  }

  void send(Symbol &S, GlobalValue &GV) {
    S.PrintedIn = Commit;
    S.Header = Fingerprint::ofHeader(GV);
    auto *F = dyn_cast<Function>(&GV);
    if (!F || F->isDeclaration()) {
      Family.retire(&GV);
      publish(S, textOf(GV), Pending.Shared);
    } else if (isHidden(*F)) {
      Family.retire(F);
      Function *Stub = Print.stub(*F, S.Name);
      publish(S, textOf(*Stub), Pending.Definitions);
      Stub->eraseFromParent();
    } else {
      sendDefinition(S, *F);
    }
  }

  void sendDefinition(Symbol &S, Function &F) {
    Function *Header = Print.header(F, S.Name);
    Definition = textOf(*Header).rsplit("{\n").first;
    Definition += "{\n";
    Header->eraseFromParent();

    std::vector<Record *> Body = Family.trace(F);
    std::vector<Line *> Lines(Body.size());
    transform(Body, Lines.begin(), [](Record *R) { return &R->Printed; });
    Print.renumber();
    auto Fresh = [&](Instruction &I, Line &L) {
      Tags::strip(I);
      L.Text = textOf(I, &L.Symbols);
    };
    auto Prints = Blocks.write(F, Lines, [&](const Value *V) { return Family.lineOf(V); }, Fresh, Definition);
    Print.renumber();
    S.Body = Prints.Body, S.Profile = Prints.Profile;
    Definition += "}\n";
    if (publish(S, Definition, Pending.Definitions) && Commit > 1)
      Pending.addOrigins(S.Name, Body);
    Traced.emplace_back(&S, std::move(Body));

    SmallPtrSet<GlobalValue *, 32> Mentioned;
    for (const Line *L : Lines)
      for (GlobalValue *GV : L->Symbols)
        if (Mentioned.insert(GV).second)
          look(*GV, Look::Header); // a function's pass may align a global, or add to a callee's attributes
    for (BasicBlock &Block : F)
      if (BlockAddress *Label = Block.hasAddressTaken() ? BlockAddress::lookup(&Block) : nullptr)
        lookAtUsers(*Label);
  }

  template <typename Entity> StringRef textOf(Entity &E, SmallVectorImpl<GlobalValue *> *InCode = nullptr) {
    Uses U = Print.scope().collect(E);
    if (InCode)
      InCode->assign(U.Symbols.begin(), U.Symbols.begin() + U.Direct);
    if constexpr (std::is_base_of_v<GlobalValue, Entity>)
      if (E.getParent() == &M)
        U.Symbols.insert(&E);
    SmallVector<GlobalValue *, 4> Unnamed;
    for (GlobalValue *GV : U.Symbols) {
      look(*GV, Look::Header);
      if (!GV->hasName()) {
        GV->setName(nameOf(symbolOf(*GV)));
        Unnamed.push_back(GV);
      }
    }
    StringRef Text = Print.text(E, U);
    for (GlobalValue *GV : Unnamed)
      GV->setName("");
    return Text;
  }

  // publish adds Text to the delta unless it is what weighbridge has under that name.
  bool publish(Symbol &S, StringRef Text, std::string &To) {
    Entry &E = Sent[S.Name];
    E.Owner = &S;
    size_t Hash = hash_value(Text);
    if (std::exchange(E.Text, Hash) == Hash)
      return false;
    To.append(Text.data(), Text.size());
    return Pending.Visible = true;
  }

  void vacate(Symbol &S, const Value *V) {
    Family.retire(V);
    if (!S.Name.empty())
      Vacated.push_back({std::exchange(S.Name, {}), &S});
  }

  void removeVacated() {
    for (auto &[Name, S] : std::exchange(Vacated, {})) {
      Entry &E = Sent[Name];
      if (E.Owner != S || S->Name == Name)
        continue; // the name has a new bearer
      Pending.Removed.push_back(Name);
      Pending.Visible = true;
      E.Owner = nullptr, E.Text = 0;
    }
  }

  Module &M;
  StringSet<> Skip;
  Printer Print;
  BodyWriter Blocks;
  std::string Definition;
  Lineage Family;
  Delta Pending;

  std::deque<Symbol> Pool;
  DenseMap<const Value *, Symbol *> Symbols;
  StringMap<Entry> Sent;
  StringMap<uint64_t> SentNamed;
  std::vector<std::pair<GlobalValue *, Look>> Queue;
  std::vector<std::pair<std::string, Symbol *>> Vacated;
  std::vector<std::pair<Symbol *, std::vector<Record *>>> Traced;
  uint64_t Commit = 0, LentNames = 0;
  bool Concealed = false;
};

} // namespace weighbridge
