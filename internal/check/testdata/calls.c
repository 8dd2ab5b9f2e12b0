/* Calls of every sort that changes another function's counts. */
#include <stdio.h>

struct point { int x, y; };
volatile int sink;
int data[16] = {5, 0, 9, 2, 2, 7, 0, 1, 8, 3, 3, 0, 6, 4, 1, 9};

static int clamp(int v, int limit) { return v > limit ? limit : v; }
static int scaled(int v) { return clamp(v * 3, 20) + clamp(v, 4); }
int shared(int v) {
  if (v & 1) sink = v;
  return scaled(v);
}

__attribute__((noinline)) static int promoted(const struct point *p) {
  int x = p->x, y = p->y;
  if (x > y) sink = x;
  return x + y;
}

__attribute__((noinline)) int pure(int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) sum += data[i] > 3 ? data[i] : scaled(i);
  return sum;
}

int gcd(int a, int b) { return b == 0 ? a : gcd(b, a % b); }
int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

static int odd(int n);
static int even(int n) { return n == 0 ? 1 : odd(n - 1); }
static int odd(int n) { return n == 0 ? 0 : even(n - 1); }

static int apply(int (*f)(int), int v) { return v > 1 ? f(v) : 0; }

int main(void) {
  int total = 0;
  for (int i = 0; i < 16; i++) {
    struct point p = {data[i], i};
    total += promoted(&p) + shared(data[i]) + gcd(i * 7, data[i]) + even(data[i]) + apply(shared, i);
    pure(i);
    for (int j = 0; j < data[i]; j++) total += pure(5);
  }
  printf("%d %d\n", total + shared(0), fib(data[2]));
  return 0;
}
