// Calls that are hard to inline. The program prints what happens, in order.
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#define ALWAYS static inline __attribute__((always_inline))

struct Noisy {
  int id;
  ~Noisy() { printf("~%d ", id); }
};
__attribute__((noinline)) void mayThrow(int n) {
  if (n % 3 == 1) throw n;
  if (n % 5 == 2) throw 1.5;
}
static int cleansUp(int n) { Noisy a{n}; mayThrow(n); return n + 1; }
static int catchesInt(int n) {
  try { return cleansUp(n); } catch (int e) { return -e; }
}
static int twice(int n) { Noisy b{100}; return catchesInt(n) + cleansUp(n + 2); }
static void alwaysThrows(int n) { throw n; }

struct Big { long words[5]; };
static long spoils(Big copy) { copy.words[2] += 7; return copy.words[2]; }

ALWAYS int onStack(int n) {
  char *bytes = (char *)__builtin_alloca(n);
  memset(bytes, 1, n);
  return bytes[n - 1];
}
static int scratch(int n) { volatile int cell[2] = {n, 3}; return cell[n & 1]; }

static int sum(int n, ...) {
  va_list list;
  va_start(list, n);
  int total = 0;
  while (n--) total += va_arg(list, int);
  va_end(list);
  return total;
}
static int ignores(int n, ...) { return n; }

static jmp_buf back;
static int jumps(int n) { if (setjmp(back)) return n; longjmp(back, 1); }
static int computed(int n) {
  static void *targets[] = {&&a, &&b};
  goto *targets[n & 1];
a: return 10;
b: return 20;
}
static int tangled(int n, int start) {
  int steps = 0;
  if (start) goto second;
first:
  if (++steps > n) return steps;
second:
  if ((steps += 2) < 9) goto first;
  return -steps;
}
static int chooses(int kind, int n) {
  switch (kind) {
  case 1: case 2: case 5: break;
  case 3: n = printf("three "); break;
  default: for (int i = 0; i < kind; i++) n += printf(".");
  }
  return n;
}
static bool odd(int n);
static bool even(int n) { return n == 0 || odd(n - 1); }
static bool odd(int n) { return n != 0 && even(n - 1); }
static int apply(int (*f)(int), int n) { return f(n); }

int main() {
  Big big = {{1, 2, 3, 4, 5}};
  for (int n = 0; n < 12; n++) {
    int stage = 0;
    try {
      stage = twice(n);
      stage += catchesInt(stage + 30);
      if (n == 9) alwaysThrows(n);
    } catch (double) { printf("double at %d ", stage); } catch (...) { printf("other at %d ", stage); }
    printf("%ld %ld %d %d ", spoils(big), big.words[2], sum(2, n, 1), ignores(n, 1.0));
    printf("%d %d %d %d %d ", jumps(n), computed(n), tangled(n, 0), tangled(n, 1), even(n));
    printf("%d %d %d %d\n", chooses(2, n), chooses(3, n), chooses(n, 1), apply(scratch, n));
  }
  int total = 0;
  for (int n = 0; n < 2000; n++) total += onStack(65536 + n); // more than the stack, unless each is given back
  printf("%d\n", total);
}
