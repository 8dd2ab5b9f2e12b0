// coro-elide sends the call that destroys a frame on the stack to another part of the coroutine.
#include <coroutine>
#include <stdio.h>

struct Numbers {
  struct promise_type {
    unsigned value = 0;
    Numbers get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(unsigned v) noexcept { value = v; return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<promise_type> handle;
  ~Numbers() { handle.destroy(); }
};

static Numbers upTo(unsigned n) {
  for (unsigned i = 0; i < n; i++)
    if (i % 3) co_yield i;
}

__attribute__((noinline)) unsigned sum(unsigned n) {
  unsigned total = 0;
  Numbers numbers = upTo(n);
  for (numbers.handle.resume(); !numbers.handle.done() && total < 40; numbers.handle.resume())
    total += numbers.handle.promise().value;
  return total;
}

int main() {
  for (unsigned n = 0; n < 20; n++) printf("%u\n", sum(n));
}
