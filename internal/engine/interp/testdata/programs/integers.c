/* 128-bit arithmetic, bit fields, builtins, atomics, and loops that -O3 vectorises. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef unsigned __int128 u128;
typedef int lanes __attribute__((vector_size(16)));

static uint64_t state = 88172645463325252, sum;

static uint64_t next(void) {
  state ^= state << 13, state ^= state >> 7, state ^= state << 17;
  return state >> (state & 63);
}

static void note(u128 x) { sum = sum * 1000003 + (uint64_t)x + 7 * (uint64_t)(x >> 64); }

static void report(const char *what) { printf("%s %lx\n", what, sum); }

static void wide(void) {
  u128 a = (u128)next() << 64 | next(), b = (u128)next() * next() + 1;
  __int128 c = -(__int128)(a >> 1), d;
  note(a + b), note(a - b), note(a * b), note(a / b), note(a % b), note(c / (int64_t)(next() >> 1 | 3)), note(c % 1000);
  note(a << (b & 127)), note(c >> (a & 127)), note(a > b), note(c < (__int128)b), note((u128)(double)(a >> 1));
  note(__builtin_mul_overflow(c, (__int128)b, &d));
}

static void builtins(void) {
  uint64_t x = next() | 1;
  int32_t i = next(), j = next(), k;
  uint64_t u;
  note(__builtin_popcountl(x)), note(__builtin_clzl(x)), note(__builtin_ctz(x << 3)), note(__builtin_bswap32(x));
  note(__builtin_bitreverse16(x)), note(__builtin_rotateleft32(i, j)), note(__builtin_rotateright8(i, j));
  note(__builtin_add_overflow(i, j, &k)), note(__builtin_sub_overflow(i, j, &k)), note(__builtin_mul_overflow(i, j, &k));
  note(__builtin_mul_overflow(x, next(), &u)), note(__builtin_add_overflow(x, (int64_t)i, &u)), note(u);
  note(labs((long)i)), note((i > j) - (i < j)), note(x > u ? x - u : 0);
  note(__atomic_fetch_add(&k, 3, __ATOMIC_SEQ_CST)), note(__atomic_fetch_nand(&k, j, __ATOMIC_RELAXED));
  note(__sync_val_compare_and_swap(&k, i & 1 ? k : i, j)), note(k);
}

static void fields(void) {
  static struct __attribute__((packed)) { int a : 3; unsigned b : 21; long c : 37; _Bool d : 1; long e : 50; } f;
  f.a = next(), f.b += next(), f.c -= next(), f.d ^= 1, f.e = f.c * f.a;
  note(f.a), note(f.b), note(f.c), note(f.d), note(f.e);
}

__attribute__((noinline)) void loops(int n, uint8_t *bytes, int16_t *shorts) {
  int total = 0, low = 1 << 30, any = 0;
  for (int i = 0; i < n; i++) bytes[i] = bytes[i] + 100 > 255 ? 255 : bytes[i] + 100;
  for (int i = 0; i < n; i++) total += abs(bytes[i] - shorts[n - 1 - i]);
  for (int i = 0; i < n; i++) low = shorts[i] < low ? shorts[i] : low;
  for (int i = 0; i < n; i++) any = shorts[i] == 77 ? 1 : any;
  for (int i = 0; i < n / 2; i++) shorts[2 * i] = shorts[2 * i + 1] / 7;
  lanes v = {total, low, any, n};
  v = __builtin_shufflevector(v, v >> 1, 7, 0, 5, 2) ^ (v > 3);
  v[n & 3] = 5;
  note(total), note(low), note(any), note(v[total & 3]), note(shorts[0]);
}

int main(void) {
  for (int i = 0; i < 300; i++) wide();
  report("wide");
  for (int i = 0; i < 300; i++) builtins();
  report("builtins");
  for (int i = 0; i < 300; i++) fields();
  report("fields");
  for (int n = 1; n < 150; n += 7) {
    uint8_t *bytes = realloc(calloc(1, 1), n);
    int16_t *shorts = malloc(2 * n);
    for (int i = 0; i < n; i++) bytes[i] = next(), shorts[i] = next() % 200;
    loops(n, bytes, shorts);
    free(bytes), free(shorts);
  }
  report("loops");
  return 0;
}
