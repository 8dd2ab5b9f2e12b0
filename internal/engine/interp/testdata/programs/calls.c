/* Variadic and indirect calls, structs by value, longjmp, computed goto, arrays on the stack. */
#include <alloca.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

struct big { long a[5]; };
struct mixed { int i; double d; };
struct floats { float x, y, z; };

NOINLINE struct big twice(struct big b) {
  for (int i = 0; i < 5; i++) b.a[i] *= 2;
  return b;
}

NOINLINE struct mixed mix(struct floats f) { return (struct mixed){f.x + f.y, f.z}; }

NOINLINE void say(const char *format, ...) {
  va_list list, again;
  va_start(list, format);
  va_copy(again, list);
  printf("%d: ", vsnprintf(NULL, 0, format, again));
  vprintf(format, list);
  va_end(again);
  va_end(list);
}

NOINLINE double total(const char *kinds, ...) {
  va_list list;
  va_start(list, kinds);
  double sum = 0;
  for (; *kinds; kinds++) switch (*kinds) {
      case 'i': sum += va_arg(list, int); break;
      case 'd': sum += va_arg(list, double); break;
      case 'L': sum += va_arg(list, long double); break;
      case 'b': sum += va_arg(list, struct big).a[4]; break;
      case 'm': sum += va_arg(list, struct mixed).d; break;
      case 'f': sum += va_arg(list, struct floats).z; break;
    }
  va_end(list);
  return sum;
}

static jmp_buf rescue;

NOINLINE int descend(int depth) {
  char pad[depth + 1];
  pad[depth] = depth;
  if (depth == 0) longjmp(rescue, 7);
  return descend(depth - 1) + pad[depth];
}

NOINLINE int interpret(const char *code) {
  static void *labels[] = {&&add, &&twice, &&end};
  int x = 0;
  goto *labels[*code++ - '0'];
add:
  x++;
  goto *labels[*code++ - '0'];
twice:
  x *= 2;
  goto *labels[*code++ - '0'];
end:
  return x;
}

static int by_tens(const void *a, const void *b) { return *(const int *)a / 10 - *(const int *)b / 10; }
static void farewell(void) { puts("farewell"); }
NOINLINE int deep(int n) { return n ? deep(n - 1) % 1000 + 1 : 0; }

int main(int argc, char **argv) {
  struct big b = {{1, 2, 3, 4, argc}}, c = twice(b);
  struct floats f = {1, 2, 3.5f};
  struct mixed m = mix(f);
  say("%ld %ld %d %g %Lg %s\n", b.a[4], c.a[4], m.i, m.d, 1.25L, "end");
  say("%g\n", total("idLbmfiiiiiiddddddddL", 1, 2.0, 3.0L, c, m, f, 1, 2, 3, 4, 5, 6, 1., 2., 3., 4., 5., 6., 7., 8., 9.0L));
  for (volatile int tries = 0; setjmp(rescue) != 7 || ++tries < 3;) descend(20 + tries);
  int (*volatile print)(const char *, ...) = printf;
  print("%d %d\n", interpret("0010112"), deep(20000));
  int n = 100 * argc, *numbers = alloca(n * sizeof(int));
  srand(42);
  for (int i = 0; i < n; i++) numbers[i] = rand() % 300;
  qsort(numbers, n, sizeof(int), by_tens);
  for (int i = 0; i < n; i += 7) printf("%d:%td ", numbers[i], (int *)bsearch(numbers + i, numbers, n, sizeof(int), by_tens) - numbers);
  ldiv_t d = ldiv(-7 * argc, 2);
  printf("%ld %ld %d\n", d.quot, d.rem, div(9 * argc, 4).rem);
  atexit(farewell);
  exit(3);
}
