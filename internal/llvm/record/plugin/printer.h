// Prints one symbol at a time, in time that does not depend on the module's size.
#pragma once

#include "scope.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"

#include <cstring>

namespace weighbridge {
using namespace llvm;

class Printer {
public:
  explicit Printer(Module &M) : Shared(M), Scratch(*new Module(M.getModuleIdentifier(), M.getContext())) {
    Scratch.setDataLayout(M.getDataLayout());
    Scratch.setTargetTriple(M.getTargetTriple());
    Scratch.setSourceFileName(M.getSourceFileName());
    Scratch.setModuleInlineAsm(M.getModuleInlineAsm());
    Blank = Function::Create(FunctionType::get(Type::getVoidTy(M.getContext()), false), Function::ExternalLinkage, "",
                             new Module("", M.getContext()));
  }

  Scope &scope() { return Shared; }

  // heading returns the module's source name, target and assembly.
  std::string heading() {
    std::string Text;
    raw_string_ostream(Text) << Scratch;
    return Text;
  }

  // text returns an entity's text, which lasts until the next call. U is what scope().collect gave for it.
  StringRef text(GlobalValue &GV, const Uses &U) {
    Orphaned Alone(GV, Scratch);
    return render(U, [&](raw_ostream &Out) {
      if (U.Labelled) // or the writer numbers that function afresh for each of its labels
        Shared.slots().incorporateFunction(*U.Labelled);
      GV.print(Out, Shared.slots());
      if (U.Labelled)
        renumber();
    });
  }

  // A function's instructions are printed between two calls of renumber.
  StringRef text(Instruction &I, const Uses &U) {
    Orphaned Alone(*I.getFunction(), Scratch);
    return render(U, [&](raw_ostream &Out) {
#if LLVM_VERSION_MAJOR >= 19
      for (DbgRecord &Record : I.getDbgRecordRange()) {
        Record.print(Out << "    ", Shared.slots(), /*IsForDebug=*/false);
        Out << '\n';
      }
#endif
      I.print(Out, Shared.slots());
    });
  }

  // renumber makes the tracker count the unnamed values of the next function afresh. It also
  // makes it let go of the last one, which it would otherwise read later, perhaps after a pass has deleted it.
  void renumber() { Shared.slots().incorporateFunction(*Blank); }

  StringRef text(NamedMDNode &Named, const Uses &U) {
    return render(U, [&](raw_ostream &Out) { Named.print(Out, Shared.slots()); });
  }

  // stub returns a function with F's header and a body of one `unreachable`. The caller erases it.
  Function *stub(Function &F, StringRef Name) {
    Function *Stub = Function::Create(F.getFunctionType(), F.getLinkage(), F.getAddressSpace(), Name, &Scratch);
    Stub->copyAttributesFrom(&F);
    Stub->setPersonalityFn(nullptr);
    Stub->setPrefixData(nullptr);
    Stub->setPrologueData(nullptr);
    if (const Comdat *C = F.getComdat()) {
      Stub->setComdat(Scratch.getOrInsertComdat(C->getName()));
      Stub->getComdat()->setSelectionKind(C->getSelectionKind());
    }
    if (MDNode *Count = F.getMetadata(LLVMContext::MD_prof))
      Stub->setMetadata(LLVMContext::MD_prof, Count);
    new UnreachableInst(F.getContext(), BasicBlock::Create(F.getContext(), "", Stub));
    return Stub;
  }

  // header returns a stub that has all of F's header.
  Function *header(Function &F, StringRef Name) {
    Function *Stub = stub(F, Name);
    Stub->copyAttributesFrom(&F);
    Stub->clearMetadata();
    Stub->copyMetadata(&F, 0);
    for (Argument &Parameter : F.args())
      Stub->getArg(Parameter.getArgNo())->setName(Parameter.getName());
    return Stub;
  }

private:
  // LLVM's writer begins by walking every symbol of the parent module, so it is shown an empty one.
  class Orphaned {
  public:
    Orphaned(GlobalValue &GV, Module &Empty) : GV(GV), Parent(GV.getParent()) { setParent(&Empty); }
    ~Orphaned() { setParent(Parent); }

  private:
    struct Access : GlobalValue {
      using GlobalValue::setParent;
    };
    void setParent(Module *M) { (GV.*&Access::setParent)(M); }

    GlobalValue &GV;
    Module *Parent;
  };

  template <typename Print> StringRef render(const Uses &U, Print WriteTo) {
    Shared.define(U);
    Raw.clear();
    {
      raw_string_ostream Out(Raw);
      Out.SetBufferSize(512); // or the writer tracks its column once for every word
      WriteTo(Out);
    }
    tidy(U.Groups);
    return Tidy;
  }

  // tidy drops comments, and puts our numbers for attribute groups in the place
  // of the tracker's, which has none for a group that a function gained later.
  void tidy(ArrayRef<unsigned> Groups) {
    Tidy.clear();
    for (const char *At = Raw.c_str(); *At;) {
      size_t Plain = strcspn(At, "\";#");
      Tidy.append(At, Plain);
      At += Plain;
      if (*At == '"') {
        size_t Quoted = strcspn(At + 1, "\"") + 2;
        Tidy.append(At, Quoted);
        At += Quoted;
      } else if (*At == ';') {
        Tidy.resize(Tidy.find_last_not_of(' ') + 1);
        At += strcspn(At, "\n");
      } else if (*At == '#') {
        Tidy += *At++;
        if (size_t Digits = strspn(At, "-0123456789"); Digits && !Groups.empty()) {
          Tidy += utostr(Groups.front());
          Groups = Groups.drop_front();
          At += Digits;
        }
      }
    }
    Tidy.erase(0, Tidy.find_first_not_of('\n'));
    if (!Tidy.empty() && Tidy.back() != '\n')
      Tidy += '\n';
  }

  Scope Shared;
  Module &Scratch; // the context owns it
  Function *Blank;
  std::string Raw, Tidy;
};

} // namespace weighbridge
