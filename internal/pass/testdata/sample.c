/* Compiled by several clangs, with debug information, for the forms that each writes. */
#include <stdio.h>

static int mode = 3;

__attribute__((noinline)) static int scan(const int *values, int n, int key) {
  int found = 0, i;
  for (i = 0; i < n; i++)
    if (values[i] == key) {
      found = 1;
      break;
    }
  return found ? i * mode : -1;
}

int main(void) {
  static const int values[] = {4, 8, 15, 16, 23, 42};
  for (int key = 0; key < 20; key++) {
    if (key == 10)
      mode = 7;
    int n = key % 7, sum = 0;
    while (n-- > 0)
      sum += scan(values, n, key);
    printf("%d\n", sum);
  }
}
