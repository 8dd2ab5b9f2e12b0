// The way between the plugin and weighbridge: two pipes in opt, a socket in a wrapped tool. wire.go is the other end.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <fcntl.h>
#include <string>
#include <sys/socket.h>
#include <unistd.h>
#include <utility>

namespace weighbridge {
using namespace llvm;

enum class Frame : char {
  Pipeline = 'P', // the pipeline, with every default and parameter written out
  Enter = 'E',    // a pass begins, or is skipped
  Analysis = 'A', // a module analysis was computed or dropped
  Start = 'B',    // the input, as a delta from nothing
  Step = 'S',     // what a pass changed
  Amend = 'F',    // what fed weights changed

  // Only in a wrapped tool.
  Hello = 'H', // which module this is
  Idle = 'I',  // the functions that are sent as stubs
  End = 'Z',   // the whole module as the pipeline leaves it, and again if the reply changed its weights
};

// Channel writes and reads numbers as varints, and text with its length first.
class Channel {
public:
  ~Channel() { hangUp(); }

  void usePipes() {
    Out = 3, In = 4, Pipes = true;
#ifdef F_SETPIPE_SZ
    fcntl(Out, F_SETPIPE_SZ, 1 << 20); // lets opt run ahead of the reader
#endif
  }

  // call makes a socket of its own, and hands the other end to the wrapper. A linker runs many pipelines at once.
  void call(int Wrapper) {
    int Ends[2], Room = 1 << 20;
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, Ends) != 0)
      return;
    In = Out = Ends[0];
    setsockopt(Out, SOL_SOCKET, SO_SNDBUF, &Room, sizeof Room);
    char Byte = 0;
    iovec Data{&Byte, 1};
    alignas(cmsghdr) char Control[CMSG_SPACE(sizeof(int))] = {};
    msghdr Message{};
    Message.msg_iov = &Data, Message.msg_iovlen = 1, Message.msg_control = Control, Message.msg_controllen = sizeof Control;
    cmsghdr *Rights = CMSG_FIRSTHDR(&Message);
    Rights->cmsg_level = SOL_SOCKET, Rights->cmsg_type = SCM_RIGHTS, Rights->cmsg_len = CMSG_LEN(sizeof(int));
    memcpy(CMSG_DATA(Rights), &Ends[1], sizeof(int));
    while (In >= 0 && !checked(sendmsg(Wrapper, &Message, MSG_NOSIGNAL))) {
    }
    close(Ends[1]);
  }

  // After hangUp, nothing is sent and zeros are read, which make each reply an empty one.
  void hangUp() {
    if (!Pipes && In >= 0)
      close(In);
    In = Out = -1;
  }

  // unsent takes back what has not been flushed, and resend queues it again.
  std::string unsent() { return std::exchange(Pending, {}); }
  void resend(const std::string &Frames) { Pending += Frames; }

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
    for (size_t Done = 0; Done < Pending.size() && Out >= 0;) {
      const char *Rest = Pending.data() + Done;
      size_t Size = Pending.size() - Done;
      Done += checked(Pipes ? ::write(Out, Rest, Size) : ::send(Out, Rest, Size, MSG_NOSIGNAL));
    }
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
  unsigned char byte() {
    while (Next == Filled) {
      if (In < 0)
        return 0;
      Filled = checked(::read(In, Received, sizeof Received));
      Next = 0;
    }
    return Received[Next++];
  }

  // A closed pipe means that nobody wants the rest of the pipeline. A wrapped tool's output is wanted all the same.
  size_t checked(ssize_t Count) {
    if (Count < 0 && errno == EINTR)
      return 0;
    if (Count > 0)
      return Count;
    if (Pipes)
      _exit(1);
    hangUp();
    return 0;
  }

  int Out = -1, In = -1;
  bool Pipes = false;
  std::string Pending;
  unsigned char Received[4096];
  size_t Next = 0, Filled = 0;
};

} // namespace weighbridge
