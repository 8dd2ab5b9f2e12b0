#include <stdio.h>

int table[] = {3, 1, 4, 1, 5, 9, 2, 6};

/* Most keys are found early, so the loop seldom runs to its end. */
__attribute__((noinline)) int find(int key) {
  for (int i = 0; i < 8; i++)
    if (table[i] == key) return i;
  return -1;
}

int main(void) {
  int sum = 0;
  for (int round = 0; round < 100; round++) sum += find(round % 10 == 0 ? 7 : table[round % 2]);
  printf("%d\n", sum);
  return 0;
}
