// What GNU C adds to a plain program, and what only the linker or the loader makes work.
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int trail;
__attribute__((constructor(300))) static void second(void) { trail = trail * 10 + 2; }
__attribute__((constructor(200))) static void first(void) { trail = trail * 10 + 1; }
__attribute__((destructor)) static void last(void) { puts(trail > 10 ? "last" : "?"); }

int twice(int x) { return x > 0 ? 2 * x : 0; }
int doubled(int) __attribute__((alias("twice")));
int table[4] = {1, 2, 3, 4};
extern int same_table[4] __attribute__((alias("table")));
__attribute__((weak)) int weak_one(void) { return 1; }
extern int nowhere(void) __attribute__((weak));

// These are not the C library's, which the start-up code and printf go on using.
static int mmap(int x) { return x + 1; }
static int setrlimit = 4;

#ifdef __linux__
static void *pick(void) { return (void *)twice; }
int picked(int) __attribute__((ifunc("pick")));
__attribute__((section("plugins"), used)) static const int plugin_a = 5, plugin_b = 6;
extern const int __start_plugins[], __stop_plugins[];
#define PLUGINS (int)(__stop_plugins - __start_plugins)
#else
#define picked twice
#define PLUGINS 2
#endif

#if defined(__x86_64__) && defined(__linux__)
__asm__(".text\nfrom_assembly: jmp spelled_out\n");
int from_assembly(void);
__attribute__((used)) static int spelled_out(void) { return 9; }
register unsigned long stack_pointer __asm__("rsp");
static int assembly(int x) {
  __asm__("addl $3, %0" : "+r"(x));
  __asm__ goto("testl %0, %0; jz %l1" ::"r"(x) : "cc" : zero);
  return x + from_assembly() + (stack_pointer != 0);
zero:
  return -1;
}
#else
static int assembly(int x) { return x; }
#endif

static _Thread_local int mine = 7;
static void *worker(void *out) {
  mine += 5;
  *(int *)out = mine;
  return NULL;
}

static int interpret(const unsigned char *code) {
  static void *const operations[] = {&&add, &&shift, &&end};
  int value = 0;
  goto *operations[*code++];
add:
  value += 3;
  goto *operations[*code++];
shift:
  value <<= 1;
  goto *operations[*code++];
end:
  return value;
}

static double sum(int n, ...) {
  va_list values;
  va_start(values, n);
  double total = 0;
  while (n--) total += va_arg(values, double);
  va_end(values);
  return total;
}

struct big { long words[9]; };
static struct big reversed(struct big in) {
  struct big out;
  for (int i = 0; i < 9; i++) out.words[i] = in.words[8 - i];
  return out;
}

static long odd(long n);
static long even(long n) {
  if (n == 0) return 1;
  __attribute__((musttail)) return odd(n - 1);
}
static long odd(long n) {
  if (n == 0) return 0;
  __attribute__((musttail)) return even(n - 1);
}

static jmp_buf back;
static void leave(int depth) {
  if (depth == 0) longjmp(back, 3);
  leave(depth - 1);
}

static int ascending(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static int kind(int c) {
  switch (c) {
  case 0: case 2: case 4: return 1;
  case 1: case 3: break;
  default: c = 0;
  }
  return c;
}

int main(int argc, char **argv) {
  int out, unsorted[] = {3, 1, 2, 9, 4};
  pthread_t thread;
  pthread_create(&thread, NULL, worker, &out);
  pthread_join(thread, NULL);
  qsort(unsorted, 5, sizeof(int), ascending);
  if (!setjmp(back)) leave(4);
  for (int i = 0; i < 7; i++) printf("%d ", kind(i));
  int (*volatile alias)(int) = doubled;
  printf("%d %d %d %d %d %d\n", trail, alias(4), alias == twice, same_table[2], weak_one(), nowhere == NULL);
  printf("%d %d %d %d %d %d\n", mmap(setrlimit), picked(5), PLUGINS, out, mine, unsorted[4]);
  printf("%d %g %ld %ld\n", interpret((const unsigned char[]){0, 1, 0, 1, 1, 2}), sum(3, 1.0, 2.5, 4.0),
         reversed((struct big){{1, 2, 3}}).words[7], even(10000001));
  printf("%d %d %d\n", assembly(2), assembly(-3), atoi(argv[argc - 1]));
  exit(5);
}
