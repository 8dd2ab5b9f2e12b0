/* Small functions, each of a shape that some pass rewrites. */
#include <setjmp.h>
#include <stdio.h>
#define KERNEL __attribute__((noinline))

int A[200], B[200], C[200], M[16][16], P[16][16];
char text[300];
volatile int sink;
static int mode, started, phase = 3;
static unsigned seed = 12345;
static jmp_buf escape;

KERNEL static unsigned draw(void) { return (seed = seed * 1103515245 + 12345) >> 12; }

KERNEL int sum_large(int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) sum += A[i] > 50 ? A[i] : -1;
  return sum;
}

KERNEL void combine(int *a, int *b, int n, int add) {
  for (int i = 0; i < n; i++)
    if (add) a[i] += b[i];
    else if (b[i] & 1) a[i] ^= 3;
}

KERNEL int find(int n, int wanted) {
  int i = 0;
  while (i < n && A[i] != wanted) i++;
  return i;
}

KERNEL void by_columns(int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) P[j][i] += M[j][i] * 2;
}

KERNEL void two_loops(int n) {
  for (int i = 0; i < n; i++) B[i] = A[i] + 1;
  for (int i = 0; i < n; i++) C[i] = B[i] * 2;
}

KERNEL int count_abc(const char *p) {
  int state = 0, found = 0;
  for (; *p; p++) switch (state) {
    case 0: state = *p == 'a'; break;
    case 1: state = *p == 'b' ? 2 : *p == 'a'; break;
    case 2: found += *p == 'c'; state = 0; break;
    }
  return found;
}

KERNEL int split_range(int n, int middle) {
  int sum = 0;
  for (int i = 0; i < n; i++)
    if (i < middle) sum += A[i];
    else sum -= B[i];
  return sum;
}

KERNEL int first_and_last(int n) {
  int sum = 0, first = 1;
  for (int i = 0; i < n; i++) {
    if (first) sink = i, first = 0;
    if (i == n - 1) sink = 2;
    sum += A[i];
  }
  return sum;
}

KERNEL int count_bits(unsigned x) {
  int bits = 0;
  for (; x; x &= x - 1) bits++;
  return bits;
}

static int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }
static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

KERNEL int classify(int x) {
  if (x == 1 || x == 3 || x == 7 || x == 9) return 4;
  if (x > 20 && x < 30) return sink;
  switch (x % 6) {
  case 0: return 10;
  case 1: return 17;
  case 2: return 3;
  case 4: return 8;
  default: return x;
  }
}

KERNEL void bounds_checked(int n, int length) {
  for (int i = 0; i < n; i++) {
    if ((unsigned)i >= (unsigned)length) return;
    A[i]++;
  }
  sink = 1;
}

KERNEL int leave_nest(int n) {
  int sum = 0;
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < n; j++) {
      if (M[i][j] > 90) goto out;
      if (M[i][j] < 10) continue;
      sum += M[i][j];
    }
out:
  return sum;
}

KERNEL int flags(int x) {
  if (!started) started = 1, mode = 5;
  if (x > 95) phase = 7;
  return mode * x + (phase == 7 ? 1 : 2);
}

KERNEL int conditions(int a, int b, int c) {
  if (a > 10 && b > 20 && c > 30) return sink;
  if (a < 5 || b < 5) sink = 1;
  return a < b ? (b < c ? 1 : 2) : (a < c ? 3 : 4);
}

static int early_out(int x, int quiet) {
  if (x < 8) return 0;
  int sum = 0;
  for (int i = 0; i < x % 9; i++)
    if (quiet) sum += A[i];
    else sink = i;
  return sum;
}

KERNEL int constant_arguments(int x) { return early_out(x, 1) + early_out(x / 2, 0); }

KERNEL int irreducible(int x) {
  if (x & 1) goto second;
first:
  sink = x -= 3;
second:
  if ((x -= 2) > 0) goto first;
  return x;
}

KERNEL int invariant_tests(int *p, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) {
    if (!p) break;
    if (mode == 5) sum += p[i];
    if (sum > 900) break;
  }
  return sum;
}

static int large(int x) { return x > 50 ? x : sink; }
static int noisy(int x) { return x & 2 ? sink = x : 1; }

static int apply(int (*f)(int), int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) sum += f(A[i]);
  return sum;
}

KERNEL int through_pointers(int n) { return apply(large, n) + apply(noisy, n / 2); }

KERNEL void may_jump(int x) {
  if (x % 11 == 0) longjmp(escape, 1);
  sink = x;
}

KERNEL int until_jump(int n) {
  volatile int calls = 0;
  if (setjmp(escape)) return calls;
  for (int i = 1; i < n; i++) may_jump(A[i]), calls++;
  return -1;
}

KERNEL int invariant_switch(int n, int how) {
  int sum = 0;
  for (int i = 0; i < n; i++) switch (how) {
    case 0: sum += A[i]; break;
    case 1: sum -= B[i]; break;
    case 2: return sum;
    default: sink = i;
    }
  return sum;
}

int main(void) {
  unsigned long sum = 0;
  for (int i = 0; i < 200; i++) A[i] = draw() % 100, B[i] = draw() % 100;
  for (int i = 0; i < 256; i++) M[i / 16][i % 16] = draw() % 100, text[i] = "abc"[draw() % 3];
  for (int round = 0; round < 40; round++) {
    int n = round % 7 ? draw() % 70 : 0, x = draw() % 100, y = draw() % 100, z = draw() % 100;
    combine(C, round % 3 ? B : C + 1, n, round & 1);
    by_columns(n % 16);
    two_loops(n);
    bounds_checked(n, y);
    sum += sum_large(n) + find(n, x) + count_abc(text + 200 + x / 2) + split_range(n, x / 2) + first_and_last(n);
    sum += count_bits(x) + gcd(x, y) + fibonacci(round % 7) + classify(x % 32) + leave_nest(n % 5) + flags(x);
    sum += conditions(x, y, z) + constant_arguments(x) + irreducible(x % 20) + invariant_tests(round % 5 ? A : 0, n);
    sum += through_pointers(n % 9) + until_jump(n % 9) + invariant_switch(n % 13, round % 5);
  }
  printf("%lu\n", sum);
}
