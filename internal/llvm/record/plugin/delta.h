// What one step changed, in the form in which it is sent.
#pragma once

#include "channel.h"
#include "lineage.h"

namespace weighbridge {
using namespace llvm;

class Delta {
public:
  std::vector<std::string> Removed;
  std::string Shared;      // types, attribute groups, metadata, globals and declarations
  std::string Definitions; // apart, so that the reader can free them

  // Visible is set once anything has changed that earlier text could refer to.
  bool Visible = false;

  // addOrigins stores a function's origins as runs of consecutive instructions.
  void addOrigins(StringRef Function, ArrayRef<Record *> Body) {
    std::vector<Run> &Runs = Traces.emplace_back(Trace{Function.str(), Body.size(), {}}).Runs;
    const Origin *Last = nullptr;
    for (const Record *R : Body) {
      const Origin &O = R->Source;
      bool Continues = Last && O.From.In == Last->From.In && O.Via == Last->Via && O.Same == Last->Same &&
                       O.From.Index == Last->From.Index + 1;
      Last = &O;
      if (Continues) {
        ++Runs.back().Length;
        continue;
      }
      Runs.push_back({1, named(O.From), O.Same, {}});
      if (O.Via && all_of(*O.Via, [](const Place &Call) { return Call.known(); }))
        for (const Place &Call : *O.Via)
          Runs.back().Via.push_back(named(Call));
    }
  }

  void sendTo(Channel &Wire) {
    Wire.put(Removed.size());
    for (const std::string &Name : Removed)
      Wire.put(Name);
    Wire.put(Shared);
    Wire.put(Definitions);
    Wire.put(Names.size());
    for (const std::string &Name : Names)
      Wire.put(Name);
    Wire.put(Traces.size());
    for (const Trace &T : Traces) {
      Wire.put(T.Function);
      Wire.put(T.Length);
      for (const Run &R : T.Runs) {
        Wire.put(R.Length), Wire.put(R.First.Name), Wire.put(R.First.Index), Wire.put(R.Same), Wire.put(R.Via.size());
        for (const NamedPlace &Call : R.Via)
          Wire.put(Call.Name), Wire.put(Call.Index);
      }
    }
    Wire.flush();
    *this = Delta();
  }

  // forgetVersions must be called before any version is freed.
  void forgetVersions() { NameOf.clear(); }

private:
  struct NamedPlace {
    unsigned Name, Index; // name 0 is unknown; the others count from 1 in Names
  };
  struct Run {
    unsigned Length;
    NamedPlace First;
    bool Same;
    std::vector<NamedPlace> Via;
  };
  struct Trace {
    std::string Function;
    size_t Length;
    std::vector<Run> Runs;
  };

  NamedPlace named(const Place &P) {
    if (!P.known())
      return {0, 0};
    unsigned &Name = NameOf[P.In];
    if (!Name) {
      Names.push_back(P.In->Name);
      Name = Names.size();
    }
    return {Name, P.Index};
  }

  std::vector<Trace> Traces;
  std::vector<std::string> Names;
  DenseMap<const Version *, unsigned> NameOf;
};

} // namespace weighbridge
