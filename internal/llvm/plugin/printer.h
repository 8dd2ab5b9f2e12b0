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
    // LLVM's writer begins by walking every symbol of the parent module, so show it an empty one.
    struct Access : GlobalValue {
      using GlobalValue::setParent;
    };
    Module *Parent = GV.getParent();
    (GV.*&Access::setParent)(&Scratch);
    StringRef Text = render(U, [&](raw_ostream &Out) { GV.print(Out, Shared.slots()); });
    (GV.*&Access::setParent)(Parent);
    return Text;
  }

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

private:
  template <typename Print> StringRef render(const Uses &U, Print WriteTo) {
    Shared.define(U);
    Raw.clear();
    {
      raw_string_ostream Out(Raw);
      Out.SetBufferSize(1 << 14); // or the writer tracks its column once for every word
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
  std::string Raw, Tidy;
};

} // namespace weighbridge
