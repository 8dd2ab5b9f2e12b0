#include "text.h"

volatile int sink;

/* It has a namesake in words.c, which goes the other way. */
__attribute__((noinline)) static int weigh(char c) {
  if (c == ' ')
    return ++sink > 0;
  return 0;
}

int count_blanks(const char *text) {
  int n = 0;
  while (*text)
    n += weigh(*text++);
  return n;
}

int is_long(int length) {
  if (length > 30) {
    sink++;
    return 1;
  }
  return 0;
}
