/* The branches of fickle depend on chance; those of steady do not. */
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

volatile int sink, rounds = 2;
int bounds[4] = {20, 0, 0, 0};

__attribute__((noinline)) void fickle(uint64_t bits) {
  for (int i = 0; i < rounds * 20; i++) {
    bits = bits * 6364136223846793005u + 1;
    if (bits >> 63) sink = i;
  }
}

__attribute__((noinline)) void steady(int n) {
  for (int i = 0; i < n; i++) sink = i;
}

int main(void) {
  uint64_t bits;
  getentropy(&bits, sizeof bits);
  fickle(bits);
  for (int i = 0; i < rounds * 20; i++) steady(bounds[i % 4]);
  return 0;
}
