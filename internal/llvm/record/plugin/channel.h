// The two pipes between the plugin and weighbridge. wire.go is the other end.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <cerrno>
#include <cstdint>
#include <fcntl.h>
#include <string>
#include <unistd.h>

namespace weighbridge {
using namespace llvm;

enum class Frame : char {
  Pipeline = 'P', // the pipeline, with every default and parameter written out
  Enter = 'E',    // a pass begins, or is skipped
  Analysis = 'A', // a module analysis was computed or dropped
  Start = 'B',    // the input, as a delta from nothing
  Step = 'S',     // what a pass changed
  Amend = 'F',    // what fed weights changed
};

// Channel writes and reads numbers as varints, and text with its length first.
class Channel {
public:
  Channel() {
#ifdef F_SETPIPE_SZ
    fcntl(Out, F_SETPIPE_SZ, 1 << 20); // lets opt run ahead of the reader
#endif
  }

  void begin(Frame Kind) { Pending += static_cast<char>(Kind); }

  void put(uint64_t Number) {
    for (; Number >= 0x80; Number >>= 7)
      Pending += static_cast<char>(Number | 0x80);
    Pending += static_cast<char>(Number);
  }

  void put(StringRef Text) {
    put(Text.size());
    Pending.append(Text.data(), Text.size());
  }

  void flush() {
    for (size_t Done = 0; Done < Pending.size();)
      Done += checked(::write(Out, Pending.data() + Done, Pending.size() - Done));
    Pending.clear();
  }

  uint64_t number() {
    uint64_t Number = 0;
    for (unsigned Shift = 0;; Shift += 7) {
      uint64_t Byte = byte();
      Number |= (Byte & 0x7f) << Shift;
      if (Byte < 0x80)
        return Number;
    }
  }

  std::string text() {
    std::string Text(number(), '\0');
    for (char &C : Text)
      C = static_cast<char>(byte());
    return Text;
  }

private:
  static constexpr int Out = 3, In = 4;

  unsigned char byte() {
    while (Next == Filled) {
      Filled = checked(::read(In, Received, sizeof Received));
      Next = 0;
    }
    return Received[Next++];
  }

  // A closed pipe means that nobody wants the rest of the pipeline.
  static size_t checked(ssize_t Count) {
    if (Count < 0 && errno == EINTR)
      return 0;
    if (Count <= 0)
      _exit(1);
    return Count;
  }

  std::string Pending;
  unsigned char Received[4096];
  size_t Next = 0, Filled = 0;
};

} // namespace weighbridge
