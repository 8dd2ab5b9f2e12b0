/* Every flag, width and precision of printf with every conversion. */
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT(a) (int)(sizeof(a) / sizeof *(a))

static unsigned hash;

static void note(const char *text) {
  while (*text) hash = hash * 31 + *text++;
}

int main(void) {
  const char *flags[] = {"", "-", "+", " ", "#", "0", "+0", "#0", "-#+"};
  const char *sizes[] = {"", "1", "12", ".0", ".1", "9.3", ".17", "*.*"};
  long integers[] = {0, 1, -1, 255, 70000, INT_MIN, LONG_MAX, LONG_MIN};
  double floats[] = {0, -0.0, 1, 0.5, 2.5, 9.9999996, 1e-5, 123456.5, 99999.97, 1e21, DBL_MAX, DBL_MIN, INFINITY, -NAN};
  char format[32], text[512];
  for (int f = 0; f < COUNT(flags); f++)
    for (int s = 0; s < COUNT(sizes); s++) {
#define TRY(verb, x)                                       \
  do {                                                     \
    sprintf(format, "%%%s%s%s", flags[f], sizes[s], verb); \
    if (*sizes[s] == '*')                                  \
      snprintf(text, sizeof text, format, -8, -1, x);      \
    else                                                   \
      snprintf(text, sizeof text, format, x);              \
    note(text);                                            \
  } while (0)
      const char *whole[] = {"d", "hhd", "hu", "ld", "llu", "zx", "X", "o"}, *real[] = {"f", "e", "G", "g", "a"};
      for (int v = 0; v < COUNT(whole); v++) {
        for (int i = 0; i < COUNT(integers); i++) TRY(whole[v], integers[i]);
        printf("%s %x\n", format, hash);
      }
      for (int v = 0; v < COUNT(real); v++) {
        for (int i = 0; i < COUNT(floats); i++) TRY(real[v], floats[i]);
        printf("%s %x\n", format, hash);
      }
      TRY("Lg", 1.0L / 3);
      TRY("Lf", 12345678901234567890.0L);
      TRY("s", "text");
      TRY("s", (char *)0);
      TRY("c", 'c');
      printf("%s %x\n", format, hash);
    }
  int written, length = snprintf(text, 4, "%d%%%n", 123456, &written);
  printf("%s %d %d %p %d\n", text, length, written, NULL, snprintf(NULL, 0, "%5s", ""));
  fputs("fputs", stdout);
  fwrite("fwrite\n", 1, 7, stdout);
  putc('c', stdout);
  fprintf(stderr, "not on standard output\n");
  return 0;
}
