#include "text.h"

__attribute__((noinline)) static int weigh(char c) {
  if (c != ' ')
    return is_long(c) + 1;
  return 0;
}

/* Half of the texts are empty, so this loop is often skipped. Rotating it has to guess how often. */
int count_letters(const char *text) {
  int n = 0;
  while (*text)
    n += weigh(*text++);
  return n;
}
