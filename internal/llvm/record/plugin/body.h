// Writes a function's blocks. A step leaves most instructions alone, and LLVM's
// writer is slow, so each instruction's text is kept until its fingerprint changes.
#pragma once

#include "fingerprint.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace weighbridge {
using namespace llvm;

// Line is an instruction's text, with holes for the numbers of unnamed values, which shift.
struct Line {
  struct Hole {
    unsigned At;
    const Value *For;
  };

  Instruction *Of = nullptr;
  uint64_t Print = 0; // the fingerprint that Text is good for; 0 if none
  uint64_t Name = 0;
  const MDNode *Annotation = nullptr; // as it was left by the latest write
  std::string Text;
  SmallVector<Hole, 2> Holes;
  SmallVector<GlobalValue *, 1> Symbols;
};

class BodyWriter {
public:
  // Writer prints an instruction into its Line's Text and Symbols.
  using Writer = function_ref<void(Instruction &, Line &)>;

  struct Prints {
    uint64_t Body, Profile; // what Fingerprint's ofBody and ofProfile would give
  };

  // write appends F's blocks to Out. Lines has one entry for each instruction.
  Prints write(Function &F, ArrayRef<Line *> Lines, function_ref<Line *(const Value *)> LineOf, Writer Fresh,
                 std::string &Out) {
    number(F, Lines, LineOf);
    Fingerprint Whole, Profile;
    for (BasicBlock &Block : F) {
      writeLabel(Block, Out);
      Whole.mixLocal(&Block);
      for (Instruction &I : Block) {
        Line &L = take(Lines);
        uint64_t Print = Fingerprint::of(I, L.Annotation);
        Profile.mixProfile(I);
        Whole.mix(Print, L.Name);
        if (L.Print != Print) {
          Fresh(I, L);
          L.Annotation = nullptr;
          L.Print = cutHoles(L) ? Print : 0;
        }
        fill(L, Out);
      }
    }
    return {Whole.value(), Profile.value()};
  }

private:
  // take returns the next line. A long function does not fit the cache, so it asks for later ones early.
  static Line &take(ArrayRef<Line *> &Lines) {
    if (Lines.size() > 12) {
      __builtin_prefetch(Lines[12]);
      __builtin_prefetch(&Lines[12]->Holes);
      __builtin_prefetch(Lines[6]->Text.data());
      __builtin_prefetch(Lines[6]->Of);
      __builtin_prefetch(reinterpret_cast<const Use *>(Lines[6]->Of) - 2);
    }
    Line &Next = *Lines.front();
    Lines = Lines.drop_front();
    return Next;
  }

  // number counts the unnamed values as LLVM does, and forgets the lines that mention a new name.
  void number(Function &F, ArrayRef<Line *> Lines, function_ref<Line *(const Value *)> LineOf) {
    Numbers.clear();
    Numbered.clear();
    auto Count = [&](const Value &V) {
      if (!V.hasName() && !V.getType()->isVoidTy()) {
        Numbers[&V] = Numbered.size();
        Numbered.push_back(&V);
      }
    };
    for (Argument &Parameter : F.args())
      Count(Parameter);
    for (BasicBlock &Block : F) {
      Count(Block);
      for (Instruction &I : Block) {
        Count(I);
        Line &L = take(Lines);
        if (uint64_t Name = Fingerprint::ofName(I); std::exchange(L.Name, Name) != Name) {
          L.Print = 0;
          for (const User *U : I.users())
            if (Line *Mentions = LineOf(U))
              Mentions->Print = 0;
        }
      }
    }
  }

  void writeLabel(const BasicBlock &Block, std::string &Out) const {
    if (!Block.isEntryBlock())
      Out += '\n';
    else if (!Block.hasName())
      return;
    StringRef Name = Block.getName();
    if (Name.empty()) {
      Out += utostr(Numbers.lookup(&Block));
    } else if (!isDigit(Name[0]) && all_of(Name, [](char C) { return isAlnum(C) || C == '.' || C == '_' || C == '-'; })) {
      Out.append(Name.data(), Name.size());
    } else {
      raw_string_ostream Quoted(Out);
      printEscapedString(Name, Quoted << '"');
      Quoted << '"';
    }
    Out += ":\n";
  }

  // cutHoles takes the numbers out of a fresh line, and reports whether it can be used again.
  bool cutHoles(Line &L) const {
    L.Holes.clear();
    if (StringRef(L.Text).contains("blockaddress(")) // its number may be another function's
      return false;
    size_t Kept = 0;
    bool InString = false;
    for (size_t At = 0; At < L.Text.size();) {
      char C = L.Text[Kept++] = L.Text[At++];
      InString ^= C == '"';
      if (InString || C != '%' || !isDigit(L.Text[At]))
        continue;
      size_t Number = 0;
      while (isDigit(L.Text[At]))
        Number = Number * 10 + (L.Text[At++] - '0');
      L.Holes.push_back({unsigned(Kept), Number < Numbered.size() ? Numbered[Number] : nullptr});
    }
    L.Text.resize(Kept);
    return true;
  }

  void fill(const Line &L, std::string &Out) const {
    unsigned From = 0;
    for (const Line::Hole &H : L.Holes) {
      Out.append(L.Text.data() + From, H.At - From);
      char Digits[10], *First = std::end(Digits);
      for (unsigned Number = Numbers.lookup(H.For); First == std::end(Digits) || Number; Number /= 10)
        *--First = '0' + Number % 10;
      Out.append(First, std::end(Digits) - First);
      From = H.At;
    }
    Out.append(L.Text.data() + From, L.Text.size() - From);
  }

  DenseMap<const Value *, unsigned> Numbers;
  std::vector<const Value *> Numbered;
};

} // namespace weighbridge
